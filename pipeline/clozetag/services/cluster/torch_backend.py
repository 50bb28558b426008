"""How Ray Train's workers find each other: pass `torch_config=torch_config()` to a `TorchTrainer`."""

import tempfile
import uuid
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import ray.train
from ray.train.backend import Backend
from ray.train.torch import TorchConfig
from torch import distributed

from clozetag.services.cluster.session import joins_cluster

_SHUTDOWN_SECONDS = 30  # NCCL can wait for ever for a worker that died.


def torch_config() -> TorchConfig:
    return TorchConfig() if joins_cluster() else OneMachineConfig()


@dataclass
class OneMachineConfig(TorchConfig):
    """Rendezvous through a file. torch's TCP store listens on every interface, whatever its address."""

    @property
    def backend_cls(self) -> type[Backend]:
        return _OneMachineBackend


class _OneMachineBackend(Backend):
    share_cuda_visible_devices = True  # NCCL needs to see its peers' GPUs.

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        # A new file for each start, as workers that replace killed ones must not read the old addresses.
        rendezvous = Path(tempfile.gettempdir(), f"torch-group-{uuid.uuid4().hex}")
        worker_group.execute(_join_group, f"file://{rendezvous}", backend_config)

    def on_shutdown(self, worker_group: Any, backend_config: Any) -> None:
        leaving = worker_group.execute_async(distributed.destroy_process_group)
        ray.wait(leaving, num_returns=len(leaving), timeout=_SHUTDOWN_SECONDS)


def _join_group(rendezvous: str, config: TorchConfig) -> None:
    context = ray.train.get_context()
    distributed.init_process_group(
        config.backend,
        rendezvous,
        timedelta(seconds=config.timeout_s),
        rank=context.get_world_rank(),
        world_size=context.get_world_size(),
    )
