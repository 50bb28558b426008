"""Parquet."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from clozetag.corpus.causes import Cause
from clozetag.corpus.fields import MissingFieldError, Record, fold, required_fields, used_fields
from clozetag.corpus.lines import reject, undecodable
from clozetag.corpus.records import Reject
from clozetag.corpus.settings import ReadSettings

_BATCH_BYTES = 8 << 20
_BATCH_ROWS = 1024


def read_parquet(stream: IO[bytes], source: str, settings: ReadSettings) -> Iterator[Record | Reject]:
    """Only the columns in use are fetched. A damaged row group does not cost the groups after it."""
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
    names = file.schema_arrow.names
    for field, setting in required_fields(settings).items():
        if not any(_reaches(field, name) for name in names):
            found = [column.name for top in file.schema_arrow for column in top.flatten()]
            raise MissingFieldError.listing(source, setting, field, found)
    columns = [name for name in names if any(_reaches(field, name) for field in used_fields(settings))]

    start, damage = 1, None
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)))
        position = start
        try:
            for batch in file.iter_batches(rows, [index], columns, use_threads=False):
                yield from _records(batch, position, settings)
                position += batch.num_rows
        except (OSError, pa.ArrowException) as error:
            damage = damage or error
        start += group.num_rows
    if damage:
        raise damage


def _reaches(field: str, column: str) -> bool:
    return (fold(field) + ".").startswith(fold(column) + ".")


def _records(batch: pa.RecordBatch, start: int, settings: ReadSettings) -> Iterator[Record | Reject]:
    texts = {fold(name) for name in settings.text_field}
    try:
        rows: list[dict[str, Any]] = batch.to_pylist(maps_as_pydicts="lossy")
        for field in batch.schema:
            # Impala and old Spark store strings as bytes.
            if fold(field.name) in texts and field.type in (pa.binary(), pa.large_binary()):
                for row in rows:
                    if row[field.name] is not None:
                        row[field.name] = row[field.name].decode(settings.encoding)
    except (ValueError, OverflowError) as error:
        if batch.num_rows > 1:
            for index in range(batch.num_rows):
                yield from _records(batch.slice(index, 1), start + index, settings)
        elif isinstance(error, UnicodeError):
            yield reject(start, undecodable(settings))
        else:
            yield reject(start, Cause.OUT_OF_RANGE.reason())
        return
    for position, row in enumerate(rows, start):
        yield Record(position, row, "")
