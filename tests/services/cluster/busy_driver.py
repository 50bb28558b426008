"""Uses every library that would call home, as the product does. Run by test_privacy.py alone."""

import socket
import tempfile

from clozetag.services.cluster.session import ray_session
from clozetag.services.tracking.runs import tracked_run
from clozetag.settings import Settings


def add_ranks():
    import torch

    total = torch.tensor(torch.distributed.get_rank() + 1)
    torch.distributed.all_reduce(total)
    assert total == 3


def with_runtime(batch):
    import onnxruntime

    assert onnxruntime.get_available_providers()
    return batch


def main():
    assert [name for _, name in socket.if_nameindex() if _is_up(name)] == ["lo"], "Not isolated."
    with tracked_run("train", Settings()) as run, ray_session(), tempfile.TemporaryDirectory() as folder:
        import ray.data
        from ray.train import RunConfig, ScalingConfig
        from ray.train.torch import TorchTrainer

        from clozetag.services.cluster.torch_backend import torch_config

        assert len(ray.data.from_items([1, 2]).map_batches(with_runtime).take_all()) == 2
        TorchTrainer(
            add_ranks,
            torch_config=torch_config(),
            scaling_config=ScalingConfig(num_workers=2, resources_per_worker={"CPU": 0.25}),
            run_config=RunConfig(storage_path=folder),
        ).fit()
    assert run.run_id


def _is_up(interface):
    import fcntl
    import struct

    with socket.socket() as handle:
        if interface == "lo":  # A new namespace's loopback starts down. SIOCSIFFLAGS: up and running.
            fcntl.ioctl(handle, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
        flags = fcntl.ioctl(handle, 0x8913, struct.pack("16s24x", interface.encode()))
    return struct.unpack("16xH22x", flags)[0] & 1


if __name__ == "__main__":
    main()
