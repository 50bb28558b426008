"""Keeping a pool busy with the surveyed documents, and publishing each part when its last tags are back."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from clozetag.annotate.batches import DocumentBatch, Pool, TaggedBatch
from clozetag.annotate.changes import PartChanges
from clozetag.annotate.progress import Progress
from clozetag.annotate.tally import RunStats
from clozetag.tables.journal import Journal
from clozetag.tables.merge import merge_part
from clozetag.tables.metadata import Part, SourceEntry
from clozetag.tables.writer import Writer

# A batch takes about this long: Ray's cost for each is then slight, and a crash repeats little.
BATCH_SECONDS = 2.0
MIN_BATCH_CHARS, DEFAULT_BATCH_CHARS, MAX_BATCH_CHARS = 3_000, 15_000, 1_000_000
# What a document costs beside its characters, so that empty ones fill a batch too.
DOCUMENT_CHARS = 20
# The backlog keeps the actors busy while the driver publishes a part. It bounds the driver's memory.
BATCHES_PER_ACTOR = 6
BACKLOG_CHARS = 256 * 2**20


@dataclass
class _Work:
    survey: PartChanges
    journal: Journal
    in_flight: int = 0
    all_sent: bool = False


class Scheduler:
    def __init__(self, writer: Writer, pool: Pool, stats: RunStats, progress: Progress) -> None:
        self._writer, self._pool, self._tally, self._progress = writer, pool, stats, progress
        self._open: list[_Work] = []
        self._in_flight: dict[int, tuple[_Work, int]] = {}
        self._unsent = 0
        self._target_chars = float(DEFAULT_BATCH_CHARS)

    def run(self, surveys: Sequence[PartChanges]) -> None:
        self._unsent = sum(survey.chars + DOCUMENT_CHARS * survey.wanted.rows for survey in surveys)
        if documents := sum(survey.wanted.rows for survey in surveys):
            words = sum(survey.words for survey in surveys)
            self._progress.tagging(documents, words)
            self._pool.expect(words)
        try:
            for survey in surveys:
                self._send(survey)
            while self._in_flight:
                self._receive()
        except BaseException:
            for work in self._open:
                with contextlib.suppress(Exception):  # What stopped the run may well stop this too.
                    work.journal.save()
            raise

    def _send(self, survey: PartChanges) -> None:
        work = _Work(survey, Journal(self._writer, survey.task.number))
        self._open.append(work)
        if survey.wanted.rows:
            self._mark_incomplete(survey)
        for batch in self._batches(survey):
            self._pool.submit(batch)
            self._in_flight[batch.id] = work, batch.chars
            work.in_flight += 1
            while self._is_backlogged():
                self._receive()
        work.all_sent = True
        self._publish_if_done(work)

    def _mark_incomplete(self, survey: PartChanges) -> None:
        """Record the sources as unfinished, so that a later run looks for them in this part's journal."""
        part = self._part(survey)
        incomplete = {
            name: dataclasses.replace(part.sources.get(name, SourceEntry(size=entry.size)), complete=False)
            for name, entry in survey.update.entries.items()
        }
        self._writer.write_manifest(part.model_copy(update={"sources": part.sources | incomplete}))

    def _batches(self, survey: PartChanges) -> Iterator[DocumentBatch]:
        rows: list[tuple[str, ...]] = []
        size, limit = 0, self._batch_size()
        for place, text in survey.texts(survey.wanted):
            if text is None:
                survey.update.entries[place["source"]].complete = False
                continue
            rows.append((place["source"], place["doc_id"], place["text_hash"], text))
            size += len(text) + DOCUMENT_CHARS
            if size >= limit:
                yield self._batch(rows, size)
                rows, size, limit = [], 0, self._batch_size()
        if rows:
            yield self._batch(rows, size)

    def _batch(self, rows: list[tuple[str, ...]], size: int) -> DocumentBatch:
        self._unsent -= size
        return DocumentBatch.of(rows, size, self._writer.state.store_text)

    def _batch_size(self) -> float:
        """Batches shrink towards the end, so that the actors finish together."""
        share = self._unsent / (4 * self._pool.size)
        return max(MIN_BATCH_CHARS, min(self._target_chars, share, MAX_BATCH_CHARS))

    def _is_backlogged(self) -> bool:
        if len(self._in_flight) >= BATCHES_PER_ACTOR * self._pool.size:
            return True
        return (
            len(self._in_flight) > self._pool.size
            and sum(size for _, size in self._in_flight.values()) > BACKLOG_CHARS
        )

    def _receive(self) -> None:
        if tagged := self._pool.take():
            work, size = self._in_flight.pop(tagged.id)
            work.journal.add(tagged.rows)
            work.in_flight -= 1
            self._count(tagged)
            if tagged.seconds:
                fitting = min(BATCH_SECONDS * size / tagged.seconds, MAX_BATCH_CHARS)
                self._target_chars += (max(DEFAULT_BATCH_CHARS, fitting) - self._target_chars) / 4
            self._publish_if_done(work)
        for work in self._open:
            work.journal.save_if_due()

    def _count(self, tagged: TaggedBatch) -> None:
        stats, rows = self._tally, tagged.rows
        documents, words = pc.count(rows["word_count"]).as_py(), pc.sum(rows["word_count"]).as_py() or 0
        stats.tagged += documents
        stats.words += words
        stats.peak_memory = max(stats.peak_memory, tagged.peak_memory)
        stats.count_mentions(rows)
        self._progress.tagged(documents, words)

    def _publish_if_done(self, work: _Work) -> None:
        if work.all_sent and not work.in_flight:
            work.journal.save()
            merge_part(self._writer, self._part(work.survey), work.survey.update)
            work.journal.drop()
            self._open.remove(work)

    def _part(self, survey: PartChanges) -> Part:
        return self._writer.part(survey.task.number)
