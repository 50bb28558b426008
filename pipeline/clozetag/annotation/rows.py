"""From tagged documents to journal rows, a column at a time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa

from clozetag.annotation.batches import Batch
from clozetag.corpus.lines import reject
from clozetag.document import Document
from clozetag.output.layout import MENTION_TABLES
from clozetag.output.schemas import JOURNAL, conform

Tag = Callable[[list[str]], Iterable[Document]]
"""`Tagger.tag`, or the like."""


def journal_rows(batch: Batch, outcomes: Sequence[Document | str]) -> pa.Table:
    """Each document's outcome is its tags, or the reason why it has none."""
    tagged = {n: outcome for n, outcome in enumerate(outcomes) if isinstance(outcome, Document)}
    failed = {n: outcome for n, outcome in enumerate(outcomes) if isinstance(outcome, str)}
    excerpts = [reject(None, "", batch.documents["text"][n].as_py()).excerpt for n in failed]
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
    return pa.concat_tables(tables).combine_chunks()


def _mention_rows(batch: Batch, table: str, tagged: dict[int, Document]) -> pa.Table:
    owners, mentions, sentences, sentence_starts = [], [], [], []
    for n, document in tagged.items():
        if found := getattr(document, table):
            starts = [start for start, _ in document.sentences]
            spans = [document.sentences[bisect_right(starts, mention.start_char) - 1] for mention in found]
            owners += [n] * len(found)
            mentions += found
            sentences += [document.text[start:end] if batch.store_text else "" for start, end in spans]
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
        sentence=sentences,
        sentence_start=sentence_starts,
    )


def _rows(batch: Batch, kind: str, owners: list[int], **columns: Sequence[object]) -> pa.Table:
    table = batch.documents.drop_columns("text").take(pa.array(owners, pa.int64()))
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values, JOURNAL.field(name).type))
    return conform(table, JOURNAL, kind=kind, batch=batch.id)
