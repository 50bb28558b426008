"""Giving a moved document's rows to its new source, in two steps between which a kill loses nothing.

`plan_moves` copies the rows into the new source's reading, which is then published. `finish_moves` removes
the old rows of every document that the published tables hold elsewhere, however it came there.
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
from clozetag.tables.merge import merge_part
from clozetag.tables.metadata import Part
from clozetag.tables.move_detection import MoveDetector
from clozetag.tables.reading import PartUpdate
from clozetag.tables.schemas import DOCUMENTS, MENTIONS
from clozetag.tables.spill import SpillBuffer
from clozetag.tables.writer import Writer

_KEY_COLUMNS = ["source", "doc_id"]
_NEW_KEYS = "arrivals.part, arrivals.source, arrivals.doc_id"
# Both halves of a move within one part are published at once.
_WITHIN_PART = """
SELECT n FROM moved WHERE part = {part} AND is_read
    AND n IN (SELECT old_n FROM origins WHERE part = {part} AND old_part = {part})
"""
_ANYWHERE = "SELECT n FROM moved WHERE part = {part}"


def plan_moves(
    folder: Folder,
    updates: dict[int, PartUpdate],
    named: Collection[str],
    scratch: Path,
    file: IO[bytes],
    *,
    dry_run: bool = False,
) -> int:
    """Sets the readings' `moved_in` and `moved_out`, and returns how many documents have moved.

    For a dry run it also adds what `finish_moves` would do, with new readings for any other parts.
    """
    with open_database(scratch) as db:
        detector = MoveDetector(folder, db, named)
        if not (moved := detector.find(updates)):
            return 0
        _copy_rows(folder, db, updates, file)
        for part in _parts(folder, db, "SELECT part FROM moved"):
            if dry_run or part.number in updates:
                query = _ANYWHERE if dry_run else _WITHIN_PART
                updates.setdefault(part.number, PartUpdate()).moved_out = _keys_of(
                    folder, part, db, query, file
                )
    return moved


def finish_moves(writer: Writer, numbers: Iterable[int], named: Collection[str]) -> int:
    """Every move that is not finished has an end in one of the parts `numbers`. Returns their number."""
    with tempfile.TemporaryFile() as file:
        with open_database(writer.scratch) as db:
            detector = MoveDetector(writer, db, named)
            if not (moved := detector.find({number: PartUpdate() for number in numbers})):
                return 0
            parts = _parts(writer, db, "SELECT part FROM moved")
            leaving = [(part, _keys_of(writer, part, db, _ANYWHERE, file)) for part in parts]
        for part, moved_out in leaving:
            gone = {name: part.sources[name].as_gone() for name in detector.gone & set(part.sources)}
            changed = {
                name: dataclasses.replace(part.sources[name], version=None)
                for name in detector.changed & set(part.sources)
            }
            updated = part.model_copy(update={"sources": part.sources | changed})
            merge_part(writer, updated, PartUpdate(gone, moved_out=moved_out))
    return moved


def _parts(folder: Folder, db: Database, query: str) -> list[Part]:
    numbers = db.sql(f"SELECT DISTINCT * FROM ({query}) ORDER BY 1").fetchall()
    return [folder.parts[number] for (number,) in numbers]


def _keys_of(folder: Folder, part: Part, db: Database, query: str, file: IO[bytes]) -> SpillBuffer:
    return SpillBuffer(
        file, db.pick(folder.chunks(part, "documents", _KEY_COLUMNS), query.format(part=part.number))
    )


def _copy_rows(folder: Folder, db: Database, updates: dict[int, PartUpdate], file: IO[bytes]) -> None:
    """Each old part is read once, however many parts its documents went to."""

    def arrivals() -> Iterator[pa.Table]:
        for number, update in updates.items():
            query = f"SELECT n, n AS place, part FROM origins WHERE part = {number}"
            yield from db.pick((chunk.select(_KEY_COLUMNS) for chunk in update.documents), query)

    schema = DOCUMENTS.append(pa.field("place", pa.int64())).append(pa.field("part", pa.int32()))
    db.load("arrivals", schema, SpillBuffer(file, arrivals()), "place, part, source, doc_id")
    for part in _parts(folder, db, "SELECT old_part FROM origins"):
        moves = f"""origins JOIN arrivals ON (arrivals.part = origins.part AND arrivals.place = origins.n
            AND old_part = {part.number})"""
        for table in ("documents", *MENTION_TABLES):
            db.load("old", MENTIONS, folder.chunks(part, table, _KEY_COLUMNS), KEY)
            query = f"SELECT old.n, {_NEW_KEYS} FROM {moves} JOIN old ON (old.key = old_key)"
            chunks = (
                chunk.append_column("old_source", chunk["source"]) for chunk in folder.chunks(part, table)
            )
            for chunk in db.pick(chunks, query):
                for number in pc.unique(chunk["part"]).to_pylist():
                    _receive(
                        updates[number], part, table, chunk.filter(pc.equal(chunk["part"], number)), file
                    )


def _receive(update: PartUpdate, old: Part, table: str, rows: pa.Table, file: IO[bytes]) -> None:
    update.moved_in.setdefault(table, SpillBuffer(file)).append(rows.drop_columns(["part", "old_source"]))
    update.moved_in_lacks_text |= old.lacks_text
    if table == "documents":  # A retag that they wait for follows them.
        for pair in (
            rows.group_by(["old_source", "source"], use_threads=False)
            .aggregate([("run_id", "min")])
            .to_pylist()
        ):
            before, entry = old.sources[pair["old_source"]], update.entries[pair["source"]]
            if pair["run_id_min"] < before.retag:
                entry.retag = max(entry.retag, before.retag)
