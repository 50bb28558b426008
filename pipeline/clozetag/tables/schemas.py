"""The tables' columns, and Parquet in pieces of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from clozetag.tables.layout import FORMAT_VERSION

VERSION_KEY = b"clozetag.format_version"
GROUP_ROWS = 64 * 1024
GROUP_BYTES = 16 * 2**20


def _declare(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(columns, metadata={VERSION_KEY: str(FORMAT_VERSION)})


_TEXT, _COUNT = pa.string(), pa.int64()
_DOCUMENT = {"doc_id": _TEXT, "source": _TEXT, "date": pa.date32(), "text_hash": _TEXT, "model_id": _TEXT}
_MENTION = {
    "type": _TEXT,
    "text": _TEXT,
    "start_char": _COUNT,
    "end_char": _COUNT,
    "score": pa.float64(),
    "sentence": _TEXT,
    "sentence_start": _COUNT,
}

DOCUMENTS = _declare(
    **_DOCUMENT,
    position=_COUNT,
    in_source=pa.bool_(),
    word_count=_COUNT,
    sentence_count=_COUNT,
    fields=pa.map_(_TEXT, _TEXT),
    run_id=_TEXT,
)
MENTIONS = _declare(**_DOCUMENT, **_MENTION)
REJECTS = _declare(source=_TEXT, position=_COUNT, doc_id=_TEXT, reason=_TEXT, excerpt=_TEXT)
SCHEMAS = {"documents": DOCUMENTS, "events": MENTIONS, "entities": MENTIONS, "rejects": REJECTS}

# A document as read. `former_id` is the id that its row had under the last settings, if it differed.
SCANNED = pa.schema(
    [DOCUMENTS.field(name) for name in ("source", "position", "doc_id", "text_hash", "date", "fields")]
    + [("chars", _COUNT), ("words", _COUNT), ("former_id", _TEXT)]
)

# Tagged but not yet published. `kind` is the table that a row is bound for, and says which columns it fills.
JOURNAL = _declare(
    kind=_TEXT,
    batch=_COUNT,
    source=_TEXT,
    doc_id=_TEXT,
    text_hash=_TEXT,
    word_count=_COUNT,
    sentence_count=_COUNT,
    **_MENTION,
    reason=_TEXT,
    excerpt=_TEXT,
)


def string_schema(*names: str) -> pa.Schema:
    return pa.schema(dict.fromkeys(names, pa.string()))


def table_of(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    """From tuples in the order of `schema`."""
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pa.table(dict(zip(schema.names, columns, strict=True)), schema=schema)


def iter_rows(chunks: Iterable[pa.Table]) -> Iterator[dict[str, Any]]:
    return (row for chunk in chunks for row in chunk.to_pylist())


def conform(table: pa.Table, schema: pa.Schema, **constants: Any) -> pa.Table:
    """The columns of `schema`: from `constants`, else from `table`, else null."""
    given = set(table.column_names) - set(constants)
    columns = [
        table[field.name].cast(field.type)
        if field.name in given
        else pa.repeat(pa.scalar(constants.get(field.name), field.type), len(table))
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def write_parquet(file: IO[bytes], schema: pa.Schema, chunks: Iterable[pa.Table]) -> int:
    """Returns the number of rows."""
    total = 0
    with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
        for group in regroup(chunks):
            writer.write_table(group, row_group_size=2 * GROUP_ROWS)
            total += len(group)
    return total


def read_parquet(file: IO[bytes], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    parquet = pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True)
    for group in range(parquet.num_row_groups):
        yield parquet.read_row_group(group, columns, use_threads=False)


def regroup(chunks: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows, with small chunks joined and none empty."""
    buffered, rows, size = [], 0, 0
    for chunk in chunks:
        buffered.append(chunk)
        rows, size = rows + len(chunk), size + chunk.nbytes
        if rows >= GROUP_ROWS or size >= GROUP_BYTES:
            yield pa.concat_tables(buffered)
            buffered, rows, size = [], 0, 0
    if rows:
        yield pa.concat_tables(buffered)
