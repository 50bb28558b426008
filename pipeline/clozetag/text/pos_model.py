"""Finding, copying and loading the spaCy pipeline that tags parts of speech."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from clozetag.errors import ClozetagError, UsageError
from clozetag.text.conda import fetch_package

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT_POS_MODEL = "en_core_web_sm"
_FETCHABLE = ("en_core_web_sm", "en_core_web_md", "en_core_web_lg", "de_core_news_sm")
_VERSION = "3.8.*"
_ENCODERS = ("tok2vec", "transformer")
_PARTS = ("config.cfg", "meta.json", "LICENSE", "LICENSES_SOURCES", "tokenizer", "vocab", *_ENCODERS)


def pos_model_folder(name_or_path: str | Path = DEFAULT_POS_MODEL) -> Path:
    """The pipeline in that folder, else in the installed package of that name, else fetched once."""
    name = str(name_or_path)
    if Path(name).expanduser().is_dir():
        return _pipeline_in(Path(name).expanduser())
    if name.isidentifier() and (package := find_spec(name)) and package.origin:
        return _pipeline_in(Path(package.origin).parent)
    if name not in _FETCHABLE:
        raise UsageError(
            f"The POS model {name!r} is neither a folder nor an installed spaCy package. "
            f"Name one of those, or one that can be fetched: {', '.join(_FETCHABLE)}."
        )
    try:
        unpacked = fetch_package(f"spacy-model-{name}", _VERSION, "noarch")
    except ClozetagError as error:
        raise ClozetagError(
            f"{error} Without a network, install spaCy's {name} package or name a folder that holds it."
        ) from error
    return _pipeline_in(unpacked / "site-packages" / name)


def _pipeline_in(folder: Path) -> Path:
    # A package keeps its pipeline one level down, in a folder named with the version.
    for config in (folder / "config.cfg", *sorted(folder.glob("*/config.cfg"))):
        if config.is_file() and (config.parent / pos_component(config.parent)).is_dir():
            return config.parent.absolute()
    raise UsageError(f"{folder} holds no spaCy pipeline with a tagger. Name one such as {DEFAULT_POS_MODEL}.")


def pos_component(folder: Path) -> str:
    """English rules read a tagger's Penn tags. Other languages' read a morphologizer's universal ones."""
    if not (folder / "morphologizer").is_dir():
        return "tagger"
    is_english = json.loads((folder / "meta.json").read_bytes())["lang"] == "en"
    return "tagger" if is_english else "morphologizer"


def copy_pos_model(source: Path, target: Path) -> None:
    """Copy, byte for byte, the files that tagging reads. They are text, msgpack and arrays: no pickle."""
    for part in (*_PARTS, pos_component(source)):
        for file in (source / part, *(source / part).rglob("*")):
            if file.is_file():
                copy = target / file.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)


def load_pos_model(folder: Path) -> "Language":
    import spacy

    try:
        pipeline = spacy.util.load_config(folder / "config.cfg")["nlp"]["pipeline"]
        unused = [name for name in pipeline if name not in (*_ENCODERS, pos_component(folder))]
        return spacy.load(folder, exclude=unused)
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(f"The POS model in {folder} cannot be loaded: {error}. Copy it again.") from error


def known_words(folder: Path) -> frozenset[str]:
    """The pipeline's training vocabulary, in lower case."""
    strings = json.loads((folder / "vocab" / "strings.json").read_bytes())
    return frozenset(string for string in strings if string.islower() and string.isalpha())
