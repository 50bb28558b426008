"""Tags that are not published yet, saved as the run goes so that a kill repeats little.

A file's name is `<part>.<variant>.<edition>`. The variant stands for all that decides a document's rows
besides its text, so a run takes up only work that it would have done the same way.
"""

import hashlib
import io
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from clozetag.tables import layout
from clozetag.tables.folder import Folder
from clozetag.tables.metadata import FolderState

if TYPE_CHECKING:
    import pyarrow as pa

    from clozetag.tables.writer import Writer

# Saves are a tenth of the part's age apart, within these bounds: little is at stake, and files stay few.
MIN_FLUSH_SECONDS, MAX_FLUSH_SECONDS = 2.0, 60.0
MAX_BUFFER_BYTES = 16 * 2**20


class Journal:
    """Collects one part's rows."""

    def __init__(self, writer: "Writer", number: int) -> None:
        self._writer = writer
        self._number = number
        self._buffered: list[pa.Table] = []
        self._bytes = 0
        self._began = self._saved = time.monotonic()

    def add(self, rows: "pa.Table") -> None:
        self._buffered.append(rows)
        self._bytes += rows.nbytes

    def save_if_due(self) -> None:
        now = time.monotonic()
        pause = min(max((now - self._began) / 10, MIN_FLUSH_SECONDS), MAX_FLUSH_SECONDS)
        if now - self._saved >= pause or self._bytes >= MAX_BUFFER_BYTES:
            self.save()

    def save(self) -> None:
        from clozetag.tables.schemas import JOURNAL, write_parquet

        if self._buffered:
            file = io.BytesIO()
            write_parquet(file, JOURNAL, self._buffered)
            name = _prefix(self._number, self._writer.state) + self._writer.new_edition()
            self._writer.put(name, file.getvalue())
            self._buffered, self._bytes, self._saved = [], 0, time.monotonic()

    def drop(self) -> None:
        """Once the part is published."""
        for name in journal_files(self._writer, self._number):
            self._writer.store.remove(name)


def journal_files(folder: Folder, number: int | None = None) -> list[str]:
    """Every file, or those of one part that suit the folder's present model."""
    prefix = f"{layout.JOURNAL}/part-" if number is None else _prefix(number, folder.state)
    names = (f"{layout.JOURNAL}/{name}" for name in folder.store.names(layout.JOURNAL))
    return [name for name in names if name.startswith(prefix)]


def drop_stale_journals(writer: "Writer") -> None:
    """Those of another variant, and those that outlived their part's publishing."""
    parts = [part for part in writer.parts.values() if not all(e.complete for e in part.sources.values())]
    useful = tuple(_prefix(part.number, writer.state) for part in parts)
    for name in journal_files(writer):
        if not name.startswith(useful):
            writer.store.remove(name)


def read_journal(
    folder: Folder, files: Sequence[str], kinds: Sequence[str], columns: Sequence[str] | None = None
) -> Iterator["pa.Table"]:
    """The rows bound for the tables named in `kinds`."""
    from clozetag.tables.database import among
    from clozetag.tables.schemas import regroup

    columns = columns and ["kind", *columns]
    chunks = (chunk for name in files for chunk in folder.read(name, columns))
    return regroup(chunk.filter(among(chunk["kind"], kinds)) for chunk in chunks)


def _prefix(number: int, state: FolderState) -> str:
    model_id = state.model.model_id if state.model else ""
    variant = hashlib.sha256(f"{model_id} {state.store_text}".encode()).hexdigest()[:16]
    return f"{layout.JOURNAL}/{layout.part_name(number)}.{variant}."
