"""SQL over a whole output folder, on a disk or S3, in bounded memory."""

import contextlib
import glob
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb

from clozetag.errors import ClozetagError
from clozetag.services.process import usable_cpus
from clozetag.services.scratch import scratch_folder
from clozetag.tables.database import Database, open_database
from clozetag.tables.folder import Folder
from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.schemas import SCHEMAS
from clozetag.tables.store import is_full

MEMORY_MB, THREADS = 1000, 4
SENTENCE_KEY = "hash(source, doc_id, sentence_start)"
"""The same for the mentions of one sentence, and as good as random otherwise."""


class Tables:
    """Views of the four tables, and `mentions`: events and entities, with the column `section`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def rows(self, query: str, parameters: Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
        return self._db.sql(query, parameters).fetchall()


@contextlib.contextmanager
def open_tables(folder: Folder) -> Iterator[Tables]:
    """It takes no lease, and sees what any reader of the folder sees."""
    store, files = folder.store, sorted(folder.table_files())
    with scratch_folder() as scratch, open_database(scratch, MEMORY_MB) as db:
        connection = db.connection
        connection.execute(f"SET threads = {min(THREADS, usable_cpus())}")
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
            yield Tables(db)
        except duckdb.Error as error:
            if is_full(error):  # `FileStore.explaining_errors` has the remedy.
                raise
            raise ClozetagError(
                f"Cannot read the tables of {store.name}: {str(error).splitlines()[0]}. If a run was "
                "publishing just then, try again; else `clozetag verify` finds the damage."
            ) from None
