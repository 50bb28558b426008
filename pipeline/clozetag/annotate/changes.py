"""Change detection: comparing a part's sources with its stored rows, to find the documents to tag.

Texts are not kept: `PartChanges.texts` reads the needed ones again. That is cheap next to tagging, and the
run knows how much work it has before it starts Ray, or that it needs no Ray.
"""

import itertools
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from clozetag.annotate.inputs import SourceSettings
from clozetag.annotate.plan import PartPlan, RunPlan
from clozetag.annotate.prefetch import read_sources
from clozetag.annotate.progress import Progress
from clozetag.annotate.scan import Scanner
from clozetag.annotate.summary import RunStats
from clozetag.corpus.causes import Cause
from clozetag.corpus.file_info import wait_for_timestamp_tick
from clozetag.corpus.records import Row, excerpt_of
from clozetag.tables.blocklist import BlocklistFilter
from clozetag.tables.database import HASH, KEY, Database, open_database
from clozetag.tables.journal import load_tagged
from clozetag.tables.layout import ID_COLUMNS, MENTION_TABLES
from clozetag.tables.merge import PartUpdate
from clozetag.tables.metadata import Part
from clozetag.tables.moves import plan_moves
from clozetag.tables.schemas import DOCUMENTS, GROUP_ROWS, MENTIONS, REJECTS, SCANNED, iter_rows, table_of
from clozetag.tables.spill import SpillBuffer

_FOUND = "CREATE TABLE found AS FROM rows WHERE n IN (SELECT max(n) FROM rows GROUP BY key)"
_SUPERSEDED = """
SELECT rows.n, found.position AS winner FROM rows JOIN found USING (key) WHERE rows.hash <> found.hash
"""
_UNTAGGED = """
CREATE TABLE untagged AS
SELECT found.n, stored.key IS NOT NULL AS outdated FROM found
ANTI JOIN tagged USING (key, hash)
LEFT JOIN stored ON (stored.key = found.key AND stored.hash = found.hash)
WHERE stored.model_id IS DISTINCT FROM $model_id OR stored.stale
"""


@dataclass
class PartChanges:
    plan: PartPlan
    settings: SourceSettings
    update: PartUpdate
    to_tag: SpillBuffer
    """The ids and positions of the documents to tag, in source order."""
    chars: int = 0
    words: int = 0

    def texts(self, keys: Iterable[pa.Table]) -> Iterator[tuple[dict[str, Any], str | None]]:
        """Each row of `keys` with its text, or with None if the source has changed since the scan."""
        names = {name for chunk in keys for name in pc.unique(chunk["source"]).to_pylist()}
        sources = read_sources(
            [s for s in self.plan.sources if s.name in names], self.settings.of, download_first=True
        )
        groups = itertools.groupby(iter_rows(keys), itemgetter("source"))
        for (_, items), (_, group) in zip(sources, groups, strict=True):
            reader = (item for item in items if isinstance(item, Row))
            row = next(reader, None)
            for key in group:
                while row and row.position < key["position"]:
                    row = next(reader, None)
                is_unchanged = row and (row.doc_id, row.text_hash) == (key["doc_id"], key["text_hash"])
                yield key, row.text if row and is_unchanged else None


class ChangeDetector:
    """Used once, on a run's changed parts or on its outdated ones. It adds what it finds to `stats`."""

    def __init__(
        self, plan: RunPlan, stats: RunStats, scratch: Path, spill_file: IO[bytes], progress: Progress
    ) -> None:
        self.blocklist = BlocklistFilter(plan.folder.forgotten)
        self.updates: dict[int, PartUpdate] = {}
        """By part. A dry run's include the parts that would only lose moved documents."""
        self._folder, self._plan, self._stats = plan.folder, plan, stats
        self._scratch, self._spill_file, self._progress = scratch, spill_file, progress

    def detect(self, parts: list[PartPlan], retag_limit: int | None) -> list[PartChanges]:
        """`retag_limit` caps the unchanged documents to tag, and is spent on the first parts."""
        self._progress.reading(sum(len(part.sources) for part in parts))
        wait_for_timestamp_tick(source.version for part in parts for source in part.sources)
        # A document may have moved between any two of these, so scan all before comparing any.
        scanned = {part.number: self._scan(part) for part in parts if not part.retag_only}
        if dry_run := self._plan.settings.dry_run:
            self.updates = {number: PartUpdate() for number in self._folder.unmatched_parts()}
        self.updates |= {number: changes.update for number, changes in scanned.items()}
        self._stats.moved += plan_moves(
            self._folder, self.updates, self._plan.named, self._scratch, self._spill_file, dry_run
        )
        results = []
        for part in parts:
            if retag_limit == 0 and part.retag_only:
                continue
            results.append(changes := scanned.get(part.number) or self._scan(part))
            changes.update.moved_out = self.updates.get(part.number, changes.update).moved_out
            self.updates[part.number] = changes.update
            retagged = self._select_untagged(changes, retag_limit)
            self._stats.retagged += retagged
            if retag_limit is not None:
                retag_limit -= retagged
        return results

    def _scan(self, part: PartPlan) -> PartChanges:
        with tempfile.TemporaryFile() as rows_file, open_database(self._scratch) as db:
            scan = Scanner(self._plan, self.blocklist, rows_file, self._spill_file, self._progress)
            scan.read(part)
            db.load("rows", SCANNED, scan.rows, f"{KEY}, {HASH}, position")
            db.sql(_FOUND)
            documents = SpillBuffer(self._spill_file, db.pick(scan.rows, "SELECT n FROM found"))
            update = PartUpdate(scan.entries, documents, scan.rejects, scan.reinterpreted)
            changes = PartChanges(part, self._plan.source_settings, update, SpillBuffer(self._spill_file))
            superseded = changes.texts(SpillBuffer(rows_file, db.pick(scan.rows, _SUPERSEDED)))
            while rejects := [_superseded_reject(*pair) for pair in itertools.islice(superseded, GROUP_ROWS)]:
                scan.rejects.append(table_of(rejects, REJECTS))
        self._stats.read.update(source.name for source in part.sources)
        self._stats.forgotten += 0 if part.retag_only else scan.forgotten
        return changes

    def _select_untagged(self, changes: PartChanges, retag_limit: int | None) -> int:
        """Fill in `to_tag`. Returns how many of those are unchanged, and only have outdated tags."""
        with open_database(self._scratch) as db:
            db.load("found", SCANNED, changes.update.documents, f"{KEY}, {HASH}")
            self._load_stored(db, self._folder.part(changes.plan.number), changes.update)
            db.sql(_UNTAGGED, {"model_id": self._folder.state.model_id})
            limit = "" if retag_limit is None else f"ORDER BY n LIMIT {retag_limit:d}"
            retagged = f"SELECT n FROM untagged WHERE outdated {limit}"
            untagged = f"SELECT n FROM untagged WHERE NOT outdated UNION ALL ({retagged})"
            for chunk in db.pick(changes.update.documents, untagged):
                changes.to_tag.append(chunk.select([*ID_COLUMNS, "position"]))
                changes.chars += pc.sum(chunk["chars"]).as_py()
                changes.words += pc.sum(chunk["words"]).as_py()
            self._stats.resumed += db.count("FROM found JOIN tagged USING (key, hash) WHERE NOT failed")
            return db.count(retagged)

    def _load_stored(self, db: Database, part: Part, update: PartUpdate) -> None:
        folder, names = self._folder, pa.array(update.entries, pa.string())
        retags = pa.array([entry.retag for entry in update.entries.values()], pa.string())
        stored = update.stored(folder, part, "documents", [*ID_COLUMNS, "model_id", "run_id"])
        stored = (c.append_column("retag", retags.take(pc.index_in(c["source"], names))) for c in stored)
        schema = DOCUMENTS.append(pa.field("retag", pa.string()))
        db.load("stored", schema, stored, f"{KEY}, {HASH}, model_id, run_id < retag AS stale")
        # Only retagging restores the sentences of mentions that were stored without them.
        if (part.lacks_text or update.moved_in_lacks_text) and folder.state.store_text:
            tables = (update.stored(folder, part, t, [*ID_COLUMNS, "sentence"]) for t in MENTION_TABLES)
            bare = (chunk.filter(pc.equal(chunk["sentence"], "")) for chunk in itertools.chain(*tables))
            db.load("bare", MENTIONS, bare, f"{KEY}, {HASH}")
            db.sql("DELETE FROM stored USING bare WHERE stored.key = bare.key AND stored.hash = bare.hash")
        load_tagged(db, folder, folder.journal_files(part.number))


def _superseded_reject(row: dict[str, Any], text: str | None) -> tuple[Any, ...]:
    reason = Cause.SUPERSEDED.reason(position=row["winner"])
    return row["source"], row["position"], row["doc_id"], reason, excerpt_of(text or "")
