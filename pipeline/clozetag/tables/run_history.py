"""The records of finished runs, under `_runs`. Reading them opens no table."""

import datetime
import json
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from clozetag.corpus.listing import Roots
from clozetag.services.terminal import warn
from clozetag.tables import layout
from clozetag.tables.folder import Folder
from clozetag.tables.metadata import ModelInfo
from clozetag.tables.store import FileStore

FORGOTTEN_FILE = "(forgotten)"
HISTORY_RUNS = 90
SCORE_BINS = 20
RATE_WORDS = 10_000
"""A rate is the mentions in this many words."""


class DocumentCounts(BaseModel):
    """Under the inputs named. `rejected` counts every stored reject, not only this run's."""

    tagged: int
    unchanged: int
    removed: int
    rejected: int


class SourceCounts(BaseModel):
    listed: int
    read: int
    unreadable: int
    outdated: int
    """Those that still hold another model's tags, or wait for a retag."""


class Flag(BaseModel):
    table: str
    type: str
    change: Literal["jumped", "fell", "vanished"]
    mentions: int
    rate: float
    usual_rate: float
    """Both are mentions in 10,000 words."""
    new_model: bool
    """The last run before it that tagged anything had another model."""

    def __str__(self) -> str:
        rates = f"{self.rate:,.1f} in {RATE_WORDS:,} words, against {self.usual_rate:,.1f} in earlier runs"
        return f"{self.type} {self.change}: {rates}." + (" The model is new." if self.new_model else "")


class RunRecord(BaseModel):
    """The statistics in a run's record. None of them quotes the corpus."""

    run_id: str
    release: str | None = None
    """Of clozetag. Records of 0.1.0 and 0.2.0 have none."""
    documents: DocumentCounts
    words: int
    events: int
    entities: int
    seconds: float = 0.0
    startup_seconds: float = 0.0
    """Fetching the model, starting Ray and loading the model into the first actor."""
    words_per_second: float | None = None
    """From listing the inputs to publishing the last part, less `startup_seconds`."""
    actors: int = 0
    actor_peak_memory: int = 0
    """The maximum over the actors, in bytes."""
    by_type: dict[str, dict[str, int]]
    score_counts: dict[str, dict[str, list[int]]] = {}
    """For each type that has mentions, how many lie in each twentieth of the scores."""
    clumping: dict[str, dict[str, float]] = {}
    """For each of those, how many mentions of the type a mention's document holds, on average."""
    sources: SourceCounts
    undecodable: int
    exit_status: int
    failures: list[str]
    """Why `exit_status` is not 0."""
    output: str
    model: ModelInfo
    flags: list[Flag] | None = Field(default=None, exclude=True)
    """Records of 0.1.0 have none."""

    @property
    def began(self) -> datetime.datetime:
        return datetime.datetime.strptime(self.run_id[:15], "%Y%m%dT%H%M%S").replace(tzinfo=datetime.UTC)

    def knows(self, table: str, name: str) -> bool:
        """Whether its model has the type."""
        return name in self.by_type.get(table, {})

    def count(self, table: str, name: str) -> int:
        return self.by_type.get(table, {}).get(name, 0)

    def rate(self, table: str, name: str) -> float | None:
        return rate(self.count(table, name), self.words)


def without_forgotten_files(record: bytes, folder: Folder) -> bytes:
    """A run's record, less the names of forgotten text files."""
    if not folder.forgotten.files:
        return record
    roots, values = Roots(folder.state.roots), json.loads(record)

    def is_forgotten(name: str) -> bool:
        return folder.forgotten.hides_file(name) or folder.forgotten.hides_file(roots.name(name))

    def redacted(problem: str) -> str:
        """It begins with an input's name, which may hold spaces."""
        ends = (space.start() for space in re.finditer(" ", problem))
        return next((FORGOTTEN_FILE + problem[end:] for end in ends if is_forgotten(problem[:end])), problem)

    kept = values | {
        "inputs": [FORGOTTEN_FILE if is_forgotten(name) else name for name in values["inputs"]],
        "problems": list(map(redacted, values["problems"])),
        "first_rejects": {
            name: why for name, why in values["first_rejects"].items() if not is_forgotten(name)
        },
    }
    return record if kept == values else json.dumps(kept, indent=2, ensure_ascii=False).encode()


def rate(mentions: int, words: int) -> float | None:
    return RATE_WORDS * mentions / words if words else None


def recent_runs(store: FileStore) -> list[RunRecord]:
    """Oldest first."""
    return [run for run, _ in recent_records(store, HISTORY_RUNS)]


def recent_records(store: FileStore, count: int | None) -> list[tuple[RunRecord, bytes]]:
    """The last `count`, or all. Each has its raw JSON, which has further keys."""

    def read(name: str) -> tuple[RunRecord, bytes] | None:
        content = store.read(name) or b""
        try:
            return RunRecord.model_validate_json(content), content
        except ValidationError:
            warn(f"Passing over {store.name}/{name}, which is not a run's record.")
            return None

    names = [name for name in store.paths(layout.RUNS) if name.endswith(".json")]
    with ThreadPoolExecutor(16) as threads:
        return [record for record in threads.map(read, names[-count:] if count else names) if record]
