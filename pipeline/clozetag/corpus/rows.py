"""From a format's records to documents: text, id, date and kept fields."""

import datetime
import hashlib
import sqlite3
from collections.abc import Iterator
from typing import Any

from clozetag.corpus.causes import Cause, RowError
from clozetag.corpus.dates import read_date
from clozetag.corpus.decoding import BAD_BYTE, too_long, undecodable
from clozetag.corpus.fields import ABSENT, as_string, lookup
from clozetag.corpus.records import Record, Reject, Row, reject, replace_surrogates
from clozetag.corpus.settings import ReadSettings

_HASHES_IN_MEMORY = 100_000


def text_hash(text: str) -> str:
    """The first 32 digits of SHA-256. Output folders store it, and ids are made of it: it cannot change."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class RowBuilder:
    """Makes the rows of one source."""

    def __init__(self, settings: ReadSettings, folder_date: datetime.date | None) -> None:
        self._settings = settings
        self._folder_date = folder_date
        self._id_field = settings.id_field or "id"
        self._hashes = _HashCounter()

    def build(self, record: Record) -> Row | Reject:
        position, values, raw = record
        settings, doc_id = self._settings, None
        try:
            doc_id = self._id(values)
            if BAD_BYTE in raw:
                raise RowError(undecodable(settings))
            text = self._text(values)
            date = None
            if settings.date_field:
                date = read_date(lookup(values, settings.date_field), settings.date_order)
            fields = dict(self._kept(values)) if settings.keep_fields else {}
        except RowError as error:
            return reject(position, error.reason, raw or as_string(values) or "", doc_id)
        try:
            digest = text_hash(text)
        except UnicodeEncodeError:
            text = replace_surrogates(text)
            digest = text_hash(text)
        if doc_id is None:
            count = self._hashes.count(digest)
            doc_id = digest if count == 1 else f"{digest}-{count}"
        return Row(position, doc_id, text, digest, date or self._folder_date, fields)

    def close(self) -> None:
        self._hashes.close()

    def _id(self, values: dict[str, Any]) -> str | None:
        value = lookup(values, self._id_field)
        if isinstance(value, bool | list | dict):
            raise RowError(Cause.BAD_ID.reason(name=self._id_field))
        if (
            isinstance(value, float) and value.is_integer()
        ):  # pandas stores whole numbers so if one is missing.
            value = int(value)
        doc_id = as_string(value)
        return doc_id if doc_id and not doc_id.isspace() else None

    def _text(self, values: dict[str, Any]) -> str:
        names = self._settings.text_field
        parts = []
        for name in names:
            value = lookup(values, name)
            if type(value) is str:
                parts.append(value)
            elif value is not None and value is not ABSENT:
                raise RowError(Cause.BAD_TEXT.reason(name=name))
        if not parts:
            cause = Cause.MISSING_TEXT if lookup(values, names[0]) is ABSENT else Cause.NULL_TEXT
            raise RowError(cause.reason(name=names[0]))
        text = parts[0] if len(parts) == 1 else "\n\n".join(filter(None, parts))
        if len(text) > self._settings.max_document_chars:
            raise RowError(too_long(self._settings))
        return text

    def _kept(self, values: dict[str, Any]) -> Iterator[tuple[str, str]]:
        for name in self._settings.keep_fields:
            if (value := as_string(lookup(values, name))) is not None:
                yield name, value


class _HashCounter:
    """Counts hashes in flat memory: past a point, in a temporary database that has no name on disk."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._overflow: sqlite3.Connection | None = None

    def count(self, digest: str) -> int:
        if digest in self._counts or len(self._counts) < _HASHES_IN_MEMORY:
            count = self._counts[digest] = self._counts.get(digest, 0) + 1
            return count
        if self._overflow is None:
            self._overflow = sqlite3.connect("", check_same_thread=False)
            self._overflow.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
                "CREATE TABLE seen (hash BLOB PRIMARY KEY, n) WITHOUT ROWID"
            )
        key, execute = (bytes.fromhex(digest),), self._overflow.execute
        if execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", key).rowcount:
            return 1
        execute("UPDATE seen SET n = n + 1 WHERE hash = ?", key)
        return execute("SELECT n FROM seen WHERE hash = ?", key).fetchone()[0]

    def close(self) -> None:
        if self._overflow is not None:
            self._overflow.close()
