"""Joins in bounded memory: DuckDB decides which rows go where, and Arrow carries them.

`load` gives DuckDB digests, numbers and the keys of moved documents only. So a row's width never strains its
memory limit, and what it spills to the scratch folder holds no text.
"""

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MEMORY_MB, MAX_MEMORY_MB = 128, 32_768
KEY = "md5_number(source || chr(0) || doc_id) AS key"
HASH = "md5_number_lower(text_hash) AS hash"

T = TypeVar("T")


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, megabytes: int) -> None:
        self.connection = connection
        self._megabytes = megabytes

    def sql(
        self, statement: str, parameters: Mapping[str, object] | None = None
    ) -> duckdb.DuckDBPyConnection:
        """One statement, as it may be run again."""
        return self._retry_with_more_memory(lambda: self.connection.execute(statement, parameters))

    def load(self, name: str, schema: pa.Schema, chunks: Iterable[pa.Table], select: str) -> None:
        """Make a table of `select` from each row, and `n`, the row's place in `chunks`."""
        statement, start = f"CREATE OR REPLACE TABLE {name} AS", 0
        rest = iter(chunks)
        for chunk in itertools.chain([next(rest, None) or schema.empty_table()], rest):
            numbered = chunk.append_column("n", pa.array(np.arange(start, start + len(chunk))))
            self.connection.register("chunk", numbered)
            self.sql(f"{statement} SELECT n, {select} FROM chunk")
            statement, start = f"INSERT INTO {name}", start + len(chunk)
        self.connection.unregister("chunk")

    def count(self, query: str) -> int:
        return int(self.sql(f"SELECT count(*) FROM ({query})").fetchall()[0][0])

    def read(self, query: str, rows: int) -> Iterator[pa.Table]:
        """The answer, in pieces of that many rows. Other statements may run meanwhile."""
        with self.connection.cursor() as cursor:
            yield from map(
                pa.table, self._retry_with_more_memory(lambda: cursor.sql(query).to_arrow_reader(rows))
            )

    def pick(self, chunks: Iterable[pa.Table], query: str) -> Iterator[pa.Table]:
        """The rows of `chunks` whose `n` the query returns, with its other columns added or replaced."""
        self.sql(f"CREATE OR REPLACE TABLE picked AS {query}")  # A join and a sort at once need more memory.
        with self.connection.cursor() as cursor:
            answer = self._retry_with_more_memory(
                lambda: cursor.sql("FROM picked ORDER BY n").to_arrow_reader(64 * 1024)
            )
            batches, held, start = iter(answer), answer.schema.empty_table(), 0
            for chunk in chunks:
                end = start + len(chunk)
                while (not held or held["n"][-1].as_py() < end) and (batch := next(batches, None)):
                    held = pa.concat_tables([held, pa.table(batch)])
                if not held:
                    return
                within = int(np.searchsorted(held["n"].to_numpy(), end))
                if within:
                    rows = chunk.take(pc.subtract(held["n"][:within], start))
                    added = {name: held[name][:within] for name in held.column_names if name != "n"}
                    yield pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | added)
                held, start = held.slice(within), end

    def _retry_with_more_memory(self, action: Callable[[], T]) -> T:
        """DuckDB spills, but the least memory that it needs to do so grows a little with its input."""
        while True:
            try:
                return action()
            except duckdb.OutOfMemoryException:
                if self._megabytes >= MAX_MEMORY_MB:
                    raise
                self._megabytes *= 2
                self.connection.execute(f"SET memory_limit = '{self._megabytes}MB'")


@contextlib.contextmanager
def open_database(scratch: Path, megabytes: int | None = None) -> Iterator[Database]:
    megabytes = megabytes or MEMORY_MB
    options: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{megabytes}MB",
        "temp_directory": str(scratch / "keys"),
        "threads": 1,  # The other cores are the actors'.
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(config=options) as connection:
        connection.execute("SET enable_progress_bar = false")
        yield Database(connection, megabytes)


def among(column: pa.ChunkedArray, values: Collection[str]) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(list(values), pa.string()))
