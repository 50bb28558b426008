"""The Ray Train shell around a fit: data-parallel workers, checkpoints and restarts."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import ray
import ray.train
import ray.train.torch
import torch
from pyarrow.fs import FSSpecHandler, PyFileSystem
from torch import distributed, nn

from clozetag.errors import ClozetagError, UsageError
from clozetag.services import storage
from clozetag.services.cluster.gpus import gpu_label_selector, usable_nodes
from clozetag.services.cluster.torch_backend import torch_config
from clozetag.train.process_group import ProcessGroup, TrainFunction, WorkerConfig

T = TypeVar("T")
R = TypeVar("R")
_STATE = "state.pt"
_MAX_THREADS = 16  # The batches are too small for more.


class RayProcessGroup(ProcessGroup):
    def __init__(self) -> None:
        super().__init__(ray.train.torch.get_device())
        context = ray.train.get_context()
        self.rank, self.size = context.get_world_rank(), context.get_world_size()

    def map(self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        if self.size == 1:
            return work(items)
        parts: list[Any] = [None] * self.size
        distributed.all_gather_object(parts, _moved(work(items[self.rank :: self.size]), torch.device("cpu")))
        return _moved([parts[n % self.size][n // self.size] for n in range(len(items))], self.device)

    def data_parallel(self, module: nn.Module) -> nn.Module:
        # Each objective leaves the others' weights unused, and every worker has computed the same buffers.
        options = {"find_unused_parameters": True, "broadcast_buffers": False}
        return ray.train.torch.prepare_model(module, parallel_strategy_kwargs=options)

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        self.report(lambda folder: torch.save(state, folder / _STATE), {"rounds": state["rounds"]})

    def load_checkpoint(self) -> dict[str, Any] | None:
        if (checkpoint := ray.train.get_checkpoint()) is None:
            return None
        with checkpoint.as_directory() as folder:
            file = Path(folder, _STATE)
            return torch.load(file, map_location=self.device, weights_only=True) if file.exists() else None

    def report(self, write: Callable[[Path], object], metrics: dict[str, Any]) -> None:
        """The first worker writes the checkpoint, and all wait for it."""
        with tempfile.TemporaryDirectory() as folder:
            if self.rank == 0:
                write(Path(folder))
            ray.train.report(metrics, ray.train.Checkpoint.from_directory(folder) if self.rank == 0 else None)


def _moved(value: Any, device: torch.device) -> Any:
    """Lists and dataclasses of tensors, on the device."""
    if isinstance(value, torch.Tensor):
        return value.to(device, copy=True)  # A view would be sent with all of its batch.
    if isinstance(value, list):
        return [_moved(item, device) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return type(value)(*(_moved(getattr(value, field.name), device) for field in fields(value)))
    return value


@dataclass(frozen=True)
class _WorkerLoop:
    work: TrainFunction
    threads: int

    def __call__(self) -> None:
        torch.set_num_threads(self.threads)
        group = RayProcessGroup()
        try:
            save = self.work(group)
        except UsageError as error:
            # Ray would restart the workers for it, and wrap it in tracebacks. It keeps a run's last
            # metrics only with a checkpoint, hence the empty file.
            group.report(lambda folder: (folder / "refused.txt").touch(), {"refusal": str(error)})
        else:
            group.report(save, {})


class _S3Handler(FSSpecHandler):
    def create_dir(self, path: str, recursive: bool) -> None:
        """S3 has no folders. s3fs would try to create the bucket, which a policy for a prefix hides."""


def fit_on_ray(
    work: TrainFunction, worker_config: WorkerConfig, checkpoints: str, name: str, folder: Path
) -> None:
    """Writes the fitted model into `folder`. A run of this `name` under `checkpoints` is resumed."""
    scaling, threads = _scaling(worker_config)
    filesystem, path = storage.filesystem(checkpoints)
    handler = _S3Handler if storage.scheme(checkpoints) == "s3" else FSSpecHandler
    remote = None if storage.scheme(checkpoints) == "file" else PyFileSystem(handler(filesystem))
    on_worker = _WorkerLoop(work, threads)
    trainer = ray.train.torch.TorchTrainer(
        lambda: on_worker(),
        torch_config=torch_config(),
        scaling_config=scaling,
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=path,
            storage_filesystem=remote,
            failure_config=ray.train.FailureConfig(max_failures=worker_config.restarts),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
        ),
    )
    try:
        result = trainer.fit()
    except ray.train.TrainingFailedError as error:
        raise ClozetagError(
            f"Training failed. The same command goes on from its last checkpoint.\n{error}"
        ) from None
    if refusal := (result.metrics or {}).get("refusal"):
        raise UsageError(refusal)
    assert result.checkpoint
    result.checkpoint.to_directory(str(folder))


def _scaling(worker_config: WorkerConfig) -> tuple[ray.train.ScalingConfig, int]:
    """The workers' claims, and the threads of each."""
    nodes = usable_nodes(worker_config.device)
    gpus = int(sum(node["Resources"].get("GPU", 0) for node in nodes))
    if worker_config.device == "cuda" or (worker_config.device == "auto" and gpus):
        workers, selector = worker_config.workers or max(gpus, 1), gpu_label_selector(nodes)
        # mypy sees the class of Ray Train V1, and V2's is the one in use.
        return ray.train.ScalingConfig(num_workers=workers, use_gpu=True, label_selector=selector), 1  # type: ignore[call-arg]
    workers, cpus = worker_config.workers or 1, [int(node["Resources"].get("CPU", 0)) for node in nodes]
    # The most cores that each worker can have, given that a worker lives on one node.
    threads = next((n for n in range(max(cpus), 0, -1) if sum(count // n for count in cpus) >= workers), 0)
    # With fewer cores than workers they share them, rather than wait for ever.
    claim = min(threads, _MAX_THREADS) or (0.5 / workers if sum(cpus) else 1)
    scaling = ray.train.ScalingConfig(num_workers=workers, resources_per_worker={"CPU": claim})
    return scaling, max(int(claim), 1)
