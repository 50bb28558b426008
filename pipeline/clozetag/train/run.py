"""`clozetag train`."""

import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from clozetag.labels.examples import load_examples
from clozetag.model.folder import Card
from clozetag.model.manifest import read_manifest
from clozetag.pages.plots import precision_recall_plot, reliability_plot
from clozetag.services import storage
from clozetag.services.scratch import scratch_folder
from clozetag.services.storage import persistent_path
from clozetag.services.terminal import working
from clozetag.services.tracking.runs import Run, tracked_run
from clozetag.train.checkpoints import fit_resumably, leased_output, remove_checkpoints
from clozetag.train.finish import finish
from clozetag.train.inputs import TrainingInputs, load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup, WorkerConfig
from clozetag.train.publish import check_target, publish
from clozetag.train.settings import TrainSettings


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
    output = persistent_path(settings.output, "output").rstrip("/")
    check_target(output)
    inputs = load_inputs(settings, warn=True)
    with leased_output(output) as lease, tracked_run("train", settings) as run, scratch_folder() as scratch:
        run.log_params({"material": inputs.fingerprint, "version": version("clozetag")})
        run.log_metrics({"examples": len(inputs.examples), "raw_sentences": len(inputs.corpus)})
        folder = scratch / "model"
        with working("Training"):
            _fit(settings, inputs, output, folder)
            card = finish(folder, settings, inputs)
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


def _fit(settings: TrainSettings, inputs: TrainingInputs, output: str, folder: Path) -> None:
    depends_on = inputs.fingerprint + settings.model_dump_json(exclude={"workers"})
    if settings.hybrid.source:
        depends_on += repr(load_examples(settings.hybrid.source))
    worker_config = WorkerConfig(settings.workers, settings.device, settings.fit.restarts)
    fit_resumably(
        partial(_work, _with_absolute_folders(settings), inputs), depends_on, worker_config, output, folder
    )


def _work(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> Callable[[Path], None]:
    return fit(settings, inputs, group).save


def _with_absolute_folders(settings: TrainSettings) -> TrainSettings:
    """Workers run in another folder."""
    changed = {}
    for group, key in (("encoder", "backbone"), ("entities", "pos_model")):
        if (path := Path(getattr(getattr(settings, group), key)).expanduser()).is_dir():
            changed[group] = getattr(settings, group).model_copy(update={key: str(path.absolute())})
    return settings.model_copy(update=changed)
