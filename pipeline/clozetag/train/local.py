"""Training in this process, with neither Ray nor MLflow."""

from pathlib import Path

from clozetag.labels.examples import load_examples
from clozetag.model.encoder.runtimes import choose_device
from clozetag.model.folder import Card
from clozetag.model.starter import EXAMPLES, ONTOLOGY
from clozetag.services.scratch import scratch_folder
from clozetag.services.terminal import err
from clozetag.train.case_copies import case_copies
from clozetag.train.finish import finish
from clozetag.train.fit import FittedModel, fit_cloze
from clozetag.train.hybrid.fit import fit_hybrid
from clozetag.train.inputs import TrainingInputs, load_inputs
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings


def fit(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> FittedModel:
    """What every worker runs, with or without Ray."""
    return (fit_hybrid if settings.hybrid.method else fit_cloze)(settings, inputs, group)


def train_in_process(settings: TrainSettings) -> Card:
    """Writes straight into `settings.output`, a new local folder."""
    inputs, folder = load_inputs(settings), Path(settings.output)
    fit(settings, inputs, ProcessGroup(choose_device(settings.device))).save(folder)
    return finish(folder, settings, inputs)


def train_starter(folder: Path) -> Path:
    err.print("Building the starter model. This happens once, and downloads 500 MB.")
    examples = [example for path in EXAMPLES for example in load_examples(path)]
    with scratch_folder() as scratch:
        path = scratch / "examples.jsonl"
        path.write_text("".join(one.json_line() for one in (*examples, *case_copies(examples))), "utf-8")
        train_in_process(
            TrainSettings(ontology=str(ONTOLOGY), examples=str(path), recipe="quick", output=str(folder))
        )
    return folder
