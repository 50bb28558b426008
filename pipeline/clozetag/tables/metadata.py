"""The folder's state and the parts' manifests, as JSON. A stored format: new fields need defaults."""

import datetime
import secrets
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from clozetag.tables import layout

READER_VERSION = 1
"""Raise it when a file may give other rows than in the last release: each source is then read once more."""
MAX_BAD_ROWS = 100
"""In `SourceEntry.bad_rows`. Any further ones always count as suspect."""


@dataclass(slots=True)
class SourceEntry:
    """A manifest's entry for one source."""

    version: str | None = None
    """The file's version when it was last read to its end."""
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
    """The rejects that the `encoding` setting may fix."""
    first_reject: str | None = None
    reader: int = 0
    """The `READER_VERSION` that it was read with."""
    emptied: bool = False
    """The file has lost all its documents, which counts as damage unless they appear elsewhere."""
    mixed_ids: bool = False
    """Some of its stored documents may have their ids from an earlier id field."""
    bad_rows: tuple[int, ...] = ()
    """Checksums of the rejected rows of unknown id that were there before any document left."""
    suspect_rows: tuple[int, ...] = ()
    """Those of the others. Each may be a departed document, so while there is one, none is pruned."""
    malformed: bool = False
    """The reader rejected a row of it, or could not reach its end."""
    moved_from: tuple[str, ...] = ()
    """While it is malformed, the sources that gave it documents. A rejected row may be one of theirs."""
    retag: str = ""
    """The id of the last run that asked for a retag. Tags of earlier runs are stale."""
    stale: bool = False
    """Some of the documents now in the source have stale tags."""

    def is_outdated(self, model_id: str) -> bool:
        return self.stale or any(model != model_id for model in self.models)

    def as_gone(self) -> "SourceEntry":
        mended = replace(self, emptied=False, suspect_rows=(), malformed=False, moved_from=())
        return replace(mended, version=None, complete=True, gone=True)


class Part(BaseModel):
    """The manifest of a part, which is one file in each table. A source never changes part."""

    number: int
    edition: str | None = None
    """The id of the commit, which names its staged files. None until the part has files."""
    sources: dict[str, SourceEntry] = {}
    rows: dict[str, int] = {}
    """By table."""
    models: dict[str, int] = {}
    """Documents by `model_id`."""
    lacks_text: bool = False
    """Some mentions may have been stored without their sentence."""

    def with_sources(self, entries: dict[str, SourceEntry]) -> "Part":
        return self.model_copy(update={"sources": self.sources | entries})

    def table_files(self) -> set[str]:
        return {layout.table_file(table, self.number) for table in layout.TABLES}

    @property
    def index_file(self) -> str:
        return f"{layout.INDEX}/{layout.part_name(self.number)}.{self.edition}"


class ModelInfo(BaseModel):
    reference: str
    model_id: str
    event_types: list[str]
    entity_types: list[str]
    language: str = "en"


class FolderState(BaseModel):
    """What the last run to start was given."""

    format_version: int = layout.FORMAT_VERSION
    model: ModelInfo | None = None
    store_text: bool = True
    readings: dict[str, dict[str, Any]] = {}
    """Read settings by fingerprint, the latest last."""
    roots: dict[str, str] = {}
    """Where each named root last was."""
    started: list[str] = []
    """The last run to start, after the runs that were interrupted just before it."""
    unmatched: list[int] | None = None
    """The parts changed since moves were last finished. None, as up to 0.2.0, is all."""

    @property
    def model_id(self) -> str:
        return self.model.model_id if self.model else ""

    def id_field(self, entry: SourceEntry) -> str:
        """The one that the source was last read with; if it never was, the latest."""
        latest = next(reversed(self.readings.values()), {})
        return _id_field(self.readings.get(entry.reading, latest))

    def id_fields(self) -> set[str]:
        return set(map(_id_field, self.readings.values() or [{}]))


def _id_field(reading: dict[str, Any]) -> str:
    return str(reading.get("id_field") or "id")


def new_run_id() -> str:
    """Ids sort by the time of their start."""
    now = datetime.datetime.now(datetime.UTC)
    return f"{now:%Y%m%dT%H%M%S}{now.microsecond // 1000:03d}Z-{secrets.token_hex(3)}"
