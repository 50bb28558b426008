"""From a format's records to rows: text, id, date and kept fields."""

import datetime
import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.dates import read_date
from clozetag.corpus.decoding import BAD_BYTE, too_long, undecodable
from clozetag.corpus.fields import ABSENT, as_string, lookup
from clozetag.corpus.records import Record, Reject, Row, reject, replace_surrogates
from clozetag.corpus.settings import ReadSettings

_HASHES_IN_MEMORY = 100_000


def text_hash(text: str) -> str:
    """The first 32 digits of SHA-256. Output folders store it, and ids are made of it: it cannot change."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def build_rows(
    records: Iterable[Record | Reject], settings: ReadSettings, folder_date: datetime.date | None
) -> Iterator[Row | Reject]:
    """Those of one source."""
    id_field = settings.id_field or "id"
    with closing(_HashCounter()) as hashes:
        for record in records:
            if isinstance(record, Reject):
                yield record
                continue
            position, values, raw = record
            doc_id = date = None
            try:
                doc_id = _id(lookup(values, id_field), id_field)
                if BAD_BYTE in raw:
                    raise RejectError(undecodable(settings))
                text = _text(values, settings)
                if settings.date_field:
                    date = read_date(lookup(values, settings.date_field), settings.date_order)
                fields = {}
                for name in settings.keep_fields:
                    if (value := as_string(lookup(values, name))) is not None:
                        fields[name] = value
            except RejectError as error:
                yield reject(position, error.reason, raw or as_string(values) or "", doc_id)
                continue
            try:
                digest = text_hash(text)
            except UnicodeEncodeError:
                text = replace_surrogates(text)
                digest = text_hash(text)
            if doc_id is None:
                count = hashes.count(digest)
                doc_id = digest if count == 1 else f"{digest}-{count}"
            yield Row(position, doc_id, text, digest, date or folder_date, fields)


def _id(value: Any, field: str) -> str | None:
    # pandas stores whole numbers as floats if one is missing.
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    if type(value) in (bool, list, dict):
        raise RejectError(Cause.BAD_ID.reason(name=field))
    doc_id = as_string(value)
    return doc_id if doc_id and not doc_id.isspace() else None


def _text(values: dict[str, Any], settings: ReadSettings) -> str:
    names, parts = settings.text_field, []
    for name in names:
        value = lookup(values, name)
        if type(value) is str:
            parts.append(value)
        elif value is not None and value is not ABSENT:
            raise RejectError(Cause.BAD_TEXT.reason(name=name))
    if not parts:
        cause = Cause.MISSING_TEXT if lookup(values, names[0]) is ABSENT else Cause.NULL_TEXT
        raise RejectError(cause.reason(name=names[0]))
    text = parts[0] if len(parts) == 1 else "\n\n".join(filter(None, parts))
    if len(text) > settings.max_document_chars:
        raise RejectError(too_long(settings))
    return text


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
