"""Rewriting a part by merging its stored rows, the latest scan of its sources, and its journal."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from clozetag.tables import layout
from clozetag.tables.database import HASH, KEY, Database, among, open_database
from clozetag.tables.folder import Folder
from clozetag.tables.index import write_index
from clozetag.tables.journal import load_tagged, read_journal
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.metadata import Part, SourceEntry
from clozetag.tables.row_counts import RowCounter
from clozetag.tables.schemas import (
    DOCUMENTS,
    JOURNAL,
    MENTIONS,
    REJECTS,
    SCANNED,
    SCHEMAS,
    conform,
    write_parquet,
)
from clozetag.tables.spill import SpillBuffer
from clozetag.tables.writer import Writer

RowEdit = Callable[[str, pa.Table], pa.Table]
"""Maps stored rows of "documents" or "rejects" to those to keep. Mentions follow their document."""

# A document of the sources just read takes its tags from the journal (`batch`), else keeps those stored
# for the same text. With neither, or if tagging failed, it is not current.
_CURRENT = """
CREATE TABLE current AS
SELECT found.n, found.key, found.hash, found.date, found.place, found.former, tagged.batch,
    coalesce(tagged.word_count, stored.word_count) AS word_count,
    coalesce(tagged.sentence_count, stored.sentence_count) AS sentence_count,
    if(tagged.batch IS NULL, stored.model_id, $model_id) AS model_id,
    if(tagged.batch IS NULL, stored.run_id, $run_id) AS run_id
FROM found
LEFT JOIN tagged ON (tagged.key = found.key AND tagged.hash = found.hash)
LEFT JOIN stored ON (stored.key = found.key AND stored.hash = found.hash)
WHERE coalesce(NOT tagged.failed, stored.key IS NOT NULL) OR $simulated
"""
# Any other stored document stays, unless its rows are now under another key. A complete read shows it to
# have left its source, unless a rejected row there has its id.
_REMAINING = """
CREATE TABLE remaining AS
SELECT n, key, hash, date, rejected.key IS NOT NULL OR (in_source AND NOT fully_read) AS in_source FROM stored
LEFT JOIN (SELECT DISTINCT key FROM rejected ANTI JOIN found USING (key)) AS rejected USING (key)
ANTI JOIN current USING (key)
ANTI JOIN moved_out USING (key)
ANTI JOIN current AS renamed ON (renamed.former = stored.key)
ANTI JOIN current AS same_row
    ON (same_row.place = if(reinterpreted AND in_source AND rejected.key IS NULL, stored.place, NULL))
"""
_STORED_MENTIONS = """
SELECT mentions.n, kept.date FROM mentions
JOIN (SELECT key, hash, date FROM remaining UNION ALL SELECT key, hash, date FROM current WHERE batch IS NULL)
AS kept USING (key, hash)
"""
_NEW_MENTIONS = "SELECT mentions.n, date, model_id FROM mentions JOIN current USING (key, hash, batch)"
_FAILURES = """
SELECT failures.n, found.position FROM failures JOIN found USING (key, hash)
SEMI JOIN tagged USING (key, hash, batch)
"""
_PLACE = "md5_number(source || chr(0) || position) AS place"
_FORMER = "md5_number(source || chr(0) || former_id) AS former"


@dataclass
class PartUpdate:
    """The scan of some of a part's sources, and its moves. The chunks can be iterated repeatedly."""

    entries: dict[str, SourceEntry] = field(default_factory=dict)
    documents: Iterable[pa.Table] = ()
    """Each key once, in the schema `SCANNED`."""
    rejects: Iterable[pa.Table] = ()
    reinterpreted: set[str] = field(default_factory=set)
    """The sources that are unchanged but were read another way, so that a position names the same row."""
    moved_in: dict[str, SpillBuffer] = field(default_factory=dict)
    """By table, the stored rows of the documents that moved here, under their new keys."""
    moved_in_lacks_text: bool = False
    moved_out: Iterable[pa.Table] = ()
    """The `source` and `doc_id` of stored documents whose rows are now under another key."""

    def stored(
        self, folder: Folder, part: Part, table: str, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """The part's stored rows, then those that moved in."""
        yield from folder.chunks(part, table, columns)
        yield from (chunk.select(columns) if columns else chunk for chunk in self.moved_in.get(table, ()))


def merge_part(
    writer: Writer, part: Part, update: PartUpdate | None = None, edit: RowEdit | None = None
) -> None:
    edition, counts, rows = writer.new_edition(), RowCounter(), {}
    update = update or PartUpdate()

    def redact(rejects: pa.Table) -> pa.Table:
        """A row whose id could not be read may be a forgotten document."""
        hide = writer.forgotten.hides_excerpts
        return without_excerpts(rejects, rejects["doc_id"].is_null()) if hide else rejects

    with open_database(writer.scratch) as db:
        merge = _Merge(writer, part, update, edit, db, writer.run_id)
        tables = {
            "documents": counts.documents(itertools.chain(merge.remaining(), counts.tags(merge.current()))),
            "rejects": counts.rejects(map(redact, merge.rejects())),
            **{table: merge.mentions(table) for table in layout.MENTION_TABLES},
        }
        blanks = {} if writer.state.store_text else {"sentence": "", "excerpt": ""}
        for table, chunks in tables.items():
            schema = SCHEMAS[table]
            with writer.store.writing(layout.staged_file(edition, table)) as file:
                rows[table] = write_parquet(file, schema, (conform(c, schema, **blanks) for c in chunks))

        sources = {}
        for name, entry in counts.applied_to(part.sources | update.entries).items():
            entry.store_text &= writer.state.store_text
            if name in update.entries:
                failed = {writer.state.model_id} if name in merge.failed_sources else set()
                entry.models = sorted(counts.source_models[name] | failed)
                entry.stale = counts.oldest_runs.get(name, entry.retag) < entry.retag
            has_rows = entry.documents or entry.departed or entry.rejects
            if has_rows or not (entry.gone or writer.forgotten.hides_file(name)):
                sources[name] = entry
        lacks_text = part.lacks_text or update.moved_in_lacks_text or not writer.state.store_text
        changed = {"edition": edition, "sources": sources, "rows": rows, "models": dict(counts.models)}
        part = part.model_copy(update={**changed, "lacks_text": lacks_text})
        writer.commit(part)
        write_index(writer, part, db)


def without_excerpts(rejects: pa.Table, which: pa.Array | pa.ChunkedArray) -> pa.Table:
    return rejects.drop_columns("excerpt").append_column("excerpt", pc.if_else(which, "", rejects["excerpt"]))


def simulate_merge(folder: Folder, part: Part, update: PartUpdate, scratch: Path) -> dict[str, SourceEntry]:
    """The counts that `merge_part` would record, if every document were tagged successfully."""
    counts = RowCounter()
    with open_database(scratch) as db:
        merge = _Merge(folder, part, update, None, db, None)
        documents = itertools.chain(merge.remaining(), merge.current())
        deque(itertools.chain(counts.documents(documents), counts.rejects(merge.rejects())), maxlen=0)
    return counts.applied_to(part.sources | update.entries)


class _Merge:
    """Each method yields a table's new rows, which must be consumed before the next is called."""

    def __init__(
        self,
        folder: Folder,
        part: Part,
        update: PartUpdate,
        edit: RowEdit | None,
        db: Database,
        run_id: str | None,
    ) -> None:
        """With no `run_id`, the merge is only simulated."""
        self._folder, self._part, self._update, self._edit, self._db = folder, part, update, edit, db
        self._journal = folder.journal_files(part.number)
        self.failed_sources: set[str] = set()

        complete = [name for name, entry in update.entries.items() if entry.complete]

        def marked(chunk: pa.Table) -> pa.Table:
            chunk = chunk.append_column("fully_read", among(chunk["source"], complete))
            return chunk.append_column("reinterpreted", among(chunk["source"], update.reinterpreted))

        db.load(
            "stored",
            marked(DOCUMENTS.empty_table()).schema,
            map(marked, self._stored("documents")),
            f"""{KEY}, {HASH}, {_PLACE}, date, model_id, run_id, word_count, sentence_count, in_source,
            fully_read, reinterpreted""",
        )
        db.load("found", SCANNED, update.documents, f"{KEY}, {HASH}, {_PLACE}, {_FORMER}, date, position")
        db.load("rejected", REJECTS, update.rejects, KEY)
        db.load("moved_out", DOCUMENTS, update.moved_out, KEY)
        load_tagged(db, folder, self._journal)
        db.sql(
            _CURRENT, {"model_id": folder.state.model_id, "run_id": run_id or "", "simulated": run_id is None}
        )
        db.sql(_REMAINING)

    def remaining(self) -> Iterator[pa.Table]:
        return self._db.pick(self._stored("documents"), "SELECT n, in_source FROM remaining")

    def current(self) -> Iterator[pa.Table]:
        current = "SELECT n, model_id, run_id, word_count, sentence_count, true AS in_source FROM current"
        return self._db.pick(self._update.documents, current)

    def mentions(self, table: str) -> Iterator[pa.Table]:
        folder, db = self._folder, self._db
        stored = self._update.stored(folder, self._part, table, ID_COLUMNS)
        db.load("mentions", MENTIONS, stored, f"{KEY}, {HASH}")
        yield from db.pick(self._update.stored(folder, self._part, table), _STORED_MENTIONS)
        journal = read_journal(folder, self._journal, [table], [*ID_COLUMNS, "batch"])
        db.load("mentions", JOURNAL, journal, f"{KEY}, {HASH}, batch")
        yield from db.pick(read_journal(folder, self._journal, [table]), _NEW_MENTIONS)

    def rejects(self) -> Iterator[pa.Table]:
        for chunk in self._stored("rejects"):
            yield chunk.filter(pc.invert(among(chunk["source"], self._update.entries)))
        yield from self._update.rejects
        if self._db.count("FROM tagged WHERE failed"):
            journal = read_journal(self._folder, self._journal, ["rejects"])
            self._db.load("failures", JOURNAL, journal, f"{KEY}, {HASH}, batch")
            for chunk in self._db.pick(read_journal(self._folder, self._journal, ["rejects"]), _FAILURES):
                self.failed_sources.update(chunk["source"].to_pylist())
                yield chunk

    def _stored(self, table: str) -> Iterator[pa.Table]:
        for chunk in self._update.stored(self._folder, self._part, table):
            yield self._edit(table, chunk) if self._edit else chunk
