"""An index of eight bytes per document, to tell whether a part may hold a document without opening it.

It is named after the part's edition. Where it is missing, it is computed from the `documents` table.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from clozetag.tables import layout
from clozetag.tables.database import HASH, Database
from clozetag.tables.folder import Folder
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.metadata import Part
from clozetag.tables.schemas import DOCUMENTS, write_parquet
from clozetag.tables.writer import Writer

# A text file and a row with no id are known by their text alone.
ID = "if(doc_id = source OR starts_with(doc_id, text_hash), 0::UBIGINT, md5_number_lower(doc_id)) AS id"
# The text's bits come first, so that a search can leave out the id's.
ID_BITS = 24
DIGEST = f"(hash >> {ID_BITS}) * {2**ID_BITS}::UBIGINT + id % {2**ID_BITS}::UBIGINT AS digest"
PROBE_BATCH_ROWS = 4_000_000
_SCHEMA = pa.schema({"digest": pa.uint64()})


def write_index(writer: Writer, part: Part, db: Database) -> None:
    with writer.replacing(part.index_file) as file:
        write_parquet(file, _SCHEMA, _from_table(writer, part, db))


def parts_holding(
    folder: Folder, parts: Iterable[Part], db: Database, probes: str, *, any_id: bool
) -> list[Part]:
    """The parts that may hold one of `probes`, a query with the columns `hash` and `id`."""
    candidates, found = [part for part in parts if part.rows.get("documents")], dict[int, Part]()
    if not candidates:
        return []
    shift, indexes = np.uint64(ID_BITS if any_id else 0), set(folder.store.paths(layout.INDEX))

    def holds(part: Part, wanted: np.ndarray) -> bool:
        name = part.index_file
        for chunk in folder.read(name) if name in indexes else _from_table(folder, part, db):
            digests = np.sort(chunk["digest"].to_numpy() >> shift)
            positions = np.minimum(np.searchsorted(wanted, digests), len(wanted) - 1)
            if (wanted[positions] == digests).any():
                return True
        return False

    db.sql(f"CREATE OR REPLACE TABLE probes AS SELECT {DIGEST} FROM ({probes})")
    for block in db.read("FROM probes", PROBE_BATCH_ROWS):
        wanted = np.sort(block["digest"].to_numpy() >> shift)
        found |= {
            part.number: part for part in candidates if part.number not in found and holds(part, wanted)
        }
    return list(found.values())


def _from_table(folder: Folder, part: Part, db: Database) -> Iterator[pa.Table]:
    for chunk in folder.chunks(part, "documents", ID_COLUMNS):
        db.load("indexed", DOCUMENTS, [chunk], f"{HASH}, {ID}")
        yield from db.read(f"SELECT {DIGEST} FROM indexed", len(chunk) + 1)
