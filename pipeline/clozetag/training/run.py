"""`clozetag train`."""

import contextlib
import glob
import hashlib
import sys
import time
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from clozetag import storage
from clozetag.cluster.paths import lasting_path
from clozetag.cluster.scratch import scratch_folder
from clozetag.cluster.session import ray_session
from clozetag.errors import UsageError
from clozetag.model.manifest import read_manifest
from clozetag.reporting.plots import precision_recall_plot, reliability_plot
from clozetag.reporting.terminal import err
from clozetag.tracking.runs import tracked_run
from clozetag.training.material import Material, gather
from clozetag.training.publishing import check_target, publish
from clozetag.training.settings import TrainSettings


class TrainSummary(BaseModel):
    model: str
    model_id: str
    seconds: float
    mlflow_run_id: str | None
    mlflow_hint: str


def train(settings: TrainSettings) -> TrainSummary:
    began = time.monotonic()
    output = lasting_path(settings.output, "output").rstrip("/")
    check_target(output)
    material = gather(settings)
    with tracked_run("train", settings) as run, scratch_folder() as scratch:
        run.log_params({"material": material.fingerprint, "version": version("clozetag")})
        run.log_metrics({"examples": len(material.examples), "raw_sentences": len(material.corpus)})
        folder = scratch / "model"
        with err.status("Training"):
            from clozetag.training.finishing import finish

            _fit(settings, material, output, folder)
            card = finish(folder, settings, material)
        publish(folder, output)
        _remove_checkpoints(output)
        model_id, seconds = read_manifest(folder).model_id, time.monotonic() - began
        for step in card.training["history"]:
            run.log_metrics({key: value for key, value in step.items() if key != "round"}, step["round"])
        run.log_params({"model_id": model_id})
        run.log_metrics({"scores": card.scores, "agreement": card.agreement, "seconds": seconds})
        for section, points in card.plots.items():
            run.log_text(reliability_plot(points["reliability"], section), f"plots/{section}-reliability.svg")
            run.log_text(
                precision_recall_plot(points["precision_recall"], section),
                f"plots/{section}-precision-recall.svg",
            )
        run.log_model(folder)
    name = storage.public_name(output)
    return TrainSummary(
        model=name, model_id=model_id, seconds=seconds, mlflow_run_id=run.run_id, mlflow_hint=run.hint
    )


def _fit(settings: TrainSettings, material: Material, output: str, folder: Path) -> None:
    from clozetag.training.ray_train import fit_on_ray

    # Ray resumes any run of the same name, so the name is a hash of all that the result depends on.
    depends_on = version("clozetag") + material.fingerprint + settings.model_dump_json(exclude={"workers"})
    name = hashlib.sha256(depends_on.encode()).hexdigest()[:16]
    try:
        # Ray announces a dead worker on standard output, which belongs to the result.
        with contextlib.redirect_stdout(sys.stderr), ray_session():
            fit_on_ray(_with_absolute_folders(settings), material, f"{output}.checkpoints", name, folder)
    except UsageError:
        _remove_checkpoints(output)
        raise


def _with_absolute_folders(settings: TrainSettings) -> TrainSettings:
    """Workers run in another folder."""
    changed = {}
    for group, key in (("encoder", "backbone"), ("entities", "pos_model")):
        if (path := Path(getattr(getattr(settings, group), key)).expanduser()).is_dir():
            changed[group] = getattr(settings, group).model_copy(update={key: str(path.absolute())})
    return settings.model_copy(update=changed)


def _remove_checkpoints(output: str) -> None:
    """Only folders named as ours are: the user may have one of their own with that name."""
    filesystem, path = storage.filesystem(f"{output}.checkpoints")
    with contextlib.suppress(OSError):
        for run in filesystem.glob(f"{glob.escape(path)}/{'[0-9a-f]' * 16}"):
            filesystem.rm(run, recursive=True)
        if storage.scheme(output) == "file":
            filesystem.rmdir(path)
