"""From tagged documents to journal rows, a column at a time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

import pyarrow as pa

from clozetag.annotate.batches import DocumentBatch
from clozetag.corpus.causes import Cause, Reason
from clozetag.corpus.records import excerpt_of
from clozetag.document import Document, Mention, Span
from clozetag.tables.layout import MENTION_TABLES
from clozetag.tables.schemas import JOURNAL, conform

Tag = Callable[[list[str]], Iterable[Document]]
"""`Tagger.tag`, or the like."""

# Each mention is stored with its sentence, which costs the square of a sentence's length. So a longer one,
# as in a table or a transcript with no full stops, is stored in pieces.
MAX_SENTENCE_CHARS, SEGMENT_CHARS = 2_000, 500
# An Arrow column of strings holds 2 GB, and a character takes up to four bytes.
MAX_STORED_CHARS = 250_000_000
TOO_DENSE = Cause.TOO_DENSE.reason(limit=MAX_STORED_CHARS)


def journal_rows(batch: DocumentBatch, outcomes: Sequence[Document | Reason]) -> pa.Table:
    """Each document's outcome is its tags, or the reason why it has none."""
    doc_ids = batch.documents["doc_id"].to_pylist()
    outcomes = [
        TOO_DENSE if _is_too_dense(*pair) else pair[0] for pair in zip(outcomes, doc_ids, strict=True)
    ]
    tagged = {n: outcome for n, outcome in enumerate(outcomes) if isinstance(outcome, Document)}
    failed = {n: outcome for n, outcome in enumerate(outcomes) if isinstance(outcome, str)}
    excerpts = [excerpt_of(batch.documents["text"][n].as_py()) for n in failed]
    tables = [
        _rows(
            batch,
            "documents",
            list(tagged),
            word_count=[document.word_count for document in tagged.values()],
            sentence_count=[len(document.sentences) for document in tagged.values()],
        ),
        *(_mention_rows(batch, table, tagged) for table in MENTION_TABLES),
        _rows(
            batch,
            "rejects",
            list(failed),
            reason=list(failed.values()),
            excerpt=excerpts if batch.store_text else [""] * len(failed),
        ),
    ]
    return pa.concat_tables(tables)


def _mention_rows(batch: DocumentBatch, table: str, tagged: dict[int, Document]) -> pa.Table:
    owners, mentions, sentences, sentence_starts = [], [], [], []
    distinct: dict[str, int] = {}
    for n, document in tagged.items():
        if found := getattr(document, table):
            spans = _contexts(document, found)
            owners += [n] * len(found)
            mentions += found
            texts = (document.text[start:end] if batch.store_text else "" for start, end in spans)
            sentences += [distinct.setdefault(text, len(distinct)) for text in texts]
            sentence_starts += [start for start, _ in spans]
    return _rows(
        batch,
        table,
        owners,
        type=[mention.type for mention in mentions],
        text=[mention.text for mention in mentions],
        start_char=[mention.start_char for mention in mentions],
        end_char=[mention.end_char for mention in mentions],
        score=[mention.score for mention in mentions],
        sentence=pa.array(list(distinct), pa.string()).take(pa.array(sentences, pa.int64())),
        sentence_start=sentence_starts,
    )


def _contexts(document: Document, mentions: list[Mention]) -> list[Span]:
    """Each mention's sentence, or the piece of it in which the mention starts."""
    spans = []
    for mention in mentions:
        start, end = document.sentences[
            bisect_right(document.sentences, mention.start_char, key=itemgetter(0)) - 1
        ]
        if end - start > MAX_SENTENCE_CHARS:
            start += (mention.start_char - start) // SEGMENT_CHARS * SEGMENT_CHARS
            end = max(min(start + SEGMENT_CHARS, end), mention.end_char)
        spans.append((start, end))
    return spans


def _is_too_dense(outcome: Document | str, doc_id: str) -> bool:
    if isinstance(outcome, str):
        return False
    mentions = outcome.events + outcome.entities
    if len(mentions) * len(doc_id) > MAX_STORED_CHARS:
        return True
    if len(mentions) * MAX_SENTENCE_CHARS <= MAX_STORED_CHARS:
        return False
    return sum(end - start for start, end in _contexts(outcome, mentions)) > MAX_STORED_CHARS


def _rows(batch: DocumentBatch, kind: str, owners: list[int], **columns: Sequence[object]) -> pa.Table:
    table = batch.documents.drop_columns("text").take(pa.array(owners, pa.int64()))
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values, JOURNAL.field(name).type))
    return conform(table, JOURNAL, kind=kind, batch=batch.id)
