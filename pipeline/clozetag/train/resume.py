"""A fit on Ray Train that the same command goes on with after a kill."""

import contextlib
import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.services.cluster.session import ray_session
from clozetag.train.checkpoints import checkpoints_url, remove_checkpoints
from clozetag.train.process_group import TrainFunction, WorkerConfig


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
