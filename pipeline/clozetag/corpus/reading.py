"""Streaming the documents of a source. Bad rows and damaged files become rejects, not exceptions."""

import datetime
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext, suppress
from typing import IO

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.dates import folder_date
from clozetag.corpus.decoding import BAD_BYTE, TextStream, too_long, undecodable, without_bom
from clozetag.corpus.delimited.reader import read_delimited
from clozetag.corpus.fields import ABSENT, MissingFieldError, field_names, lookup, required_fields
from clozetag.corpus.formats import DECOMPRESSORS, FORMATS, file_path, suffixes
from clozetag.corpus.jsonl import read_json
from clozetag.corpus.records import Record, Reject, Row, Source, reject
from clozetag.corpus.rows import build_rows, text_hash
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import ClozetagError
from clozetag.services import storage

PROBED_ROWS = 1000


def read_source(
    source: Source, settings: ReadSettings, *, download_first: bool = False
) -> Iterator[Row | Reject]:
    """Every row, in order. If the file cannot be read to its end, the last item has `ends_source`.

    Raises MissingFieldError, before any document, if the file lacks a field that the settings name.
    `download_first` is for a caller that pauses between rows, on which a web server would hang up.
    If that breaks off, the rows just end: the caller must know from an earlier reading which to expect.
    """
    suffix, compression = suffixes(file_path(source.url))
    kind = settings.format or FORMATS.get(suffix, "jsonl")
    try:
        with ExitStack() as stack:
            date = folder_date(file_path(source.url), settings.date_order)
            stream = _open(
                source, compression, stack, seekable=kind == "parquet", download_first=download_first
            )
            if kind == "parquet":
                from clozetag.corpus.parquet import read_parquet

                records = read_parquet(stream, source.name, settings)
            else:
                text = TextStream(stream, settings)
                settings = text.settings
                if kind == "txt":
                    yield _text_file(text, source, date, settings)
                    return
                records = read_json(text, settings) if kind == "jsonl" else read_delimited(text, source.name)
            if kind in ("jsonl", "parquet"):
                records = _with_fields(records, source, settings)
            yield from build_rows(records, settings, date)
    except ClozetagError:
        raise
    except RejectError as error:
        yield reject(None, error.reason, ends_source=True)
    except UnicodeError:
        yield reject(None, undecodable(settings), ends_source=True)
    except Exception as error:  # Each store and codec has errors of its own, and any may quote the URL.
        cause = storage.describe(error, source.url).rstrip(".")
        yield reject(None, Cause.DAMAGED.reason(error=cause), ends_source=True)


def _open(
    source: Source, compression: str, stack: ExitStack, *, seekable: bool, download_first: bool
) -> IO[bytes]:
    stream = stack.enter_context(storage.open_url(source.url))
    if compression and source.size == 0:  # gzip would call this an empty text.
        raise EOFError("it has no bytes")
    # Parquet is read from its end, and not every web server sends ranges.
    if storage.is_web(source.url) and (seekable or download_first):
        stream = _copy(stream, stack, whole=seekable)
    if seekable and compression:
        # pandas suggests the name `.parquet.gzip` for a file that is compressed only within.
        compression = "" if stream.read(4) == b"PAR1" else compression
        stream.seek(0)
    if compression:
        stream = stack.enter_context(DECOMPRESSORS[compression](stream))
    return _copy(stream, stack) if seekable and compression else stream


def _copy(stream: IO[bytes], stack: ExitStack, *, whole: bool = True) -> IO[bytes]:
    """In a file that has no name on disk. Unless it must be `whole`, a broken download gives what came."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with nullcontext() if whole else suppress(Exception):
        shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _text_file(
    stream: TextStream, source: Source, date: datetime.date | None, settings: ReadSettings
) -> Row | Reject:
    chunks, pieces, size = stream.chunks(), [], 0
    while size <= settings.max_document_chars + 1 and (piece := next(chunks, "")):
        pieces.append(piece)
        size += len(piece)
    text = without_bom("".join(pieces), settings)
    if len(text) > settings.max_document_chars:
        return reject(1, too_long(settings), text, source.name)
    if BAD_BYTE in text:
        return reject(1, undecodable(settings), text[max(text.index(BAD_BYTE) - 50, 0) :], source.name)
    return Row(1, source.name, text, text_hash(text), date, {})


def _with_fields(
    records: Iterator[Record | Reject], source: Source, settings: ReadSettings
) -> Iterator[Record | Reject]:
    """Holds the first rows back until each named field has shown up: one odd row is no wrong setting."""
    missing = required_fields(settings)
    held: list[Record | Reject] = []
    found: dict[str, None] = {}
    size = 0
    try:
        for record in records:
            if isinstance(record, Record):
                missing = {name: setting for name, setting in missing.items() if _lacks(record, name)}
                found.update(dict.fromkeys(field_names(record.values) if missing else ()))
                size += len(record.raw or str(record.values)) if missing else 0
            elif not held:
                yield record
                continue
            held.append(record)
            if not missing or len(held) >= PROBED_ROWS or size > 2 * settings.max_document_chars:
                break
    except Exception:
        yield from held
        raise
    if held and missing:
        name, setting = next(iter(missing.items()))
        raise MissingFieldError.of(source.name, setting, name, found)
    yield from held
    yield from records


def _lacks(record: Record, name: str) -> bool:
    try:
        return lookup(record.values, name) is ABSENT
    except RejectError:
        return False
