"""Rereading stored sources, even outside the inputs, to check which documents they still hold."""

from collections.abc import Iterator
from typing import IO

from clozetag.corpus.listing import Roots
from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Reject, Row, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.tables.database import HASH, KEY, Database
from clozetag.tables.folder import Folder
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.metadata import SourceEntry
from clozetag.tables.schemas import GROUP_ROWS, string_schema, table_of
from clozetag.tables.spill import SpillBuffer

_SEEN = string_schema(*ID_COLUMNS)


class SourceChecker:
    """Reads stored sources as `annotate` last did, and notes what they hold now."""

    def __init__(self, folder: Folder, file: IO[bytes]) -> None:
        self.complete: set[str] = set()
        """The sources read to their end."""
        self._folder, self._spill = folder, SpillBuffer(file)
        self._buffered: list[tuple[str, str | None, str | None]] = []

    def rows(self, name: str, entry: SourceEntry) -> Iterator[Row]:
        state, complete = self._folder.state, True
        settings = ReadSettings.model_validate(state.readings.get(entry.reading, {}))
        try:
            for item in read_source(Source(name, Roots(state.roots).url(name), None, None), settings):
                self._buffered.append(
                    (name, item.doc_id, None if isinstance(item, Reject) else item.text_hash)
                )
                if len(self._buffered) >= GROUP_ROWS:
                    self._flush()
                if isinstance(item, Reject):
                    complete = complete and not item.ends_source
                else:
                    yield item
        except UsageError:
            return
        if complete:
            self.complete.add(name)

    def missing(self, db: Database, stored: str) -> str:
        """A query for the rows of the table `stored` that were not read, even as a reject."""
        self._flush()
        db.load("present", _SEEN, self._spill, f"{KEY}, {HASH}")
        return f"""SELECT * FROM {stored} ANTI JOIN present USING (key, hash)
            ANTI JOIN (FROM present WHERE hash IS NULL) AS rejected USING (key)"""

    def _flush(self) -> None:
        self._spill.append(table_of(self._buffered, _SEEN))
        self._buffered = []
