"""`clozetag train`."""

import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from clozetag import storage
from clozetag.cluster.paths import lasting_path
from clozetag.cluster.scratch import scratch_folder
from clozetag.examples.labelled import load_examples
from clozetag.model.folder import Card
from clozetag.model.manifest import read_manifest
from clozetag.reporting.plots import precision_recall_plot, reliability_plot
from clozetag.reporting.terminal import working
from clozetag.tracking.runs import Run, tracked_run
from clozetag.training.checkpoints import leased_output, remove_checkpoints
from clozetag.training.finishing import finish
from clozetag.training.fitting import fit
from clozetag.training.material import Material, gather
from clozetag.training.publishing import check_target, publish
from clozetag.training.resuming import fit_resumably
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Crew, Team


class TrainSummary(BaseModel):
    model: str
    model_id: str
    seconds: float
    mlflow_run_id: str | None
    mlflow_hint: str
    precision_missed: list[str] = []
    """Where the labelled sample's precision is below the `precision` setting."""


def train(settings: TrainSettings) -> TrainSummary:
    began = time.monotonic()
    output = lasting_path(settings.output, "output").rstrip("/")
    check_target(output)
    material = gather(settings, warn=True)
    with leased_output(output) as lease, tracked_run("train", settings) as run, scratch_folder() as scratch:
        run.log_params({"material": material.fingerprint, "version": version("clozetag")})
        run.log_metrics({"examples": len(material.examples), "raw_sentences": len(material.corpus)})
        folder = scratch / "model"
        with working("Training"):
            _fit(settings, material, output, folder)
            card = finish(folder, settings, material)
        lease.check()
        publish(folder, output)
        remove_checkpoints(output)
        model_id, seconds = read_manifest(folder).model_id, time.monotonic() - began
        run.log_params({"model_id": model_id})
        run.log_metrics({"seconds": seconds})
        _log_card(run, card)
        run.log_model(folder)
    name = storage.public_name(output)
    return TrainSummary(
        model=name,
        model_id=model_id,
        seconds=seconds,
        mlflow_run_id=run.run_id,
        mlflow_hint=run.hint,
        precision_missed=card.training.get("precision_missed", []),
    )


def _log_card(run: Run, card: Card) -> None:
    for step in card.training["history"]:
        run.log_metrics({key: value for key, value in step.items() if key != "round"}, step["round"])
    run.log_metrics({"scores": card.scores, "agreement": card.agreement})
    for section, points in card.plots.items():
        run.log_text(reliability_plot(points["reliability"], section), f"plots/{section}-reliability.svg")
        curve = precision_recall_plot(points["precision_recall"], section)
        run.log_text(curve, f"plots/{section}-precision-recall.svg")


def _fit(settings: TrainSettings, material: Material, output: str, folder: Path) -> None:
    depends_on = material.fingerprint + settings.model_dump_json(exclude={"workers"})
    if settings.hybrid.source:
        depends_on += repr(load_examples(settings.hybrid.source))
    crew = Crew(settings.workers, settings.device, settings.fit.restarts)
    fit_resumably(
        partial(_work, _with_absolute_folders(settings), material), depends_on, crew, output, folder
    )


def _work(settings: TrainSettings, material: Material, team: Team) -> Callable[[Path], None]:
    return fit(settings, material, team).save


def _with_absolute_folders(settings: TrainSettings) -> TrainSettings:
    """Workers run in another folder."""
    changed = {}
    for group, key in (("encoder", "backbone"), ("entities", "pos_model")):
        if (path := Path(getattr(getattr(settings, group), key)).expanduser()).is_dir():
            changed[group] = getattr(settings, group).model_copy(update={key: str(path.absolute())})
    return settings.model_copy(update=changed)
