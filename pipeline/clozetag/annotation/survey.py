"""Comparing a part's sources with what is stored, to learn which documents need tagging.

The texts are not kept: `Survey.texts` reads those that are wanted a second time. That costs little beside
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

from clozetag.annotation.plan import Task
from clozetag.annotation.progress import Progress
from clozetag.annotation.scan import FOUND, Scan
from clozetag.annotation.sources import read_sources
from clozetag.corpus.lines import reject
from clozetag.corpus.records import Row
from clozetag.corpus.settings import ReadSettings
from clozetag.output.fold import Reading, load_tagged
from clozetag.output.folder import Folder
from clozetag.output.journal import journal_files, read_journal
from clozetag.output.keys import HASH, KEY, Keys, open_keys
from clozetag.output.layout import MENTION_TABLES
from clozetag.output.records import Part
from clozetag.output.schemas import DOCUMENTS, GROUP_ROWS, MENTIONS, REJECTS, table_of
from clozetag.output.spool import Spool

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
WHERE stored.model_id IS DISTINCT FROM $model_id
"""


@dataclass
class Survey:
    task: Task
    settings: ReadSettings
    reading: Reading
    wanted: Spool
    """The places of the documents to tag, in the order of the sources."""
    chars: int = 0
    words: int = 0
    retagged: int = 0
    """How many of those wanted are unchanged, and have another model's tags."""
    resumed: int = 0
    """Documents that a run tagged before it was cut short."""
    forgotten: int = 0

    def texts(self, places: Iterable[pa.Table]) -> Iterator[tuple[dict[str, Any], str | None]]:
        """Each of `places` with its text, or with None if the source has changed since it was scanned."""
        names = {name for chunk in places for name in pc.unique(chunk["source"]).to_pylist()}
        sources = read_sources([s for s in self.task.sources if s.name in names], self.settings, slowly=True)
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


@dataclass
class Surveyor:
    folder: Folder
    settings: ReadSettings
    scratch: Path
    spool_file: IO[bytes]
    progress: Progress

    def survey_all(self, tasks: list[Task], retag_limit: int | None) -> list[Survey]:
        """`retag_limit` bounds the unchanged documents wanted. It is spent on the first tasks."""
        self.progress.reading(sum(len(task.sources) for task in tasks))
        surveys = []
        for task in tasks:
            if retag_limit == 0 and task.retag_only:
                continue
            surveys.append(self._survey(task, retag_limit))
            if retag_limit is not None:
                retag_limit -= surveys[-1].retagged
        return surveys

    def _survey(self, task: Task, retag_limit: int | None) -> Survey:
        part = self.folder.parts.get(task.number, Part(number=task.number))
        with tempfile.TemporaryFile() as rows_file, open_keys(self.scratch) as keys:
            scan = Scan(self.folder, self.settings, rows_file, self.spool_file)
            scan.read(task, part.sources, self.progress)
            keys.load("rows", FOUND, scan.rows, f"{KEY}, {HASH}, position")
            keys.sql(_FOUND)
            self._load_stored(keys, part)
            keys.sql(_UNTAGGED, {"model_id": self.folder.state.model and self.folder.state.model.model_id})

            limit = "" if retag_limit is None else f"ORDER BY n LIMIT {retag_limit:d}"
            retagged = f"SELECT n FROM untagged WHERE outdated {limit}"
            wanted = f"SELECT n FROM untagged WHERE NOT outdated UNION ALL ({retagged})"
            documents = Spool(self.spool_file, keys.pick(scan.rows, "SELECT n FROM found"))
            reading = Reading(scan.entries, documents, scan.rejects)
            survey = Survey(task, self.settings, reading, Spool(self.spool_file), forgotten=scan.forgotten)
            for chunk in keys.pick(scan.rows, wanted):
                survey.wanted.append(chunk.select(_PLACE))
                survey.chars += pc.sum(chunk["chars"]).as_py()
                survey.words += pc.sum(chunk["words"]).as_py()
            survey.retagged = keys.count(retagged)
            survey.resumed = keys.count("FROM found JOIN tagged USING (key, hash) WHERE NOT failed")
            for chunk in _superseded(survey, Spool(rows_file, keys.pick(scan.rows, _SUPERSEDED))):
                scan.rejects.append(chunk)
        return survey

    def _load_stored(self, keys: Keys, part: Part) -> None:
        folder = self.folder
        stored = folder.chunks(part, "documents", [*_IDS, "model_id"])
        keys.load("stored", DOCUMENTS, stored, f"{KEY}, {HASH}, model_id")
        if (
            part.lacks_text and folder.state.store_text
        ):  # Only tagging them again brings their sentences back.
            tables = (folder.chunks(part, table, [*_IDS, "sentence"]) for table in MENTION_TABLES)
            bare = (chunk.filter(pc.equal(chunk["sentence"], "")) for chunk in itertools.chain(*tables))
            keys.load("bare", MENTIONS, bare, KEY)
            keys.sql("DELETE FROM stored WHERE key IN (SELECT key FROM bare)")
        columns = [*_IDS, "batch", "word_count", "sentence_count"]
        files = journal_files(folder, part.number)
        load_tagged(keys, read_journal(folder, files, ["documents", "rejects"], columns))


def _superseded(survey: Survey, places: Spool) -> Iterator[pa.Table]:
    texts = survey.texts(places)
    while True:
        rows = []
        for place, text in itertools.islice(texts, GROUP_ROWS):
            reason = f"superseded by the row at position {place['winner']}, which has the same id"
            excerpt = reject(None, reason, text or "").excerpt
            rows.append((place["source"], place["position"], place["doc_id"], reason, excerpt))
        if not rows:
            return
        yield table_of(rows, REJECTS)
