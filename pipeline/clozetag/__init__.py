"""Tag events and named entities of your own types, from a few words or examples a type."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from clozetag.document import Document, Mention
from clozetag.model.starter import register_trainer
from clozetag.services.telemetry import switch_off_telemetry

if TYPE_CHECKING:
    from clozetag.model.tagger import Tagger

__all__ = ["Document", "Mention", "Tagger"]


def _train_starter(folder: Path) -> Path:
    from clozetag.train.local import train_starter

    return train_starter(folder)


switch_off_telemetry()
register_trainer(_train_starter)


def __getattr__(name: str) -> Any:
    # The tagger imports the numerical libraries, which `--help` and an idle run never need.
    if name == "Tagger":
        from clozetag.model.tagger import Tagger

        return Tagger
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
