"""`clozetag verify`: checks the tables as a reader finds them, one part at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel

from clozetag.errors import ClozetagError
from clozetag.services.scratch import scratch_folder
from clozetag.tables import layout
from clozetag.tables.database import HASH, KEY, Database, open_database
from clozetag.tables.folder import Folder
from clozetag.tables.lease import current_holder
from clozetag.tables.metadata import Part
from clozetag.tables.offsets import compare_with_sources
from clozetag.tables.schemas import DOCUMENTS, MENTIONS, SCHEMAS, VERSION_KEY
from clozetag.tables.status import unfinished_work
from clozetag.tables.store import FileStore

_VERSION = f"{KEY}, {HASH}, md5_number_lower(model_id) AS model"
_MENTION = f"""{_VERSION}, md5_number_lower(type) AS type, start_char, end_char, md5_number(text) AS text,
    coalesce(score BETWEEN 0 AND 1 AND length(text) = end_char - start_char
        AND (sentence = '' OR substr(sentence, start_char - sentence_start + 1, length(text)) = text), false)
    AS sound"""
_MENTION_CHECKS = {
    "rows of no document": "FROM {table} ANTI JOIN documents USING (key, hash, model)",
    "rows stored twice": "SELECT 1 FROM {table} GROUP BY key, type, start_char, end_char HAVING count() > 1",
    "rows whose score, offsets, text and sentence disagree": "FROM {table} WHERE NOT sound",
}


class VerifyResult(BaseModel):
    output: str
    documents: int = 0
    mentions_compared: int = 0
    """With the text of their source."""
    documents_not_compared: int = 0
    """Their source has changed since they were tagged, or cannot be read from here."""
    shared_ids: int = 0
    """Ids that more than one source holds. That is no fault: a document's key includes its source."""
    problems: list[str] = []
    notes: list[str] = []


def verify(output: str, *, sources: bool = True) -> VerifyResult:
    store = FileStore(output)
    result = VerifyResult(output=store.name)
    with store.explaining_errors(), scratch_folder() as scratch, open_database(scratch) as db:
        folder = Folder.existing(store)
        parts = [part for part in folder.parts.values() if part.edition]
        present = folder.table_files()
        expected = {layout.table_file(table, part.number) for part in parts for table in layout.TABLES}
        result.problems += [f"{name}: not one of this folder's files" for name in sorted(present - expected)]
        assigned = Counter(name for name, _ in folder.entries())
        result.problems += [f"{name}: in {count} parts" for name, count in assigned.items() if count > 1]

        db.sql("CREATE TABLE ids (id UHUGEINT)")
        for part in parts:
            if folder.unpublished(part):
                result.problems.append(f"{layout.part_name(part.number)}: half published; run annotate again")
            elif problems := [
                problem for t in layout.TABLES if (problem := _file_problem(folder, part, t, present))
            ]:
                result.problems += problems
            else:
                _verify_rows(folder, part, db, result, sources)
        result.shared_ids = db.count("SELECT id FROM ids GROUP BY id HAVING count(*) > 1")
        result.notes += unfinished_work(folder)
        if holder := current_holder(store):
            result.notes.append(f"{holder} is writing, which can look like a problem")
    return result


def _file_problem(folder: Folder, part: Part, table: str, present: set[str]) -> str | None:
    name = layout.table_file(table, part.number)
    if name not in present:
        return f"{name}: missing"
    with folder.store.open(name) as file:
        try:
            schema = pq.read_schema(file)
        except (pa.ArrowInvalid, OSError):
            return f"{name}: not a whole Parquet file"
    if not schema.equals(SCHEMAS[table]) or VERSION_KEY not in (schema.metadata or {}):
        return f"{name}: not the schema of {table}"
    try:
        rows = sum(map(len, folder.read(name)))
    except ClozetagError:
        return f"{name}: damaged"
    return (
        None if rows == part.rows[table] else f"{name}: {rows:,} rows, but {part.rows[table]:,} were written"
    )


def _verify_rows(folder: Folder, part: Part, db: Database, result: VerifyResult, sources: bool) -> None:
    def count(table: str, what: str, query: str) -> None:
        if found := db.count(query.format(table=table)):
            result.problems.append(f"{layout.table_file(table, part.number)}: {what}: {found:,}")

    names = sorted(part.sources)
    db.load(
        "documents",
        DOCUMENTS.append(pa.field("source_number", pa.int32())),
        _with_source_numbers(folder.chunks(part, "documents"), names),
        f"{_VERSION}, md5_number(doc_id) AS id, source_number, position, in_source",
    )
    db.sql("INSERT INTO ids SELECT id FROM documents GROUP BY key, id")
    result.documents += part.rows["documents"]
    count("documents", "keys stored twice", "SELECT key FROM documents GROUP BY key HAVING count(*) > 1")
    count("documents", "rows of an unknown source", "FROM documents WHERE source_number IS NULL")
    for table in layout.MENTION_TABLES:
        db.load(table, MENTIONS, folder.chunks(part, table), _MENTION)
        for what, query in _MENTION_CHECKS.items():
            count(table, what, query)
    if sources:
        comparison = compare_with_sources(folder, part, names, db)
        result.mentions_compared += comparison.mentions
        result.documents_not_compared += comparison.not_compared
        for name, differing in comparison.differing.items():
            ids = comparison.differing_ids[name]
            shown = ", ".join(map(repr, ids)) + (", …" if differing > len(ids) else "")
            result.problems.append(
                f"{name}: documents whose text has changed or gone since it was tagged: {differing:,} "
                f"({shown}); run annotate, with --reread if it sees no change"
            )
        result.problems += [
            f"{name}: mentions whose offsets do not give their text: {wrong:,}"
            for name, wrong in comparison.wrong.items()
        ]


def _with_source_numbers(chunks: Iterator[pa.Table], names: Sequence[str]) -> Iterator[pa.Table]:
    known = pa.array(names, pa.string())
    return (chunk.append_column("source_number", pc.index_in(chunk["source"], known)) for chunk in chunks)
