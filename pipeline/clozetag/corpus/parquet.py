"""Parquet."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from clozetag.corpus.causes import Cause
from clozetag.corpus.decoding import undecodable
from clozetag.corpus.fields import MissingFieldError, fold_case, required_fields, used_fields
from clozetag.corpus.records import Record, Reject, reject
from clozetag.corpus.settings import ReadSettings

_BATCH_BYTES = 8 << 20
# Few, as the next rows may each be a document of the largest size.
_BATCH_ROWS = 4
_MAX_ROWS, _DICTIONARY_BYTES_PER_ROW = 1024, 16 << 10
_SMALL_BATCH_BYTES = _BATCH_ROWS * _DICTIONARY_BYTES_PER_ROW


def read_parquet(stream: IO[bytes], source: str, settings: ReadSettings) -> Iterator[Record | Reject]:
    """Only the columns in use are fetched. A damaged row group does not cost the groups after it."""
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
    names = file.schema_arrow.names
    for field, setting in required_fields(settings).items():
        if not any(_reaches(field, name) for name in names):
            found = [column.name for top in file.schema_arrow for column in top.flatten()]
            raise MissingFieldError.of(source, setting, field, found)
    columns = [name for name in names if any(_reaches(field, name) for field in used_fields(settings))]

    # Impala and old Spark store strings as bytes.
    texts, binary = {fold_case(name) for name in settings.text_field}, (pa.binary(), pa.large_binary())
    encoded = [
        field.name for field in file.schema_arrow if fold_case(field.name) in texts and field.type in binary
    ]

    # Asking for maps as dicts slows every column down.
    maps = (
        "lossy" if any(pa.types.is_nested(f.type) for f in file.schema_arrow if f.name in columns) else None
    )

    start, read_error = 1, None
    for index in range(file.num_row_groups):
        position = start
        try:
            for batch in _batches(file, index, columns):
                yield from _records(batch, position, encoded, maps, settings)
                position += batch.num_rows
        except (OSError, pa.ArrowException) as error:
            read_error = read_error or error
        start += file.metadata.row_group(index).num_rows
    if read_error:
        raise read_error


def _batches(file: pq.ParquetFile, group: int, columns: list[str]) -> Iterator[pa.RecordBatch]:
    """Each batch is sized by the one before.

    The footer gives only a row group's encoded size, in which dictionary or prefix encoding counts a text
    once, however many rows hold it.
    """
    for batch in file.iter_batches(1, [group], columns, use_threads=False):
        size = batch.get_total_buffer_size()
        if batch.num_rows == _BATCH_ROWS and size <= _SMALL_BATCH_BYTES:  # The next can be as large.
            yield batch
            continue
        # Arrow copies a categorical column's whole dictionary into every batch, so those must be larger.
        shared = batch.slice(0, 0).nbytes if size > _SMALL_BATCH_BYTES else 0
        max_rows = min(max(_BATCH_ROWS, shared // _DICTIONARY_BYTES_PER_ROW), _MAX_ROWS)
        rows = _BATCH_BYTES * batch.num_rows // max(size - shared, 1)
        file.reader.set_batch_size(min(max(rows, 1), max_rows))
        # In Python each row has its own copy of its text.
        step = 1 if size - shared > _BATCH_BYTES else _BATCH_ROWS
        if batch.num_rows > step:
            yield from (batch.slice(start, step) for start in range(0, batch.num_rows, step))
        else:
            yield batch


def _reaches(field: str, column: str) -> bool:
    return (fold_case(field) + ".").startswith(fold_case(column) + ".")


def _records(
    batch: pa.RecordBatch, start: int, encoded: list[str], maps: str | None, settings: ReadSettings
) -> Iterator[Record | Reject]:
    try:
        rows: list[dict[str, Any]] = batch.to_pylist(maps_as_pydicts=maps)
        for name in encoded:
            for row in rows:
                if row[name] is not None:
                    row[name] = row[name].decode(settings.encoding)
    except (ValueError, OverflowError) as error:
        if batch.num_rows > 1:
            for index in range(batch.num_rows):
                yield from _records(batch.slice(index, 1), start + index, encoded, maps, settings)
        elif isinstance(error, UnicodeError):
            yield reject(start, undecodable(settings))
        else:
            yield reject(start, Cause.OUT_OF_RANGE.reason())
        return
    for position, row in enumerate(rows, start):
        yield Record(position, row, "")
