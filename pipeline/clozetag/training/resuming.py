"""A fit on Ray Train that the same command goes on with after a kill."""

import contextlib
import glob
import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

from clozetag import storage
from clozetag.cluster.session import ray_session
from clozetag.errors import UsageError
from clozetag.training.team import Crew, Work


def fit_resumably(work: Work, depends_on: str, crew: Crew, output: str, folder: Path) -> None:
    """Writes the fitted model into `folder`, and keeps checkpoints beside `output`."""
    from clozetag.training.ray_train import fit_on_ray

    # Ray resumes any run of the same name, so the name is a hash of all that the result depends on.
    name = hashlib.sha256((version("clozetag") + depends_on).encode()).hexdigest()[:16]
    try:
        # Ray announces a dead worker on standard output, which belongs to the result.
        with contextlib.redirect_stdout(sys.stderr), ray_session():
            fit_on_ray(work, crew, f"{output}.checkpoints", name, folder)
    except UsageError:
        remove_checkpoints(output)
        raise


def remove_checkpoints(output: str) -> None:
    """Only folders named as ours are: the user may have one of their own with that name."""
    filesystem, path = storage.filesystem(f"{output}.checkpoints")
    with contextlib.suppress(OSError):
        for run in filesystem.glob(f"{glob.escape(path)}/{'[0-9a-f]' * 16}"):
            filesystem.rm(run, recursive=True)
        if storage.scheme(output) == "file":
            filesystem.rmdir(path)
