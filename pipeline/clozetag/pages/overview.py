"""What a report shows of a folder's tables. Each query is one pass, and returns a bounded number of rows."""

import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from clozetag.corpus.causes import cause_code
from clozetag.tables.database import SENTENCE_KEY, Database
from clozetag.tables.run_history import SCORE_BINS

COMMONEST = 8
PAGE_ROWS = 20_000
SAMPLES, SAMPLES_PER_BAND = 1200, (2, 25)
CONTEXT_CHARS = 160
ID_CHARS = 500

_BIN = f"least(floor(score * {SCORE_BINS}), {SCORE_BINS - 1})::INTEGER"
_COMMONEST = f"""
SELECT section, type, min_by((form, n), (-n, form), {COMMONEST}) FROM (
    -- A trigger is the same word at the start of a sentence. A name is not: US and us.
    SELECT section, type, left(if(section = 'events', lower(text), text), 80) AS form, count(*) AS n
    FROM mentions GROUP BY ALL
) GROUP BY ALL
"""
# A band is a tenth of one type's score range. Subsampling first keeps the sentences out of a large sort.
_SAMPLES = f"""
WITH banded AS NOT MATERIALIZED (
    SELECT *, {_BIN} // 2 AS band, hash({SENTENCE_KEY}, start_char, type) AS draw FROM mentions
),
bands AS (SELECT section, type, band, ceil(count(*) / 500)::UBIGINT AS stride FROM banded GROUP BY ALL),
sampled AS (
    SELECT DISTINCT ON (section, type, band, text, sentence) *
    FROM banded JOIN bands USING (section, type, band) WHERE draw % stride = 0 ORDER BY draw
),
-- Every wording comes once before any comes twice.
ranked AS (
    SELECT *, row_number() OVER (PARTITION BY section, type, band, text ORDER BY draw) AS repeat FROM sampled
)
SELECT section, type, score, source, doc_id, date, text, sentence, start_char - sentence_start FROM ranked
QUALIFY row_number() OVER (PARTITION BY section, type, band ORDER BY repeat, draw) <= $each
ORDER BY repeat, hash(draw)
"""
_REASONS = """
CREATE OR REPLACE TEMP TABLE reasons AS
SELECT reason, source, count(*), min((position, excerpt)) FROM rejects GROUP BY ALL
"""

TypeKey = tuple[str, str]
"""A section, and a type in it."""


@dataclass(frozen=True)
class MentionSample:
    section: str
    type: str
    score: float
    source: str
    doc_id: str
    date: datetime.date | None
    before: str
    text: str
    after: str


@dataclass(frozen=True)
class RejectGroup:
    """The rejects that share a cause's code, with the first of them as an example."""

    code: str
    rows: int
    sources: int
    reason: str
    source: str
    position: int | None
    excerpt: str


@dataclass
class Overview:
    documents: int
    words: int
    rejects: int
    score_counts: dict[TypeKey, list[int]]
    commonest: dict[TypeKey, list[tuple[str, int]]]
    causes: list[RejectGroup]
    samples: list[MentionSample]


def read_overview(db: Database) -> Overview:
    [(documents, words)] = db.rows("SELECT count(*), coalesce(sum(word_count), 0) FROM documents")
    [(rejects,)] = db.rows("SELECT count(*) FROM rejects")
    counts: defaultdict[TypeKey, list[int]] = defaultdict(lambda: [0] * SCORE_BINS)
    for section, name, bin_, mentions in db.rows(
        f"SELECT section, type, {_BIN}, count(*) FROM mentions GROUP BY ALL"
    ):
        counts[section, name][bin_] = mentions
    bands = len({(key, bin_ // 2) for key, bins in counts.items() for bin_, n in enumerate(bins) if n})
    low, high = SAMPLES_PER_BAND
    each = min(max(SAMPLES // max(bands, 1), low), high)
    return Overview(
        documents,
        words,
        rejects,
        dict(counts),
        commonest={(section, name): texts for section, name, texts in db.rows(_COMMONEST)},
        causes=_causes(db),
        samples=[_sample(row) for row in db.rows(_SAMPLES, {"each": each})],
    )


def _causes(db: Database) -> list[RejectGroup]:
    """Commonest first. Every reject may have a reason of its own, so they are fetched a page at a time."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, tuple[str, int, str, str]] = {}
    [(total,)] = db.rows(_REASONS)
    for start in range(0, total, PAGE_ROWS):
        for reason, source, rows, (position, excerpt) in db.rows(
            f"FROM reasons WHERE rowid >= {start} AND rowid < {start + PAGE_ROWS}"
        ):
            code, example = cause_code(reason), (source, position or 0, reason, excerpt or "")
            counts[code][source] += rows
            examples[code] = min(examples.get(code, example), example)
    causes = [
        RejectGroup(code, counts[code].total(), len(counts[code]), reason, source, position or None, excerpt)
        for code, (source, position, reason, excerpt) in examples.items()
    ]
    return sorted(causes, key=lambda cause: (-cause.rows, cause.code))


def _sample(row: tuple[Any, ...]) -> MentionSample:
    section, name, score, source, doc_id, date, text, sentence, start = row
    before, after = sentence[:start], sentence[start + len(text) :]
    if len(before) > CONTEXT_CHARS:
        before = "…" + before[-CONTEXT_CHARS:]
    if len(doc_id) > ID_CHARS:  # URLs and paths differ at their ends.
        doc_id = f"{doc_id[: ID_CHARS // 2]}…{doc_id[-ID_CHARS // 2 :]}"
    return MentionSample(section, name, score, source, doc_id, date, before, _cut(text), _cut(after))


def _cut(text: str) -> str:
    return text if len(text) <= CONTEXT_CHARS else text[:CONTEXT_CHARS] + "…"
