"""Batching documents for the actor pool, with backpressure, and publishing each part when it is done."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from clozetag.annotate.batches import DocumentBatch, TaggedBatch
from clozetag.annotate.changes import PartChanges
from clozetag.annotate.pool import RayPool
from clozetag.annotate.progress import Progress
from clozetag.annotate.summary import RunStats
from clozetag.tables.journal import Journal
from clozetag.tables.merge import merge_part
from clozetag.tables.metadata import SourceEntry
from clozetag.tables.writer import Writer

# A batch takes about this long: Ray's overhead is then small, and a crash repeats little.
BATCH_SECONDS = 2.0
MIN_BATCH_CHARS, DEFAULT_BATCH_CHARS, MAX_BATCH_CHARS = 3_000, 15_000, 1_000_000
# What a document costs beside its characters, so that empty ones fill a batch too.
DOCUMENT_CHARS = 20
# The backlog keeps the actors busy while the driver publishes a part. It bounds the driver's memory.
BATCHES_PER_ACTOR = 6
BACKLOG_CHARS = 256 * 2**20


@dataclass
class _OpenPart:
    changes: PartChanges
    journal: Journal
    all_sent: bool = False


class Scheduler:
    def __init__(self, writer: Writer, pool: RayPool, stats: RunStats, progress: Progress) -> None:
        self._writer, self._pool, self._stats, self._progress = writer, pool, stats, progress
        self._open: list[_OpenPart] = []
        self._in_flight: dict[int, tuple[_OpenPart, int]] = {}
        self._unsent_chars, self._target_chars = 0, float(DEFAULT_BATCH_CHARS)

    def run(self, parts: Sequence[PartChanges]) -> None:
        self._unsent_chars = sum(part.chars + DOCUMENT_CHARS * part.to_tag.rows for part in parts)
        if documents := sum(part.to_tag.rows for part in parts):
            words = sum(part.words for part in parts)
            self._progress.tagging(documents, words)
            self._pool.expect(words)
        try:
            for changes in parts:
                self._send(changes)
            while self._in_flight:
                self._receive()
        except BaseException:
            for part in self._open:
                with contextlib.suppress(Exception):  # What stopped the run may well stop this too.
                    part.journal.save()
            raise

    def _send(self, changes: PartChanges) -> None:
        self._open.append(part := _OpenPart(changes, Journal(self._writer, changes.plan.number)))
        if changes.to_tag.rows:
            # Mark the sources incomplete, so that a later run looks for them in this part's journal.
            stored = self._writer.part(changes.plan.number)
            incomplete = {
                name: dataclasses.replace(
                    stored.sources.get(name, SourceEntry(size=new.size)), complete=False
                )
                for name, new in changes.update.entries.items()
            }
            self._writer.write_manifest(stored.with_sources(incomplete))
        for batch in self._batches(changes):
            self._unsent_chars -= batch.chars
            self._pool.submit(batch)
            self._in_flight[batch.id] = part, batch.chars
            while self._is_backlogged():
                self._receive()
        part.all_sent = True
        self._publish_if_done(part)

    def _batches(self, changes: PartChanges) -> Iterator[DocumentBatch]:
        rows: list[tuple[str, ...]] = []
        size, limit, store_text = 0, self._batch_chars(), self._writer.state.store_text
        for key, text in changes.texts(changes.to_tag):
            if text is None:
                changes.update.entries[key["source"]].complete = False
                continue
            rows.append((key["source"], key["doc_id"], key["text_hash"], text))
            size += len(text) + DOCUMENT_CHARS
            if size >= limit:
                yield DocumentBatch.of(rows, size, store_text)
                rows, size, limit = [], 0, self._batch_chars()
        if rows:
            yield DocumentBatch.of(rows, size, store_text)

    def _batch_chars(self) -> float:
        """Batches shrink towards the end, so that the actors finish together."""
        tail_limit = self._unsent_chars / (4 * self._pool.size)
        return max(MIN_BATCH_CHARS, min(self._target_chars, tail_limit, MAX_BATCH_CHARS))

    def _is_backlogged(self) -> bool:
        per_actor, sizes = len(self._in_flight) / self._pool.size, (n for _, n in self._in_flight.values())
        return per_actor >= BATCHES_PER_ACTOR or (per_actor > 1 and sum(sizes) > BACKLOG_CHARS)

    def _receive(self) -> None:
        if tagged := self._pool.take():
            part, size = self._in_flight.pop(tagged.id)
            part.journal.add(tagged.rows)
            self._count(tagged)
            if tagged.seconds:
                ideal = min(BATCH_SECONDS * size / tagged.seconds, MAX_BATCH_CHARS)
                self._target_chars += (max(DEFAULT_BATCH_CHARS, ideal) - self._target_chars) / 4
            self._publish_if_done(part)
        for part in self._open:
            part.journal.save_if_due()

    def _count(self, tagged: TaggedBatch) -> None:
        stats, rows = self._stats, tagged.rows
        documents, words = pc.count(rows["word_count"]).as_py(), pc.sum(rows["word_count"]).as_py() or 0
        stats.tagged += documents
        stats.words += words
        stats.peak_memory = max(stats.peak_memory, tagged.peak_memory)
        stats.count_mentions(rows)
        self._progress.tagged(documents, words)

    def _publish_if_done(self, part: _OpenPart) -> None:
        if part.all_sent and all(other is not part for other, _ in self._in_flight.values()):
            part.journal.save()
            merge_part(self._writer, self._writer.part(part.changes.plan.number), part.changes.update)
            self._writer.drop_journal(part.changes.plan.number)
            self._open.remove(part)
