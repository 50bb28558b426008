"""Keeping a pool busy with the surveyed documents, and publishing each part when its last tags are back."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from clozetag.annotate.batches import Batch, Pool, Tagged
from clozetag.annotate.progress import Progress
from clozetag.annotate.survey import Survey
from clozetag.annotate.tally import Tally
from clozetag.tables.fold import fold
from clozetag.tables.journal import Journal
from clozetag.tables.records import Entry, Part
from clozetag.tables.writer import Writer

# A batch takes about this long: Ray's cost for each is then slight, and a crash repeats little.
BATCH_SECONDS = 2.0
SMALLEST_BATCH, USUAL_BATCH, LARGEST_BATCH = 3_000, 15_000, 1_000_000
# What a document costs beside its characters, so that empty ones fill a batch too.
DOCUMENT_CHARS = 20
# The backlog keeps the actors busy while the driver publishes a part. It bounds the driver's memory.
BATCHES_AN_ACTOR = 6
BACKLOG_CHARS = 256 * 2**20


@dataclass
class _Work:
    survey: Survey
    journal: Journal
    batches_out: int = 0
    all_sent: bool = False


class Flow:
    def __init__(self, writer: Writer, pool: Pool, tally: Tally, progress: Progress) -> None:
        self._writer, self._pool, self._tally, self._progress = writer, pool, tally, progress
        self._open: list[_Work] = []
        self._out: dict[int, tuple[_Work, int]] = {}
        self._unsent = 0
        self._usual_size = float(USUAL_BATCH)

    def run(self, surveys: Sequence[Survey]) -> None:
        self._unsent = sum(survey.chars + DOCUMENT_CHARS * survey.wanted.rows for survey in surveys)
        if documents := sum(survey.wanted.rows for survey in surveys):
            words = sum(survey.words for survey in surveys)
            self._progress.tagging(documents, words)
            self._pool.expect(words)
        try:
            for survey in surveys:
                self._send(survey)
            while self._out:
                self._receive()
        except BaseException:
            for work in self._open:
                with contextlib.suppress(Exception):  # What stopped the run may well stop this too.
                    work.journal.save()
            raise

    def _send(self, survey: Survey) -> None:
        work = _Work(survey, Journal(self._writer, survey.task.number))
        self._open.append(work)
        if survey.wanted.rows:
            self._claim(survey)
        for batch in self._batches(survey):
            self._pool.submit(batch)
            self._out[batch.id] = work, batch.chars
            work.batches_out += 1
            while self._is_backlogged():
                self._receive()
        work.all_sent = True
        self._publish_if_done(work)

    def _claim(self, survey: Survey) -> None:
        """Record the sources as unfinished, so that a later run looks for them in this part's journal."""
        part = self._part(survey)
        claims = {
            name: dataclasses.replace(part.sources.get(name, Entry(size=entry.size)), complete=False)
            for name, entry in survey.reading.entries.items()
        }
        self._writer.note(part.model_copy(update={"sources": part.sources | claims}))

    def _batches(self, survey: Survey) -> Iterator[Batch]:
        rows: list[tuple[str, ...]] = []
        size, limit = 0, self._batch_size()
        for place, text in survey.texts(survey.wanted):
            if text is None:
                survey.reading.entries[place["source"]].complete = False
                continue
            rows.append((place["source"], place["doc_id"], place["text_hash"], text))
            size += len(text) + DOCUMENT_CHARS
            if size >= limit:
                yield self._batch(rows, size)
                rows, size, limit = [], 0, self._batch_size()
        if rows:
            yield self._batch(rows, size)

    def _batch(self, rows: list[tuple[str, ...]], size: int) -> Batch:
        self._unsent -= size
        return Batch.of(rows, size, self._writer.state.store_text)

    def _batch_size(self) -> float:
        """Batches shrink towards the end, so that the actors finish together."""
        share = self._unsent / (4 * self._pool.size)
        return max(SMALLEST_BATCH, min(self._usual_size, share, LARGEST_BATCH))

    def _is_backlogged(self) -> bool:
        if len(self._out) >= BATCHES_AN_ACTOR * self._pool.size:
            return True
        return (
            len(self._out) > self._pool.size and sum(size for _, size in self._out.values()) > BACKLOG_CHARS
        )

    def _receive(self) -> None:
        if tagged := self._pool.take():
            work, size = self._out.pop(tagged.id)
            work.journal.add(tagged.rows)
            work.batches_out -= 1
            self._count(tagged)
            if tagged.seconds:
                fitting = min(BATCH_SECONDS * size / tagged.seconds, LARGEST_BATCH)
                self._usual_size += (max(USUAL_BATCH, fitting) - self._usual_size) / 4
            self._publish_if_done(work)
        for work in self._open:
            work.journal.save_if_due()

    def _count(self, tagged: Tagged) -> None:
        tally, rows = self._tally, tagged.rows
        documents, words = pc.count(rows["word_count"]).as_py(), pc.sum(rows["word_count"]).as_py() or 0
        tally.tagged += documents
        tally.words += words
        tally.peak_memory = max(tally.peak_memory, tagged.peak_memory)
        tally.count_mentions(rows)
        self._progress.tagged(documents, words)

    def _publish_if_done(self, work: _Work) -> None:
        if work.all_sent and not work.batches_out:
            work.journal.save()
            fold(self._writer, self._part(work.survey), work.survey.reading)
            work.journal.drop()
            self._open.remove(work)

    def _part(self, survey: Survey) -> Part:
        return self._writer.part(survey.task.number)
