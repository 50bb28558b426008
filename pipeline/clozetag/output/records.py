"""What an output folder remembers beside its tables, as JSON. A stored format: new fields need defaults."""

import datetime
import hashlib
import secrets
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from clozetag.output.layout import FORMAT_VERSION


@dataclass(slots=True)
class Entry:
    """What is known of one source."""

    version: str | None = None
    """The file's version when it was last read."""
    size: int = 0
    reading: str = ""
    """The fingerprint of the settings that it was read with."""
    complete: bool = False
    """Read to its end, with every row accounted for. If not, the next run reads it again."""
    gone: bool = False
    """The file no longer exists."""
    store_text: bool = False
    models: list[str] = field(default_factory=list)
    """The models that tagged, or failed on, the documents now in the source."""
    documents: int = 0
    """Those with `in_source` true."""
    departed: int = 0
    """Those with `in_source` false."""
    rejects: int = 0
    undecodable: int = 0
    """The rejects that the `encoding` setting may mend."""
    first_reject: str | None = None

    def is_outdated(self, model_id: str) -> bool:
        return any(model != model_id for model in self.models)


class Part(BaseModel):
    """The ledger of one file in each table. A source stays in its part for good."""

    number: int
    edition: str | None = None
    """Names the staged files that this ledger describes. None until the part has files."""
    sources: dict[str, Entry] = {}
    rows: dict[str, int] = {}
    """By table."""
    models: dict[str, int] = {}
    """Documents by `model_id`."""
    lacks_text: bool = False
    """Some mentions may have been stored without their sentence."""


class ModelRecord(BaseModel):
    reference: str
    model_id: str
    event_types: list[str]
    entity_types: list[str]
    language: str = "en"


class State(BaseModel):
    """What the last run to start was given."""

    format_version: int = FORMAT_VERSION
    model: ModelRecord | None = None
    store_text: bool = True
    readings: dict[str, dict[str, Any]] = {}
    """Reading settings by fingerprint, so that `verify` can read the sources as `annotate` did."""
    roots: dict[str, str] = {}
    """Where each named root last was."""
    started: list[str] = []
    """The last run to start, after the runs that were cut short just before it."""


class Forgotten(BaseModel):
    """Ids that are never to be tagged again. Only their digests are kept."""

    digests: set[str] = set()
    applied: bool = True
    """False while their rows may still be in some file."""

    def holds(self, doc_id: str | None) -> bool:
        return bool(self.digests) and doc_id is not None and digest(doc_id) in self.digests


def digest(doc_id: str) -> str:
    return hashlib.sha256(doc_id.encode(errors="replace")).hexdigest()


def new_run_id() -> str:
    """Ids sort by the time of their start."""
    now = datetime.datetime.now(datetime.UTC)
    return f"{now:%Y%m%dT%H%M%S}{now.microsecond // 1000:03d}Z-{secrets.token_hex(3)}"
