"""The starter model: common news events and names, trained once from the files in `starter_data`."""

import hashlib
from collections.abc import Callable
from pathlib import Path

DATA = Path(__file__).with_name("starter_data")
ONTOLOGY = DATA / "ontology.yaml"
EXAMPLES = (DATA / "examples.jsonl", DATA / "hard_examples.jsonl")

_train: Callable[[Path], Path]


def register_trainer(train: Callable[[Path], Path]) -> None:
    """`train` fills a folder. The package's `__init__` supplies it, as training is a layer above models."""
    global _train
    _train = train


def starter_folder() -> Path:
    """Each release builds its own."""
    from importlib.metadata import version

    from platformdirs import user_cache_path

    from clozetag.services.scratch import create_once

    content = b"".join(path.read_bytes() for path in (ONTOLOGY, *EXAMPLES, DATA / "corpus.txt"))
    cache = user_cache_path("clozetag") / "starter"
    return create_once(cache / f"{version('clozetag')}-{hashlib.sha256(content).hexdigest()[:12]}", _train)
