"""The starter model: common news events and names, built once from the files in `starter_data`."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from clozetag.cluster.scratch import made_once
from clozetag.reporting.terminal import err

DATA = Path(__file__).with_name("starter_data")


def starter_folder() -> Path:
    """Each release builds its own."""
    content = b"".join(
        (DATA / name).read_bytes() for name in ("ontology.yaml", "examples.jsonl", "corpus.txt")
    )
    cache = user_cache_path("clozetag") / "starter"
    return made_once(cache / f"{version('clozetag')}-{hashlib.sha256(content).hexdigest()[:12]}", _build)


def _build(folder: Path) -> Path:
    err.print("Building the starter model. This happens once, and downloads 500 MB.")
    from clozetag.training.local import train_here
    from clozetag.training.settings import TrainSettings

    ontology, examples = str(DATA / "ontology.yaml"), str(DATA / "examples.jsonl")
    train_here(TrainSettings(ontology=ontology, examples=examples, output=str(folder)))
    return folder
