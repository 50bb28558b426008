"""How Ray Train's workers find each other: pass `torch_config=torch_config()` to a `TorchTrainer`."""

import os
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ray.train.torch import TorchConfig
from ray.train.torch import config as ray_torch

from clozetag.cluster.session import joins_cluster


def torch_config() -> TorchConfig:
    return TorchConfig() if joins_cluster() else OneMachineConfig()


@dataclass
class OneMachineConfig(TorchConfig):
    """Workers meet in a file. torch's TCP store listens on every interface, whatever address it is given."""

    @property
    def backend_cls(self) -> type[ray_torch._TorchBackend]:
        return _OneMachineBackend


class _OneMachineBackend(ray_torch._TorchBackend):
    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        # A new file for each start, as workers that replace killed ones must not read the old addresses.
        meeting = Path(tempfile.gettempdir(), f"torch-group-{uuid.uuid4().hex}")
        worker_group.execute(_join_group, f"file://{meeting}", backend_config)


def _join_group(meeting: str, config: TorchConfig) -> None:
    ray_torch._set_torch_distributed_env_vars()
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    ray_torch._setup_torch_process_group(config.backend or "gloo", rank, size, meeting, config.timeout_s)
