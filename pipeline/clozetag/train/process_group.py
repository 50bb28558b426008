"""The workers of a training run, as the loop sees them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from torch import nn

T = TypeVar("T")
R = TypeVar("R")


class ProcessGroup:
    """One worker, with no checkpoints. `RayProcessGroup` overrides this."""

    rank = 0
    size = 1

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def map(self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        """`work(items)` on every worker, with each doing a part of it."""
        return work(items)

    def data_parallel(self, module: nn.Module) -> nn.Module:
        """The module, with its gradients averaged over the workers."""
        return module

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        """Every worker calls this at the same round."""

    def load_checkpoint(self) -> dict[str, Any] | None:
        return None


TrainFunction = Callable[[ProcessGroup], Callable[[Path], object]]
"""What every worker runs. It returns what writes the fitted model into a folder."""


class WorkerConfig(NamedTuple):
    """The workers to ask for."""

    workers: int | None
    device: str
    restarts: int = 3
