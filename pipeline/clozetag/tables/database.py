"""DuckDB in bounded memory: joins that decide which rows go where, and SQL views of a whole folder.

For joins, DuckDB gets only digests, numbers and the keys of moved documents, and the rows stay in Arrow. So
a row's width never counts against the memory limit, and what is spilled to disk holds no text.
"""

import contextlib
import glob
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clozetag.errors import ClozetagError
from clozetag.services.process import usable_cpus
from clozetag.services.scratch import scratch_folder
from clozetag.tables.folder import Folder
from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.schemas import SCHEMAS
from clozetag.tables.store import is_full

MEMORY_MB, MAX_MEMORY_MB = 128, 32_768
QUERY_MEMORY_MB, QUERY_THREADS = 1000, 4
SENTENCE_KEY = "hash(source, doc_id, sentence_start)"  # Also serves as a pseudo-random order.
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
        """A single statement, as it is retried if memory runs out."""
        return self._retry_with_more_memory(lambda: self.connection.execute(statement, parameters))

    def load(self, name: str, schema: pa.Schema, chunks: Iterable[pa.Table], select: str) -> None:
        """Make a table of `select` from each row, and `n`, the row's index in `chunks`."""
        statement, start = f"CREATE OR REPLACE TABLE {name} AS", 0
        rest = iter(chunks)
        for chunk in itertools.chain([next(rest, None) or schema.empty_table()], rest):
            numbered = chunk.append_column("n", pa.array(np.arange(start, start + len(chunk))))
            self.connection.register("chunk", numbered)
            self.sql(f"{statement} SELECT n, {select} FROM chunk")
            statement, start = f"INSERT INTO {name}", start + len(chunk)
        self.connection.unregister("chunk")

    def rows(self, query: str, parameters: Mapping[str, object] | None = None) -> list[tuple[Any, ...]]:
        return self.sql(query, parameters).fetchall()

    def count(self, query: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM ({query})")[0][0])

    def read(self, query: str, rows: int) -> Iterator[pa.Table]:
        """The result, in chunks of that many rows. Other statements may run meanwhile."""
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
        """DuckDB spills, but the minimum memory that it needs for that grows slowly with its input."""
        while True:
            try:
                return action()
            except duckdb.OutOfMemoryException:
                if self._megabytes >= MAX_MEMORY_MB:
                    raise
                self._megabytes *= 2
                self.connection.execute(f"SET memory_limit = '{self._megabytes}MB'")


@contextlib.contextmanager
def open_database(scratch: Path, megabytes: int = MEMORY_MB) -> Iterator[Database]:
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


@contextlib.contextmanager
def open_tables(folder: Folder) -> Iterator[Database]:
    """Views of the four tables, and `mentions`: events and entities, with a `section` column. No lease."""
    store, files = folder.store, sorted(folder.table_files())
    with scratch_folder() as scratch, open_database(scratch, QUERY_MEMORY_MB) as db:
        connection = db.connection
        connection.execute(f"SET threads = {min(QUERY_THREADS, usable_cpus())}")
        connection.execute("SET enable_external_file_cache = false")
        connection.execute("SET autoload_known_extensions = false")
        if store.remote:  # DuckDB's own client is an extension that it would have to download.
            connection.register_filesystem(store.remote)
        try:
            for table, schema in SCHEMAS.items():
                if names := [glob.escape(store.url(name)) for name in files if name.startswith(f"{table}/")]:
                    connection.read_parquet(names, hive_partitioning=False).create_view(table)
                else:
                    connection.register(table, schema.empty_table())
            sections = (f"SELECT '{table}' AS section, * FROM {table}" for table in MENTION_TABLES)
            connection.execute(f"CREATE VIEW mentions AS {' UNION ALL '.join(sections)}")
            yield db
        except duckdb.Error as error:
            if is_full(error):  # `FileStore.explaining_errors` has the remedy.
                raise
            raise ClozetagError(
                f"Cannot read the tables of {store.name}: {str(error).splitlines()[0]}. If a run was "
                "publishing just then, try again; else `clozetag verify` finds the damage."
            ) from None
