"""The checkpoints beside an output: one run at a time holds them, and the same command resumes from them."""

import contextlib
import glob
import hashlib
import os
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.services import storage
from clozetag.services.cluster.session import ray_session
from clozetag.services.scratch import scratch_folder
from clozetag.tables import layout
from clozetag.tables.lease import Lease
from clozetag.tables.metadata import new_run_id
from clozetag.tables.store import FileStore
from clozetag.train.process_group import TrainFunction, WorkerConfig


def checkpoints_url(output: str) -> str:
    is_bucket = storage.scheme(output) == "s3" and not storage.s3_address(output)[1]
    # Beside a bucket there is only another bucket.
    return f"{output}/.checkpoints" if is_bucket else f"{output}.checkpoints"


@contextlib.contextmanager
def leased_output(output: str) -> Iterator[Lease]:
    """Refuses a second run with this output, under any of its names, for the length of the block."""
    is_local = storage.scheme(output) == "file"
    url = checkpoints_url(os.path.realpath(output) if is_local else output)
    store = FileStore(url)
    with scratch_folder() as scratch, contextlib.ExitStack() as stack:
        if is_local:
            stack.callback(_remove_empty_folders, Path(url))
        lease = Lease(store, new_run_id(), scratch, subject=storage.public_name(output))
        with store.explaining_errors():
            stack.enter_context(lease.held())
        yield lease


def remove_checkpoints(output: str) -> None:
    """Only folders named as ours are: the user may have one of their own with that name."""
    filesystem, path = storage.filesystem(checkpoints_url(output))
    with contextlib.suppress(OSError):
        for run in filesystem.glob(f"{glob.escape(path)}/{'[0-9a-f]' * 16}"):
            filesystem.rm(run, recursive=True)
        if storage.scheme(output) == "file":
            filesystem.rmdir(path)


def _remove_empty_folders(checkpoints: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in (layout.LEASE, layout.PRIVATE, ""):
            (checkpoints / folder).rmdir()


def fit_resumably(
    work: TrainFunction, depends_on: str, worker_config: WorkerConfig, output: str, folder: Path
) -> None:
    """Writes the fitted model into `folder`, and keeps checkpoints beside `output`."""
    from clozetag.train.ray_train import fit_on_ray

    # Ray resumes any run of the same name, so the name is a hash of all that the result depends on.
    name = hashlib.sha256((version("clozetag") + depends_on).encode()).hexdigest()[:16]
    try:
        # Ray announces a dead worker on standard output, which belongs to the result.
        with contextlib.redirect_stdout(sys.stderr), ray_session():
            fit_on_ray(work, worker_config, checkpoints_url(output), name, folder)
    except UsageError:
        remove_checkpoints(output)
        raise
