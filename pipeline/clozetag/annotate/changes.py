"""Comparing a part's sources with what is stored, to learn which documents need tagging.

The texts are not kept: `PartChanges.texts` reads the wanted ones a second time. That costs little beside
tagging, and the run knows how much work it has before it starts Ray, or that it needs no Ray.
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

from clozetag.annotate.plan import PartPlan, RunPlan
from clozetag.annotate.prefetch import read_sources
from clozetag.annotate.progress import Progress
from clozetag.annotate.readings import SourceSettings
from clozetag.annotate.scan import Scanner
from clozetag.annotate.screening import BlocklistFilter
from clozetag.corpus.causes import Cause
from clozetag.corpus.file_info import wait_for_timestamp_tick
from clozetag.corpus.records import Row, excerpt_of
from clozetag.tables.database import HASH, KEY, Database, open_database
from clozetag.tables.folder import Folder
from clozetag.tables.journal import journal_files, read_journal
from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.merge import load_tagged
from clozetag.tables.metadata import Part
from clozetag.tables.moves import plan_moves
from clozetag.tables.reading import PartUpdate
from clozetag.tables.schemas import DOCUMENTS, GROUP_ROWS, MENTIONS, REJECTS, SCANNED, table_of
from clozetag.tables.spill import SpillBuffer

_IDS = ["source", "doc_id", "text_hash"]
_PLACE = ["source", "position", "doc_id", "text_hash"]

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
    task: PartPlan
    readings: SourceSettings
    update: PartUpdate
    wanted: SpillBuffer
    """The places of the documents to tag, in the order of the sources."""
    chars: int = 0
    words: int = 0
    retagged: int = 0
    """How many of those wanted are unchanged, and have another model's tags or stale ones."""
    resumed: int = 0
    """Documents that a run tagged before it was cut short."""
    forgotten: int = 0

    def texts(self, places: Iterable[pa.Table]) -> Iterator[tuple[dict[str, Any], str | None]]:
        """Each of `places` with its text, or with None if the source has changed since it was scanned."""
        names = {name for chunk in places for name in pc.unique(chunk["source"]).to_pylist()}
        sources = read_sources(
            [s for s in self.task.sources if s.name in names], self.readings.of, download_first=True
        )
        rows = (row for chunk in places for row in chunk.to_pylist())
        for (_, items), (_, group) in zip(
            sources, itertools.groupby(rows, itemgetter("source")), strict=True
        ):
            reader = (item for item in items if isinstance(item, Row))
            row = next(reader, None)
            for place in group:
                while row and row.position < place["position"]:
                    row = next(reader, None)
                if row and (row.doc_id, row.text_hash) == (place["doc_id"], place["text_hash"]):
                    yield place, row.text
                else:
                    yield place, None


class ChangeDetector:
    """For one round of a run."""

    def __init__(
        self, folder: Folder, plan: RunPlan, scratch: Path, spill_file: IO[bytes], progress: Progress
    ) -> None:
        self.blocklist = BlocklistFilter(folder.forgotten)
        self.moved = 0
        self.readings: dict[int, PartUpdate] = {}
        """By part. Those of a dry run include the parts that would only lose moved documents."""
        self._folder, self._plan, self._scratch = folder, plan, scratch
        self._spill_file, self._progress = spill_file, progress

    def survey_all(
        self, tasks: list[PartPlan], retag_limit: int | None, *, dry_run: bool = False
    ) -> list[PartChanges]:
        """`retag_limit` bounds the unchanged documents wanted. It is spent on the first tasks."""
        self._progress.reading(sum(len(task.sources) for task in tasks))
        wait_for_timestamp_tick(source.version for task in tasks for source in task.sources)
        # A document may have moved between any two of these, so all are read before any is compared.
        changed_parts = {task.number: self._read(task) for task in tasks if not task.retag_only}
        self.readings = {number: survey.update for number, survey in changed_parts.items()}
        if dry_run:
            self.readings = {
                number: PartUpdate() for number in self._folder.unmatched_parts()
            } | self.readings
        self.moved = plan_moves(
            self._folder, self.readings, self._plan.named, self._scratch, self._spill_file, dry_run=dry_run
        )
        surveys = []
        for task in tasks:
            if retag_limit == 0 and task.retag_only:
                continue
            survey = changed_parts.get(task.number) or self._read(task)
            survey.update.moved_out = self.readings.get(task.number, survey.update).moved_out
            self.readings[task.number] = survey.update
            self._choose(survey, retag_limit)
            surveys.append(survey)
            if retag_limit is not None:
                retag_limit -= survey.retagged
        return surveys

    def _read(self, task: PartPlan) -> PartChanges:
        readings = self._plan.readings
        with tempfile.TemporaryFile() as rows_file, open_database(self._scratch) as db:
            scan = Scanner(self._folder, readings, self.blocklist, rows_file, self._spill_file)
            scan.read(task, self._folder.part(task.number).sources, self._progress)
            db.load("rows", SCANNED, scan.rows, f"{KEY}, {HASH}, position")
            db.sql(_FOUND)
            documents = SpillBuffer(self._spill_file, db.pick(scan.rows, "SELECT n FROM found"))
            reading = PartUpdate(scan.entries, documents, scan.rejects, scan.reinterpreted)
            survey = PartChanges(
                task, readings, reading, SpillBuffer(self._spill_file), forgotten=scan.forgotten
            )
            for chunk in _superseded(survey, SpillBuffer(rows_file, db.pick(scan.rows, _SUPERSEDED))):
                scan.rejects.append(chunk)
        return survey

    def _choose(self, survey: PartChanges, retag_limit: int | None) -> None:
        """Fills in which documents are wanted."""
        model, documents = self._folder.state.model, survey.update.documents
        with open_database(self._scratch) as db:
            db.load("found", SCANNED, documents, f"{KEY}, {HASH}")
            self._load_stored(db, self._folder.part(survey.task.number), survey.update)
            db.sql(_UNTAGGED, {"model_id": model and model.model_id})
            limit = "" if retag_limit is None else f"ORDER BY n LIMIT {retag_limit:d}"
            retagged = f"SELECT n FROM untagged WHERE outdated {limit}"
            wanted = f"SELECT n FROM untagged WHERE NOT outdated UNION ALL ({retagged})"
            for chunk in db.pick(documents, wanted):
                survey.wanted.append(chunk.select(_PLACE))
                survey.chars += pc.sum(chunk["chars"]).as_py()
                survey.words += pc.sum(chunk["words"]).as_py()
            survey.retagged = db.count(retagged)
            survey.resumed = db.count("FROM found JOIN tagged USING (key, hash) WHERE NOT failed")

    def _load_stored(self, db: Database, part: Part, reading: PartUpdate) -> None:
        folder = self._folder
        names = pa.array(reading.entries, pa.string())
        retags = pa.array([entry.retag for entry in reading.entries.values()], pa.string())

        def stored(table: str, *columns: str) -> Iterator[pa.Table]:
            return reading.with_moved_in(
                folder.chunks(part, table, [*_IDS, *columns]), table, [*_IDS, *columns]
            )

        def with_retag(chunk: pa.Table) -> pa.Table:
            return chunk.append_column("retag", retags.take(pc.index_in(chunk["source"], names)))

        db.load(
            "stored",
            DOCUMENTS.append(pa.field("retag", pa.string())),
            map(with_retag, stored("documents", "model_id", "run_id")),
            f"{KEY}, {HASH}, model_id, run_id < retag AS stale",
        )
        # Only tagging them again brings their sentences back.
        if (part.lacks_text or reading.moved_in_lacks_text) and folder.state.store_text:
            tables = (stored(table, "sentence") for table in MENTION_TABLES)
            bare = (chunk.filter(pc.equal(chunk["sentence"], "")) for chunk in itertools.chain(*tables))
            db.load("bare", MENTIONS, bare, f"{KEY}, {HASH}")
            db.sql("DELETE FROM stored USING bare WHERE stored.key = bare.key AND stored.hash = bare.hash")
        columns = [*_IDS, "batch", "word_count", "sentence_count"]
        files = journal_files(folder, part.number)
        load_tagged(db, read_journal(folder, files, ["documents", "rejects"], columns))


def _superseded(survey: PartChanges, places: SpillBuffer) -> Iterator[pa.Table]:
    texts = survey.texts(places)
    while True:
        rows = []
        for place, text in itertools.islice(texts, GROUP_ROWS):
            reason = Cause.SUPERSEDED.reason(position=place["winner"])
            excerpt = excerpt_of(text or "")
            rows.append((place["source"], place["position"], place["doc_id"], reason, excerpt))
        if not rows:
            return
        yield table_of(rows, REJECTS)
