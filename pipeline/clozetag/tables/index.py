"""Eight bytes for each document of a part, to learn whether it may hold a document without opening it.

A part's index is named after its edition, and is made from the `documents` table wherever it is missing.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from clozetag.tables import layout
from clozetag.tables.database import HASH, Database
from clozetag.tables.folder import Folder
from clozetag.tables.metadata import Part
from clozetag.tables.schemas import DOCUMENTS, write_parquet

if TYPE_CHECKING:
    from clozetag.tables.writer import Writer

# A text file and a row with no id are known by their text alone.
ID = "if(doc_id = source OR starts_with(doc_id, text_hash), 0::UBIGINT, md5_number_lower(doc_id)) AS id"
# The text's bits come first, so that a search can leave out the id's.
ID_BITS = 24
DIGEST = f"(hash >> {ID_BITS}) * {2**ID_BITS}::UBIGINT + id % {2**ID_BITS}::UBIGINT AS digest"
PROBE_BATCH_ROWS = 4_000_000
_SCHEMA = pa.schema({"digest": pa.uint64()})


def write_index(writer: "Writer", part: Part, db: Database) -> None:
    with writer.replacing(layout.index_file(part.number, str(part.edition))) as file:
        write_parquet(file, _SCHEMA, _from_table(writer, part, db))


def parts_holding(
    folder: Folder, parts: Iterable[Part], db: Database, probes: str, *, any_id: bool
) -> list[Part]:
    """Those that may hold one of `probes`, a query with the columns `hash` and `id`."""
    unchecked, found = [part for part in parts if part.rows.get("documents")], []
    if not unchecked:
        return []
    shift, indexes = np.uint64(ID_BITS if any_id else 0), folder.index_files()

    def holds(part: Part, wanted: np.ndarray) -> bool:
        name = layout.index_file(part.number, str(part.edition))
        for chunk in folder.read(name) if name in indexes else _from_table(folder, part, db):
            digests = np.sort(chunk["digest"].to_numpy() >> shift)
            places = np.minimum(np.searchsorted(wanted, digests), len(wanted) - 1)
            if (wanted[places] == digests).any():
                return True
        return False

    db.sql(f"CREATE OR REPLACE TABLE probes AS SELECT {DIGEST} FROM ({probes})")
    for block in db.read("FROM probes", PROBE_BATCH_ROWS):
        wanted = np.sort(block["digest"].to_numpy() >> shift)
        hits = [holds(part, wanted) for part in unchecked]
        found += [part for part, hit in zip(unchecked, hits, strict=True) if hit]
        unchecked = [part for part, hit in zip(unchecked, hits, strict=True) if not hit]
    return found


def _from_table(folder: Folder, part: Part, db: Database) -> Iterator[pa.Table]:
    for chunk in folder.chunks(part, "documents", ["source", "doc_id", "text_hash"]):
        db.load("indexed", DOCUMENTS, [chunk], f"{HASH}, {ID}")
        yield from db.read(f"SELECT {DIGEST} FROM indexed", len(chunk) + 1)
