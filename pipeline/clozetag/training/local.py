"""Training in this process, with neither Ray nor MLflow."""

from pathlib import Path

from clozetag.encoder.runtimes import choose_device
from clozetag.model.folder import Card
from clozetag.training.finishing import finish
from clozetag.training.fitting import fit
from clozetag.training.material import gather
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team


def train_here(settings: TrainSettings) -> Card:
    """Writes straight into `settings.output`, a new local folder."""
    material, folder = gather(settings), Path(settings.output)
    fit(settings, material, Team(choose_device(settings.device))).save(folder)
    return finish(folder, settings, material)
