"""A write-ahead log of tags that are not yet published, so that a killed run repeats little work."""

import time
from collections.abc import Iterator, Sequence

import pyarrow as pa

from clozetag.tables.database import HASH, KEY, Database, among
from clozetag.tables.folder import Folder
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.schemas import JOURNAL, regroup, write_parquet
from clozetag.tables.writer import Writer

# The flush interval is a tenth of the time spent on the part: a crash loses little, and files stay few.
MIN_FLUSH_SECONDS, MAX_FLUSH_SECONDS = 2.0, 60.0
MAX_BUFFER_BYTES = 16 * 2**20


class Journal:
    """Collects one part's rows."""

    def __init__(self, writer: Writer, number: int) -> None:
        self._writer = writer
        self._number = number
        self._buffered: list[pa.Table] = []
        self._bytes = 0
        self._began = self._saved = time.monotonic()

    def add(self, rows: pa.Table) -> None:
        self._buffered.append(rows)
        self._bytes += rows.nbytes

    def save_if_due(self) -> None:
        now = time.monotonic()
        pause = min(max((now - self._began) / 10, MIN_FLUSH_SECONDS), MAX_FLUSH_SECONDS)
        if now - self._saved >= pause or self._bytes >= MAX_BUFFER_BYTES:
            self.save()

    def save(self) -> None:
        if self._buffered:
            name = self._writer.journal_prefix(self._number) + self._writer.new_edition()
            with self._writer.replacing(name) as file:
                write_parquet(file, JOURNAL, self._buffered)
            self._buffered, self._bytes, self._saved = [], 0, time.monotonic()


def read_journal(
    folder: Folder, files: Sequence[str], kinds: Sequence[str], columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """The rows destined for the tables named in `kinds`."""
    chunks = (chunk for name in files for chunk in folder.read(name, columns and ["kind", *columns]))
    return regroup(chunk.filter(among(chunk["kind"], kinds)) for chunk in chunks)


def load_tagged(db: Database, folder: Folder, files: Sequence[str]) -> None:
    """Create the table `tagged` from a journal's documents and rejects, without duplicates."""
    counts = ["batch", "word_count", "sentence_count"]
    chunks = read_journal(folder, files, ["documents", "rejects"], [*ID_COLUMNS, *counts])
    db.load("journal", JOURNAL, chunks, f"{KEY}, {HASH}, kind = 'rejects' AS failed, {', '.join(counts)}")
    db.sql("CREATE TABLE firsts AS SELECT min(n) AS n FROM journal GROUP BY key, hash")
    db.sql("CREATE TABLE tagged AS FROM journal SEMI JOIN firsts USING (n)")
    db.sql("DROP TABLE journal")
