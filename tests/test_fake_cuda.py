"""The fake device refuses what CUDA refuses, and no more."""

import copy

import numpy as np
import pytest
import torch

from fake_cuda import fake_cuda


@pytest.mark.parametrize(
    "operation",
    [
        lambda host, gpu: torch.cat([host, gpu]),
        lambda host, gpu: torch.stack([host[0], gpu[0]]),
        lambda host, gpu: host + gpu[1:].sum(),
        lambda host, gpu: host.sum().add_(gpu[0]),
        lambda host, gpu: host[gpu],
        lambda host, gpu: gpu.index_select(0, host),
        lambda host, gpu: gpu.__setitem__(gpu, host),
        lambda host, gpu: gpu.numpy(),
        lambda host, gpu: np.asarray(copy.deepcopy(gpu)),
        lambda host, gpu: torch.nn.Linear(3, 1)(gpu.float()),
        lambda host, gpu: torch.multinomial(gpu.float(), 1, generator=torch.Generator()),
        lambda host, gpu: torch.rand(1, generator=torch.Generator("cuda")),
    ],
)
def test_refuses(operation):
    with fake_cuda(), pytest.raises((RuntimeError, TypeError), match="device"):
        operation(torch.arange(3), torch.arange(3, device="cuda"))


@pytest.mark.parametrize(
    ("operation", "device"),
    [
        (lambda host, gpu: gpu * host.sum(), "cuda"),
        (lambda host, gpu: gpu[host], "cuda"),
        (lambda host, gpu: host[gpu[0]], "cpu"),
        (lambda host, gpu: host.copy_(gpu), "cpu"),
        (lambda host, gpu: host.to(gpu), "cuda"),
        (lambda host, gpu: gpu.new_zeros(1), "cuda"),
        (lambda host, gpu: torch.from_numpy(gpu.cpu().numpy()), "cpu"),
        (lambda host, gpu: torch.nn.Linear(3, 1).cuda()(gpu.float()), "cuda"),
        (lambda host, gpu: torch.rand(1, device="cuda", generator=torch.Generator("cuda")), "cuda"),
    ],
)
def test_allows(operation, device):
    with fake_cuda():
        host, gpu = torch.arange(3), torch.arange(3, device="cuda")
        assert operation(host, gpu).device.type == device
        assert host.is_cpu and gpu.is_cuda
