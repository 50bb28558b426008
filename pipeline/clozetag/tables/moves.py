"""Re-keying the rows of moved documents, in two steps so that a crash between them loses nothing.

`plan_moves` copies the rows into the new part's update, which is then published. `finish_moves` deletes
the old rows of every document that the published tables hold under a new key.
"""

import dataclasses
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from clozetag.tables.database import KEY, Database, open_database
from clozetag.tables.folder import Folder
from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.merge import PartUpdate, merge_part
from clozetag.tables.metadata import Part
from clozetag.tables.move_detection import MoveDetector
from clozetag.tables.schemas import DOCUMENTS, MENTIONS
from clozetag.tables.spill import SpillBuffer
from clozetag.tables.writer import Writer

_KEY_COLUMNS = ["source", "doc_id"]
# Both halves of a move within one part are published at once.
_WITHIN_PART = """
SELECT n FROM moved WHERE part = {part} AND is_read
    AND n IN (SELECT old_n FROM origins WHERE part = {part} AND old_part = {part})
"""
_ANYWHERE = "SELECT n FROM moved WHERE part = {part}"
_NEW_KEYS = """
SELECT old.n, arrivals.part, arrivals.source, arrivals.doc_id FROM origins
JOIN arrivals ON (arrivals.part = origins.part AND arrivals.place = origins.n AND old_part = {part})
JOIN old ON (old.key = old_key)
"""


def plan_moves(
    folder: Folder,
    updates: dict[int, PartUpdate],
    named: Collection[str],
    scratch: Path,
    file: IO[bytes],
    dry_run: bool,
) -> int:
    """Sets the updates' `moved_in` and `moved_out`, and returns how many documents have moved.

    For a dry run it also adds what `finish_moves` would do, with new updates for any other parts.
    """
    with open_database(scratch) as db:
        detector = MoveDetector(folder, db, named)
        if not (moved := detector.find(updates)):
            return 0
        _copy_rows(folder, db, updates, file)
        for part in _parts(folder, db, "SELECT part FROM moved"):
            if dry_run or part.number in updates:
                query = _ANYWHERE if dry_run else _WITHIN_PART
                update = updates.setdefault(part.number, PartUpdate())
                update.moved_out = _moved_keys(folder, part, db, query, file)
    return moved


def finish_moves(writer: Writer, numbers: Iterable[int], named: Collection[str]) -> int:
    """Every unfinished move starts or ends in one of the parts `numbers`. Returns the number of moves."""
    with tempfile.TemporaryFile() as file:
        with open_database(writer.scratch) as db:
            detector = MoveDetector(writer, db, named)
            if not (moved := detector.find({number: PartUpdate() for number in numbers})):
                return 0
            parts = _parts(writer, db, "SELECT part FROM moved")
            leaving = [(part, _moved_keys(writer, part, db, _ANYWHERE, file)) for part in parts]
        for part, moved_out in leaving:
            gone = {name: part.sources[name].as_gone() for name in detector.gone & set(part.sources)}
            changed = {
                name: dataclasses.replace(part.sources[name], version=None)
                for name in detector.changed & set(part.sources)
            }
            merge_part(writer, part.with_sources(changed), PartUpdate(gone, moved_out=moved_out))
    return moved


def _parts(folder: Folder, db: Database, query: str) -> list[Part]:
    return [folder.parts[number] for (number,) in db.rows(f"SELECT DISTINCT * FROM ({query}) ORDER BY 1")]


def _moved_keys(folder: Folder, part: Part, db: Database, query: str, file: IO[bytes]) -> SpillBuffer:
    keys = folder.chunks(part, "documents", _KEY_COLUMNS)
    return SpillBuffer(file, db.pick(keys, query.format(part=part.number)))


def _copy_rows(folder: Folder, db: Database, updates: dict[int, PartUpdate], file: IO[bytes]) -> None:
    """Each old part is read once, however many parts its documents went to."""

    def arrivals() -> Iterator[pa.Table]:
        for number, update in updates.items():
            query = f"SELECT n, n AS place, part FROM origins WHERE part = {number}"
            yield from db.pick((chunk.select(_KEY_COLUMNS) for chunk in update.documents), query)

    schema = DOCUMENTS.append(pa.field("place", pa.int64())).append(pa.field("part", pa.int32()))
    db.load("arrivals", schema, SpillBuffer(file, arrivals()), "place, part, source, doc_id")
    for part in _parts(folder, db, "SELECT old_part FROM origins"):
        for table in ("documents", *MENTION_TABLES):
            db.load("old", MENTIONS, folder.chunks(part, table, _KEY_COLUMNS), KEY)
            old = (rows.append_column("old_source", rows["source"]) for rows in folder.chunks(part, table))
            for chunk in db.pick(old, _NEW_KEYS.format(part=part.number)):
                for number in pc.unique(chunk["part"]).to_pylist():
                    rows = chunk.filter(pc.equal(chunk["part"], number))
                    _receive(updates[number], part, table, rows, file)


def _receive(update: PartUpdate, old: Part, table: str, rows: pa.Table, file: IO[bytes]) -> None:
    update.moved_in.setdefault(table, SpillBuffer(file)).append(rows.drop_columns(["part", "old_source"]))
    update.moved_in_lacks_text |= old.lacks_text
    if table == "documents":  # A pending retag moves with them, and so may a malformed row.
        pairs = rows.group_by(["old_source", "source"], use_threads=False).aggregate([("run_id", "min")])
        for pair in pairs.to_pylist():
            before, entry = old.sources[pair["old_source"]], update.entries[pair["source"]]
            if pair["run_id_min"] < before.retag:
                entry.retag = max(entry.retag, before.retag)
            # A text file has no second document to lose, and its name may have to be forgotten.
            origins = {pair["old_source"]} if before.documents + before.departed > 1 else set()
            origins = origins.union(before.moved_from).difference(entry.moved_from, [pair["source"]])
            if entry.malformed:
                entry.moved_from += tuple(sorted(origins))
