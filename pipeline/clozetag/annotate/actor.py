"""The Ray Data actor: one copy of the model, with isolation of documents that crash or hang it.

Ray restarts an actor that dies, and retries its batch. The coordinator counts the attempts, so the retry
goes document by document, and rejects one that crashes the actor repeatedly.
"""

import contextlib
import dataclasses
import faulthandler
import pickle
import resource
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray

from clozetag.annotate.batches import DocumentBatch, Tag, TaggedBatch, journal_rows
from clozetag.corpus.causes import Cause
from clozetag.document import Document
from clozetag.errors import ClozetagError, UsageError
from clozetag.model.manifest import read_manifest
from clozetag.model.references import cached_download

MAX_CRASHES_PER_DOCUMENT = 3
PING_SECONDS = 2
CHARS_PER_TIMEOUT = 100_000
# Other processes on a GPU take memory for a batch and give it back, so a failure there may be transient.
GPU_WAIT_SECONDS = (1, 2, 4, 8, 15, 30)
HEALTH_CHECK_TEXT = "Maria Lopez opened a bakery in Lima on Monday."


@dataclass(frozen=True)
class ActorSetup:
    load: Callable[..., Tag]
    """Called with the model's folder, and `runtime` and `device` by name."""
    folder: Path
    model_id: str
    runtime: str
    device: str
    hang_seconds: float


class TaggingActor:
    """Maps one pickled `DocumentBatch` to a `TaggedBatch`, or to the error that must end the run."""

    def __init__(self, coordinator: Any, setup: ActorSetup) -> None:
        self._coordinator, self._setup = coordinator, setup
        self._error: ClozetagError | None = None
        ray.get(coordinator.ping.remote())
        handle = ray.get_runtime_context().current_actor
        threading.Thread(target=_exit_with_coordinator, args=(coordinator, handle), daemon=True).start()
        try:
            self._tag = setup.load(self._model_folder(), runtime=setup.runtime, device=setup.device)
            list(self._tag([HEALTH_CHECK_TEXT]))
        except ClozetagError as error:
            self._error = error
        except ray.exceptions.RayError:
            raise
        except Exception as error:
            self._error = ClozetagError(f"An actor cannot load the model: {type(error).__name__}: {error}")

    def __call__(self, block: pa.Table) -> pa.Table:
        batch: DocumentBatch = pickle.loads(block["batch"][0].as_py())
        result: TaggedBatch | ClozetagError
        try:
            result = self._error or self._process(batch)
        except ClozetagError as error:
            result = error
        return _block(result)

    def _process(self, batch: DocumentBatch) -> TaggedBatch:
        began, rows = time.monotonic(), None
        if not ray.get(self._coordinator.begin.remote(batch.id)):
            with contextlib.suppress(Exception):  # The retry, one by one, finds the document.
                rows = journal_rows(batch, self._tag_with_timeout(batch.documents["text"].to_pylist()))
        if rows is None:
            singles = (self._process_one(batch, n) for n in range(len(batch.documents)))
            rows = pa.concat_tables(singles).combine_chunks()
        self._coordinator.finish.remote(batch.id)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return TaggedBatch(batch.id, rows, time.monotonic() - began, peak)

    def _process_one(self, batch: DocumentBatch, n: int) -> pa.Table:
        single = dataclasses.replace(batch, documents=batch.documents.slice(n, 1))
        if ray.get(self._coordinator.begin.remote((batch.id, n))) >= MAX_CRASHES_PER_DOCUMENT:
            return journal_rows(single, [Cause.CRASHED.reason(times=MAX_CRASHES_PER_DOCUMENT)])
        try:
            rows = journal_rows(single, self._tag_with_gpu_retries(single.documents["text"].to_pylist()))
        except ClozetagError:
            raise
        except Exception as error:
            self._check_model()
            # Not its message, which may quote the text.
            rows = journal_rows(single, [Cause.RAISED.reason(error=type(error).__name__)])
        ray.get(self._coordinator.finish.remote((batch.id, n)))
        return rows

    def _tag_with_gpu_retries(self, texts: list[str]) -> list[Document]:
        """A GPU's error never rejects a document: the model takes any text in batches of a bounded size."""
        waits = iter(GPU_WAIT_SECONDS)
        while True:
            try:
                return self._tag_with_timeout(texts)
            except RuntimeError as error:
                from clozetag.model.encoder import gpu_errors  # The driver needs no torch.

                if not gpu_errors.is_gpu_error(error):
                    raise
                cause = str(error).partition("\n")[0]
            if (seconds := next(waits, None)) is None:
                raise ClozetagError(
                    f"The GPU keeps failing ({cause}). Free its memory, or set fewer `actors` or "
                    "`device` to cpu, and run again."
                )
            # After the `except`, whose traceback holds the failed batch's tensors.
            gpu_errors.release_memory()
            time.sleep(seconds)

    def _check_model(self) -> None:
        """A model that fails on everything must stop the run, and not have the whole corpus rejected."""
        try:
            self._tag_with_gpu_retries([HEALTH_CHECK_TEXT])
        except ClozetagError:
            raise
        except Exception as error:
            raise ClozetagError(f"An actor's model has stopped working: {type(error).__name__}.") from None

    def _tag_with_timeout(self, texts: list[str]) -> list[Document]:
        # This watchdog is a thread in C: it ends the process even if the stuck code holds the GIL.
        timeout = self._setup.hang_seconds * max(1, sum(map(len, texts)) / CHARS_PER_TIMEOUT)
        faulthandler.dump_traceback_later(min(timeout, threading.TIMEOUT_MAX / 2), exit=True, file=2)
        try:
            return list(self._tag(texts))
        finally:
            faulthandler.cancel_dump_traceback_later()

    def _model_folder(self) -> Path:
        """The driver's own folder if this node has it, else a copy that the node fetches once."""
        setup = self._setup
        with contextlib.suppress(UsageError, OSError):
            if read_manifest(setup.folder).model_id == setup.model_id:
                return setup.folder
        return cached_download(f"shipped {setup.model_id}".encode(), self._fetch_model)

    def _fetch_model(self, folder: Path) -> Path:
        for name in ray.get(self._coordinator.model_names.remote()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(ray.get(self._coordinator.model_file.remote(name)))
        if read_manifest(folder).model_id != self._setup.model_id:
            raise ClozetagError(f"The model at {self._setup.folder} was replaced during the run. Run again.")
        return folder


def _block(result: TaggedBatch | ClozetagError) -> pa.Table:
    """Copies the rows once, as one document's can be 250 MB. Protocol 5 pickles Arrow's buffers in place."""
    data = pa.py_buffer(pickle.dumps(result, protocol=5))
    offsets = pa.array([0, data.size], pa.int64()).buffers()[1]
    return pa.table({"result": pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, data])})


def _exit_with_coordinator(coordinator: Any, actor: Any) -> None:
    """Ray Data leaves a failed Dataset's actors alive, holding the cores that the next one needs."""
    while True:
        time.sleep(PING_SECONDS)
        try:
            ray.get(coordinator.ping.remote())
        except ray.exceptions.ActorDiedError:
            ray.kill(actor, no_restart=True)
        except ray.exceptions.RayError:  # Temporarily unreachable.
            pass
