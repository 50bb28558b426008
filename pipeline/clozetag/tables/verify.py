"""`clozetag verify`: checks the tables as a reader finds them, one part at a time."""

import hashlib
import itertools
import tempfile
from collections import Counter, deque
from collections.abc import Sequence
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel

from clozetag.errors import ClozetagError
from clozetag.services.scratch import scratch_folder
from clozetag.tables import layout
from clozetag.tables.database import HASH, KEY, Database, among, open_database
from clozetag.tables.folder import Folder
from clozetag.tables.lease import current_holder
from clozetag.tables.metadata import Part
from clozetag.tables.schemas import DOCUMENTS, MENTIONS, SCHEMAS, VERSION_KEY
from clozetag.tables.source_check import SourceChecker
from clozetag.tables.status import unfinished_work
from clozetag.tables.store import FileStore

_VERSION = f"{KEY}, {HASH}, md5_number_lower(model_id) AS model"
_MENTION = f"""{_VERSION}, md5_number_lower(type) AS type, start_char, end_char, md5_number(text) AS text,
    coalesce(score BETWEEN 0 AND 1 AND length(text) = end_char - start_char
        AND (sentence = '' OR substr(sentence, start_char - sentence_start + 1, length(text)) = text), false)
    AS valid"""
_MENTION_CHECKS = {
    "rows of no document": "FROM {table} ANTI JOIN documents USING (key, hash, model)",
    "rows stored twice": "SELECT 1 FROM {table} GROUP BY key, type, start_char, end_char HAVING count() > 1",
    "rows whose score, offsets, text and sentence disagree": "FROM {table} WHERE NOT valid",
}


SHOWN_IDS = 20
_MENTIONS_IN_ORDER = """
SELECT source_number, position, hash, start_char, end_char, text
FROM documents LEFT JOIN (FROM events UNION ALL FROM entities) USING (key, hash)
WHERE in_source AND source_number IS NOT NULL
ORDER BY source_number, position, hash
"""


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
        expected = {name for part in parts for name in part.table_files()}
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
        rows, written = sum(map(len, folder.read(name))), part.rows[table]
    except ClozetagError:
        return f"{name}: damaged"
    return None if rows == written else f"{name}: {rows:,} rows, but {written:,} were written"


def _verify_rows(folder: Folder, part: Part, db: Database, result: VerifyResult, sources: bool) -> None:
    def count(table: str, what: str, query: str) -> None:
        if found := db.count(query.format(table=table)):
            result.problems.append(f"{layout.table_file(table, part.number)}: {what}: {found:,}")

    names = sorted(part.sources)
    known, documents = pa.array(names, pa.string()), folder.chunks(part, "documents")
    numbered = (rows.append_column("source_number", pc.index_in(rows["source"], known)) for rows in documents)
    columns = f"{_VERSION}, md5_number(doc_id) AS id, source_number, position, in_source"
    db.load("documents", DOCUMENTS.append(pa.field("source_number", pa.int32())), numbered, columns)
    db.sql("INSERT INTO ids SELECT id FROM documents GROUP BY key, id")
    result.documents += part.rows["documents"]
    count("documents", "keys stored twice", "SELECT key FROM documents GROUP BY key HAVING count(*) > 1")
    count("documents", "rows of an unknown source", "FROM documents WHERE source_number IS NULL")
    for table in layout.MENTION_TABLES:
        db.load(table, MENTIONS, folder.chunks(part, table), _MENTION)
        for what, query in _MENTION_CHECKS.items():
            count(table, what, query)
    if sources:
        _compare_with_sources(folder, part, names, db, result)


def _compare_with_sources(
    folder: Folder, part: Part, names: Sequence[str], db: Database, result: VerifyResult
) -> None:
    """Check texts and offsets. `db` holds the part's tables, and `source_number` indexes `names`."""
    cursor, wrong, changed = db.sql(_MENTIONS_IN_ORDER), Counter[str](), Counter[str]()
    stored = itertools.chain.from_iterable(iter(lambda: cursor.fetchmany(10_000), []))
    with tempfile.TemporaryFile() as file:
        checker = SourceChecker(folder, file)
        for number, of_source in itertools.groupby(stored, itemgetter(0)):
            rows = checker.rows(names[number], part.sources[names[number]])
            row = next(rows, None)
            for (position, text_hash), mentions in itertools.groupby(of_source, itemgetter(1, 2)):
                while row and row.position < position:
                    row = next(rows, None)
                if row is None or _md5_number(row.text_hash) >> 64 != text_hash:
                    result.documents_not_compared += 1
                    continue
                for *_, start, end, text in mentions:
                    result.mentions_compared += text is not None
                    if text is not None and _md5_number(row.text[start:end]) != text:
                        wrong[names[number]] += 1
            deque(rows, maxlen=0)
        missing = f"SELECT n FROM ({checker.missing(db, 'documents')}) WHERE in_source"
    shown: dict[str, list[str]] = {}
    for chunk in db.pick(folder.chunks(part, "documents", ["source", "doc_id"]), missing):
        for document in chunk.filter(among(chunk["source"], checker.complete)).to_pylist():
            changed[name := document["source"]] += 1
            if changed[name] <= SHOWN_IDS + 1:
                shown.setdefault(name, []).append(
                    repr(document["doc_id"]) if changed[name] <= SHOWN_IDS else "…"
                )
    for name, count in changed.items():
        result.problems.append(
            f"{name}: documents whose text has changed or gone since it was tagged: {count:,} "
            f"({', '.join(shown[name])}); run annotate, with --reread if it sees no change"
        )
    for name, count in wrong.items():
        result.problems.append(f"{name}: mentions whose offsets do not give their text: {count:,}")


def _md5_number(text: str) -> int:
    """As DuckDB's. Its `md5_number_lower` is the high 64 bits of this."""
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest(), "little")
