"""A pool of Ray Data actors that starts with its first batch, and survives the loss of a node.

Ray restarts an actor that dies, but waits for ever if it cannot be scheduled. So when a node is lost or the
Dataset fails, the pool starts a new Dataset on the remaining nodes, and resubmits the batches in flight.
"""

import contextlib
import queue
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from clozetag.annotate.capacity import Capacity, plan_capacity
from clozetag.annotate.settings import AnnotateSettings
from clozetag.errors import ClozetagError
from clozetag.model.references import ResolvedModel
from clozetag.services import storage
from clozetag.services.cluster.gpus import usable_nodes
from clozetag.services.cluster.session import ray_session
from clozetag.services.terminal import warn

if TYPE_CHECKING:
    from clozetag.annotate.batches import DocumentBatch, Tag, TaggedBatch
    from clozetag.annotate.dataset import DatasetRunner

POLL_SECONDS = 0.5
CHECK_SECONDS = 2.0
MAX_FAILED_STARTS = 5
# A new Dataset reloads the model in every actor, so it is only worth it if the cluster has grown this much.
MIN_GROWTH = 1.5
STARTUP_WARNING_SECONDS = 120


def load_tagger(folder: Path, *, runtime: str, device: str) -> "Tag":
    from clozetag.model.tagger import Tagger

    return Tagger.load(folder, threads=1, runtime=runtime, device=device).tag


class RayPool:
    def __init__(
        self, model: ResolvedModel, settings: AnnotateSettings, load: Callable[..., "Tag"] = load_tagger
    ) -> None:
        self.size = 1
        self.startup_seconds = 0.0
        self._model, self._settings, self._load = model, settings, load
        self._model_bytes = self._words = self._failed_starts = 0
        self._session = contextlib.ExitStack()
        self._runner: DatasetRunner | None = None
        self._in_flight: dict[int, DocumentBatch] = {}
        self._results: queue.SimpleQueue[tuple[float, TaggedBatch | ClozetagError]] = queue.SimpleQueue()
        self._began: float | None = None
        self._checked = self._last_result = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._session:
            if self._runner:
                self._runner.close(idle=not self._in_flight)

    def expect(self, words: int) -> None:
        """Start the actors, sized for this much work."""
        self._words += words
        self._last_result = time.monotonic()
        if self._runner is None:
            self._began = time.monotonic()
            files = self._model.folder.rglob("*")
            self._model_bytes = sum(path.stat().st_size for path in files if path.is_file())
            self._session.enter_context(ray_session())
            self._start(self._capacity())

    def submit(self, batch: "DocumentBatch") -> None:
        assert self._runner is not None
        self._in_flight[batch.id] = batch
        self._runner.put(batch)

    def take(self) -> "TaggedBatch | None":
        """A finished batch, each exactly once and in any order, or None after a short wait."""
        if time.monotonic() - self._checked > CHECK_SECONDS and self._results.empty():
            self._check()
        try:
            arrival, result = self._results.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return None
        if isinstance(result, ClozetagError):
            raise result
        if self._began is not None:
            self.startup_seconds, self._began = max(arrival - result.seconds - self._began, 0), None
        self._failed_starts, self._last_result = 0, arrival
        # Around a restart, a batch can come back twice.
        return result if self._in_flight.pop(result.id, None) else None

    def _check(self) -> None:
        assert self._runner is not None
        runner, available = self._runner, self._capacity()
        running = runner.is_running()
        if not running:
            self._failed_starts += 1
            if self._failed_starts >= MAX_FAILED_STARTS:
                cause = storage.redact(str(runner.error)).strip().splitlines()[-1:]
                raise ClozetagError(
                    f"Ray's actors keep failing ({type(runner.error).__name__}: {''.join(cause)}). Check "
                    "that every node has clozetag installed, and memory for its actors (`actors` sets fewer)."
                )
        current = runner.capacity
        misplaced = current.nodes - available.nodes or (
            current.gpus and current.label_selector != available.label_selector
        )
        if not running or misplaced or available.actors >= MIN_GROWTH * current.actors:
            runner.close(idle=False)
            self._start(available)
        elif time.monotonic() - self._last_result > STARTUP_WARNING_SECONDS and self._began is not None:
            resource = "GPU" if current.gpus else "CPU"
            warn(f"No actor has answered yet. Each needs a free {resource} in the cluster.")
            self._last_result = time.monotonic()
        self._checked = time.monotonic()

    def _capacity(self) -> Capacity:
        nodes = usable_nodes(self._settings.device)
        return plan_capacity(nodes, self._settings, self._model_bytes, self._words)

    def _start(self, capacity: Capacity) -> None:
        from clozetag.annotate.actor import ActorSetup
        from clozetag.annotate.dataset import DatasetRunner

        setup = ActorSetup(
            load=self._load,
            folder=self._model.folder,
            model_id=self._model.manifest.model_id,
            runtime=self._settings.runtime,
            device="cuda" if capacity.gpus else "cpu",
            hang_seconds=self._settings.hang_seconds,
        )
        self.size = capacity.actors
        self._runner = DatasetRunner(
            setup, capacity, lambda result: self._results.put((time.monotonic(), result))
        )
        for batch in self._in_flight.values():
            self._runner.put(batch)
