"""Writing a part anew from its stored rows, what its sources hold now, and its journal."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from clozetag.output import layout
from clozetag.output.counts import Counts
from clozetag.output.journal import journal_files, read_journal
from clozetag.output.keys import HASH, KEY, Keys, among, open_keys
from clozetag.output.records import Entry, Part
from clozetag.output.schemas import DOCUMENTS, JOURNAL, MENTIONS, SCHEMAS, conform, write_parquet

if TYPE_CHECKING:
    from clozetag.output.writer import Writer

Drop = Callable[[str, pa.Table], pa.Array | pa.ChunkedArray]
"""Given "documents" or "rejects" and stored rows of it, which to remove. Mentions follow their document."""

# A document of the sources just read takes its tags from the journal (`batch`), else keeps those stored
# for the same text. With neither, or if tagging failed, it is not current.
_CURRENT = """
CREATE TABLE current AS
SELECT found.n, found.key, found.hash, found.date, tagged.batch,
    coalesce(tagged.word_count, stored.word_count) AS word_count,
    coalesce(tagged.sentence_count, stored.sentence_count) AS sentence_count,
    if(tagged.batch IS NULL, stored.model_id, $model_id) AS model_id,
    if(tagged.batch IS NULL, stored.run_id, $run_id) AS run_id
FROM found
LEFT JOIN tagged ON (tagged.key = found.key AND tagged.hash = found.hash)
LEFT JOIN stored ON (stored.key = found.key AND stored.hash = found.hash)
WHERE coalesce(NOT tagged.failed, stored.key IS NOT NULL)
"""
# Any other stored document stays as it is, but that a complete read shows it to have left its source.
_REMAINING = """
CREATE TABLE remaining AS
SELECT n, key, date, in_source AND NOT fully_read AS in_source FROM stored ANTI JOIN current USING (key)
"""
_STORED_MENTIONS = """
SELECT mentions.n, kept.date FROM mentions
JOIN (SELECT key, date FROM remaining UNION ALL SELECT key, date FROM current WHERE batch IS NULL) AS kept
USING (key)
"""
_NEW_MENTIONS = "SELECT mentions.n, date, model_id FROM mentions JOIN current USING (key, hash, batch)"
_FAILURES = """
SELECT failures.n, found.position FROM failures JOIN found USING (key, hash)
SEMI JOIN tagged USING (key, hash, batch)
"""
_IDS = ["source", "doc_id", "text_hash"]


@dataclass
class Reading:
    """Some of a part's sources, as just read. The chunks can be read again."""

    entries: dict[str, Entry] = field(default_factory=dict)
    documents: Iterable[pa.Table] = ()
    """Each key once, with the columns of `documents` that come from the source."""
    rejects: Iterable[pa.Table] = ()


def fold(writer: "Writer", part: Part, reading: Reading | None = None, drop: Drop | None = None) -> None:
    edition, counts, rows = writer.new_edition(), Counts(), {}
    reading = reading or Reading()

    def shown(rejects: pa.Table) -> pa.Table:
        """A row whose id could not be read may be a forgotten document."""
        if not writer.forgotten.digests:
            return rejects
        excerpts = pc.if_else(rejects["doc_id"].is_null(), "", rejects["excerpt"])
        return rejects.drop_columns("excerpt").append_column("excerpt", excerpts)

    with open_keys(writer.scratch) as keys:
        merge = _Merge(writer, part, reading, drop, keys)
        tables = {
            "documents": counts.documents(merge.documents()),
            "rejects": counts.rejects(map(shown, merge.rejects())),
            **{table: merge.mentions(table) for table in layout.MENTION_TABLES},
        }
        blanks = {} if writer.state.store_text else {"sentence": "", "excerpt": ""}
        for table, chunks in tables.items():
            schema = SCHEMAS[table]
            with writer.store.writing(layout.staged_file(edition, table)) as file:
                rows[table] = write_parquet(file, schema, (conform(c, schema, **blanks) for c in chunks))

    sources = {}
    for name, known in (part.sources | reading.entries).items():
        entry = dataclasses.replace(known, store_text=known.store_text and writer.state.store_text)
        counts.update(name, entry)
        if name in reading.entries:
            failed = {merge.model_id} if name in merge.failed_sources else set()
            entry.models = sorted(counts.source_models[name] | failed)
        if not entry.gone or entry.departed:
            sources[name] = entry
    lacks_text = part.lacks_text or not writer.state.store_text
    update = {"edition": edition, "sources": sources, "rows": rows, "models": dict(counts.models)}
    writer.commit(part.model_copy(update={**update, "lacks_text": lacks_text}))


def load_tagged(keys: Keys, chunks: Iterable[pa.Table]) -> None:
    """The table `tagged`, from a journal's documents and rejects. One saved twice counts once."""
    select = f"{KEY}, {HASH}, batch, kind = 'rejects' AS failed, word_count, sentence_count"
    keys.load("journal", JOURNAL, chunks, select)
    keys.sql("CREATE TABLE firsts AS SELECT min(n) AS n FROM journal GROUP BY key, hash")
    keys.sql("CREATE TABLE tagged AS FROM journal SEMI JOIN firsts USING (n)")
    keys.sql("DROP TABLE journal")


class _Merge:
    """Each method yields a table's new rows, to be read to their end before the next is begun."""

    def __init__(self, writer: "Writer", part: Part, reading: Reading, drop: Drop | None, keys: Keys) -> None:
        self._writer, self._part, self._reading, self._drop, self._keys = writer, part, reading, drop, keys
        self._journal = journal_files(writer, part.number)
        self.model_id = writer.state.model.model_id if writer.state.model else ""
        self.failed_sources: set[str] = set()

        complete = [name for name, entry in reading.entries.items() if entry.complete]
        keys.load(
            "stored",
            DOCUMENTS.append(pa.field("fully_read", pa.bool_())),
            (c.append_column("fully_read", among(c["source"], complete)) for c in self._stored("documents")),
            f"{KEY}, {HASH}, date, model_id, run_id, word_count, sentence_count, in_source, fully_read",
        )
        keys.load("found", DOCUMENTS, reading.documents, f"{KEY}, {HASH}, date, position")
        columns = [*_IDS, "batch", "word_count", "sentence_count"]
        load_tagged(keys, read_journal(writer, self._journal, ["documents", "rejects"], columns))
        keys.sql(_CURRENT, {"model_id": self.model_id, "run_id": writer.run_id})
        keys.sql(_REMAINING)

    def documents(self) -> Iterator[pa.Table]:
        yield from self._keys.pick(self._stored("documents"), "SELECT n, in_source FROM remaining")
        current = "SELECT n, model_id, run_id, word_count, sentence_count, true AS in_source FROM current"
        yield from self._keys.pick(self._reading.documents, current)

    def mentions(self, table: str) -> Iterator[pa.Table]:
        writer, keys = self._writer, self._keys
        keys.load("mentions", MENTIONS, writer.chunks(self._part, table, _IDS), KEY)
        yield from keys.pick(writer.chunks(self._part, table), _STORED_MENTIONS)
        journal = read_journal(writer, self._journal, [table], [*_IDS, "batch"])
        keys.load("mentions", JOURNAL, journal, f"{KEY}, {HASH}, batch")
        yield from keys.pick(read_journal(writer, self._journal, [table]), _NEW_MENTIONS)

    def rejects(self) -> Iterator[pa.Table]:
        for chunk in self._stored("rejects"):
            yield chunk.filter(pc.invert(among(chunk["source"], self._reading.entries)))
        yield from self._reading.rejects
        if self._keys.count("FROM tagged WHERE failed"):
            journal = read_journal(self._writer, self._journal, ["rejects"])
            self._keys.load("failures", JOURNAL, journal, f"{KEY}, {HASH}, batch")
            for chunk in self._keys.pick(read_journal(self._writer, self._journal, ["rejects"]), _FAILURES):
                self.failed_sources.update(chunk["source"].to_pylist())
                yield chunk

    def _stored(self, table: str) -> Iterator[pa.Table]:
        for chunk in self._writer.chunks(self._part, table):
            yield chunk.filter(pc.invert(self._drop(table, chunk))) if self._drop else chunk
