"""The first reading of a part's sources: every row's id, hash and size, and none of its text."""

from typing import IO, Any

import pyarrow as pa

from clozetag.annotation.plan import Task, size_of
from clozetag.annotation.progress import Progress
from clozetag.annotation.sources import Items, read_sources
from clozetag.corpus.records import Reject, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.output.folder import Folder
from clozetag.output.records import Entry
from clozetag.output.schemas import DOCUMENTS, GROUP_BYTES, REJECTS, table_of
from clozetag.output.spool import Spool

FOUND = pa.schema(
    [DOCUMENTS.field(name) for name in ("source", "position", "doc_id", "text_hash", "date", "fields")]
    + [("chars", pa.int64()), ("words", pa.int64())]
)
CHUNK_ROWS = 32 * 1024
EMPTIED = (
    "the file holds no document now, so those that it held are kept as they were; "
    "restore it, or delete it to let them go"
)


class Scan:
    def __init__(self, folder: Folder, settings: ReadSettings, rows: IO[bytes], rejects: IO[bytes]) -> None:
        self.entries: dict[str, Entry] = {}
        self.rows = Spool(rows)
        self.rejects = Spool(rejects)
        self.forgotten = 0
        self._folder = folder
        self._settings = settings
        self._rows: list[tuple[Any, ...]] = []
        self._rejects: list[tuple[Any, ...]] = []
        self._size = 0

    def read(self, task: Task, known: dict[str, Entry], progress: Progress) -> None:
        fingerprint, store_text = self._settings.reading_fingerprint(), self._folder.state.store_text
        for source, items in read_sources(task.sources, self._settings):
            any_row, complete = self._read_source(source, items, progress)
            # An export that failed leaves an empty file, or one of which nothing can be read.
            if complete and not any_row and known.get(source.name, Entry()).documents:
                self._rejects.append((source.name, None, None, EMPTIED, ""))
                complete = False
            self.entries[source.name] = Entry(
                source.version, size_of(source), fingerprint, complete, store_text=store_text
            )
            progress.read(sources=1)
        for name in task.gone:
            self.entries[name] = Entry(
                size=known[name].size, complete=True, gone=True, store_text=known[name].store_text
            )
        self._flush(progress)

    def _read_source(self, source: Source, items: Items, progress: Progress) -> tuple[bool, bool]:
        """Whether it held a document, and whether it was read to its end."""
        name, forgotten = source.name, self._folder.forgotten
        any_row, complete = False, True
        for item in items:
            hidden = forgotten.holds(item.doc_id)
            self.forgotten += hidden
            if isinstance(item, Reject):
                complete = complete and not item.ends_source
                if not hidden:
                    self._rejects.append((name, item.position, item.doc_id, item.reason, item.excerpt))
            else:
                any_row = True
                if not hidden:
                    sizes = len(item.text), len(item.text.split())
                    row = name, item.position, item.doc_id, item.text_hash, item.date, item.fields, *sizes
                    self._rows.append(row)
                    self._size += len(item.doc_id) + sum(map(len, item.fields.values()))
            if len(self._rows) + len(self._rejects) >= CHUNK_ROWS or self._size >= GROUP_BYTES:
                self._flush(progress)
        return any_row, complete

    def _flush(self, progress: Progress) -> None:
        self.rows.append(table_of(self._rows, FOUND))
        self.rejects.append(table_of(self._rejects, REJECTS))
        progress.read(documents=len(self._rows))
        self._rows, self._rejects, self._size = [], [], 0
