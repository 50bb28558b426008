"""The batches that the actors take and return, and the conversion of tagged documents to journal rows."""

import secrets
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from operator import itemgetter

import pyarrow as pa

from clozetag.corpus.causes import Cause, Reason
from clozetag.corpus.records import excerpt_of
from clozetag.document import Document, Mention, Span
from clozetag.tables.layout import ID_COLUMNS, MENTION_TABLES
from clozetag.tables.schemas import JOURNAL, conform, string_schema, table_of

Tag = Callable[[list[str]], Iterable[Document]]
"""`Tagger.tag`, or the like."""

# Each mention is stored with its sentence, which costs the square of a sentence's length. So a longer one,
# as in a table or a transcript with no full stops, is stored in pieces.
MAX_SENTENCE_CHARS, SEGMENT_CHARS = 2_000, 500
# An Arrow column of strings holds 2 GB, and a character takes up to four bytes.
MAX_STORED_CHARS = 250_000_000
TOO_DENSE = Cause.TOO_DENSE.reason(limit=MAX_STORED_CHARS)


@dataclass(frozen=True)
class DocumentBatch:
    id: int
    """Random, as it also tells apart the journal rows of different runs."""
    documents: pa.Table = field(repr=False)
    """source, doc_id, text_hash and text."""
    chars: int
    store_text: bool

    @classmethod
    def of(cls, rows: Sequence[tuple[str, ...]], chars: int, store_text: bool) -> "DocumentBatch":
        return cls(
            secrets.randbits(63), table_of(rows, string_schema(*ID_COLUMNS, "text")), chars, store_text
        )


@dataclass(frozen=True)
class TaggedBatch:
    id: int
    rows: pa.Table = field(repr=False)
    """In the journal's schema."""
    seconds: float = 0.0
    peak_memory: int = 0
    """Of the process that tagged, in bytes."""


def journal_rows(batch: DocumentBatch, outcomes: Sequence[Document | Reason]) -> pa.Table:
    """Each document's outcome is its tags, or the reason why it has none."""
    pairs = zip(outcomes, batch.documents["doc_id"].to_pylist(), strict=True)
    outcomes = [TOO_DENSE if _is_too_dense(outcome, doc_id) else outcome for outcome, doc_id in pairs]
    tagged = {n: outcome for n, outcome in enumerate(outcomes) if isinstance(outcome, Document)}
    failed = {n: outcome for n, outcome in enumerate(outcomes) if isinstance(outcome, str)}
    words = [document.word_count for document in tagged.values()]
    sentences = [len(document.sentences) for document in tagged.values()]
    excerpts = [excerpt_of(batch.documents["text"][n].as_py()) if batch.store_text else "" for n in failed]
    documents = _rows(batch, "documents", list(tagged), word_count=words, sentence_count=sentences)
    mentions = [_mention_rows(batch, table, tagged) for table in MENTION_TABLES]
    rejects = _rows(batch, "rejects", list(failed), reason=list(failed.values()), excerpt=excerpts)
    return pa.concat_tables([documents, *mentions, rejects])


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
    columns = {one.name: [getattr(mention, one.name) for mention in mentions] for one in fields(Mention)}
    sentence = pa.array(list(distinct), pa.string()).take(pa.array(sentences, pa.int64()))
    return _rows(batch, table, owners, **columns, sentence=sentence, sentence_start=sentence_starts)


def _contexts(document: Document, mentions: list[Mention]) -> list[Span]:
    """Each mention's sentence, or the piece of it in which the mention starts."""
    spans = []
    for mention in mentions:
        following = bisect_right(document.sentences, mention.start_char, key=itemgetter(0))
        start, end = document.sentences[following - 1]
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
