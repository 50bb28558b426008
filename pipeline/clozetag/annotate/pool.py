"""A pool of Ray Data actors that starts with its first batch, and outlives the loss of a node.

Ray restarts an actor that dies, but waits for ever if there is no room for it. So when a node goes, or the
stream fails, the pool starts a new stream on what is left, and sends the batches that never came back.
"""

import contextlib
import queue
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from clozetag.annotate.batches import Batch, Tagged
from clozetag.annotate.capacity import Capacity, plan_capacity
from clozetag.annotate.settings import AnnotateSettings
from clozetag.errors import ClozetagError
from clozetag.model.references import ResolvedModel
from clozetag.services import storage
from clozetag.services.cluster.gpus import usable_nodes
from clozetag.services.cluster.session import ray_session
from clozetag.services.terminal import warn

if TYPE_CHECKING:
    from clozetag.annotate.rows import Tag
    from clozetag.annotate.stream import Stream

MOMENT = 0.5
CHECK_SECONDS = 2.0
FRUITLESS_STREAMS = 5
# A new stream loads the model again in every actor, so the cluster must have grown by much to be worth one.
GROWTH = 1.5
PATIENCE_SECONDS = 120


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
        self._model_bytes = self._words = self._fruitless = 0
        self._session = contextlib.ExitStack()
        self._stream: Stream | None = None
        self._out: dict[int, Batch] = {}
        self._results: queue.SimpleQueue[tuple[float, Tagged | ClozetagError]] = queue.SimpleQueue()
        self._began: float | None = None
        self._checked = self._heard = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._session:
            if self._stream:
                self._stream.close(idle=not self._out)

    def expect(self, words: int) -> None:
        self._words += words
        self._heard = time.monotonic()
        if self._stream is None:
            self._began = time.monotonic()
            files = self._model.folder.rglob("*")
            self._model_bytes = sum(path.stat().st_size for path in files if path.is_file())
            self._session.enter_context(ray_session())
            self._start(self._capacity())

    def submit(self, batch: Batch) -> None:
        assert self._stream is not None
        self._out[batch.id] = batch
        self._stream.put(batch)

    def take(self) -> Tagged | None:
        if time.monotonic() - self._checked > CHECK_SECONDS and self._results.empty():
            self._check()
        try:
            arrival, result = self._results.get(timeout=MOMENT)
        except queue.Empty:
            return None
        if isinstance(result, ClozetagError):
            raise result
        if self._began is not None:
            self.startup_seconds, self._began = max(arrival - result.seconds - self._began, 0), None
        self._fruitless, self._heard = 0, arrival
        # Around a restart, a batch can come back twice.
        return result if self._out.pop(result.id, None) else None

    def _check(self) -> None:
        assert self._stream is not None
        stream, room = self._stream, self._capacity()
        running = stream.is_running()
        if not running:
            self._fruitless += 1
            if self._fruitless >= FRUITLESS_STREAMS:
                cause = storage.redact(str(stream.error)).strip().splitlines()[-1:]
                raise ClozetagError(
                    f"Ray's actors keep failing ({type(stream.error).__name__}: {''.join(cause)}). Check "
                    "that every node has clozetag installed, and memory for its actors (`actors` sets fewer)."
                )
        had = stream.capacity
        misplaced = had.nodes - room.nodes or (had.gpus and had.label_selector != room.label_selector)
        if not running or misplaced or room.actors >= GROWTH * had.actors:
            stream.close(idle=False)
            self._start(room)
        elif time.monotonic() - self._heard > PATIENCE_SECONDS and self._began is not None:
            warn(
                f"No actor has answered yet. Each needs a free {'GPU' if had.gpus else 'CPU'} in the cluster."
            )
            self._heard = time.monotonic()
        self._checked = time.monotonic()

    def _capacity(self) -> Capacity:
        nodes = usable_nodes(self._settings.device)
        return plan_capacity(nodes, self._settings, self._model_bytes, self._words)

    def _start(self, capacity: Capacity) -> None:
        from clozetag.annotate.actor import ActorSetup
        from clozetag.annotate.stream import Stream

        setup = ActorSetup(
            load=self._load,
            folder=self._model.folder,
            model_id=self._model.manifest.model_id,
            runtime=self._settings.runtime,
            device="cuda" if capacity.gpus else "cpu",
            hang_seconds=self._settings.hang_seconds,
        )
        self.size = capacity.actors
        self._stream = Stream(setup, capacity, lambda result: self._results.put((time.monotonic(), result)))
        for batch in self._out.values():
            self._stream.put(batch)
