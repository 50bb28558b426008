"""A small actor on the driver's node: it queues batches, counts attempts and serves the model's files."""

import queue
from collections import Counter
from collections.abc import Hashable
from pathlib import Path


class Coordinator:
    """Several threads call it. Only one, the tagging actor that has a batch, touches that batch's counts."""

    def __init__(self, model_folder: Path) -> None:
        self._model_folder = model_folder
        self._batches: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unfinished: Counter[Hashable] = Counter()

    def put(self, batch: bytes | None) -> None:
        """None ends the Dataset."""
        self._batches.put(batch)

    def get(self) -> bytes | None:
        return self._batches.get()

    def ping(self) -> None:
        """Fails if this actor has died."""

    def begin(self, work: Hashable) -> int:
        """How many times `work` was begun before and never finished: each time, its actor died."""
        self._unfinished[work] += 1
        return self._unfinished[work] - 1

    def finish(self, work: Hashable) -> None:
        self._unfinished.pop(work, None)

    def model_names(self) -> list[str]:
        files = (path for path in self._model_folder.rglob("*") if path.is_file())
        return [str(path.relative_to(self._model_folder)) for path in files]

    def model_file(self, name: str) -> bytes:
        return (self._model_folder / name).read_bytes()
