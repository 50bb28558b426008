"""What a report shows of a folder's tables. Each query is one pass, and returns a bounded number of rows."""

import datetime
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from clozetag.corpus.causes import cause_code
from clozetag.tables.query import SENTENCE_KEY, Tables
from clozetag.tables.run_history import SCORE_BINS

COMMONEST = 8
PAGE_ROWS = 20_000
SAMPLES, SAMPLES_PER_BAND = 1200, (2, 25)
CONTEXT_CHARS = 160
ID_CHARS = 500

_BIN = f"least(floor(score * {SCORE_BINS}), {SCORE_BINS - 1})::INTEGER"
_COMMONEST = f"""
SELECT section, type, min_by((said, n), (-n, said), {COMMONEST}) FROM (
    -- A trigger is the same word at the start of a sentence. A name is not: US and us.
    SELECT section, type, left(if(section = 'events', lower(text), text), 80) AS said, count(*) AS n
    FROM mentions GROUP BY ALL
) GROUP BY ALL
"""
# A band is a type's tenth of the scores. Thinning each first keeps the sentences out of a large sort.
_SAMPLES = f"""
WITH banded AS NOT MATERIALIZED (
    SELECT *, {_BIN} // 2 AS band, hash({SENTENCE_KEY}, start_char, type) AS lot FROM mentions
),
bands AS (SELECT section, type, band, ceil(count(*) / 500)::UBIGINT AS stride FROM banded GROUP BY ALL),
thinned AS (
    SELECT DISTINCT ON (section, type, band, text, sentence) *
    FROM banded JOIN bands USING (section, type, band) WHERE lot % stride = 0 ORDER BY lot
),
-- Every wording comes once before any comes twice.
turns AS (
    SELECT *, row_number() OVER (PARTITION BY section, type, band, text ORDER BY lot) AS turn FROM thinned
)
SELECT section, type, score, source, doc_id, date, text, sentence, start_char - sentence_start FROM turns
QUALIFY row_number() OVER (PARTITION BY section, type, band ORDER BY turn, lot) <= $each
ORDER BY turn, hash(lot)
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
    commonest: dict[TypeKey, list[tuple[str, int]]] = field(default_factory=dict)
    causes: list[RejectGroup] = field(default_factory=list)
    samples: list[MentionSample] = field(default_factory=list)


def read_overview(tables: Tables) -> Overview:
    [(documents, words)] = tables.rows("SELECT count(*), coalesce(sum(word_count), 0) FROM documents")
    [(rejects,)] = tables.rows("SELECT count(*) FROM rejects")
    counts: defaultdict[TypeKey, list[int]] = defaultdict(lambda: [0] * SCORE_BINS)
    for section, name, place, mentions in tables.rows(
        f"SELECT section, type, {_BIN}, count(*) FROM mentions GROUP BY ALL"
    ):
        counts[section, name][place] = mentions
    bands = len({(key, place // 2) for key, bins in counts.items() for place, n in enumerate(bins) if n})
    least, most = SAMPLES_PER_BAND
    each = min(max(SAMPLES // max(bands, 1), least), most)
    return Overview(
        documents,
        words,
        rejects,
        dict(counts),
        commonest={(section, name): texts for section, name, texts in tables.rows(_COMMONEST)},
        causes=_causes(tables),
        samples=[_sample(*row) for row in tables.rows(_SAMPLES, {"each": each})],
    )


def _causes(tables: Tables) -> list[RejectGroup]:
    """Commonest first. Every reject may have a reason of its own, so they are fetched a page at a time."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, tuple[str, int, str, str]] = {}
    [(total,)] = tables.rows(_REASONS)
    for start in range(0, total, PAGE_ROWS):
        for reason, source, rows, (position, excerpt) in tables.rows(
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


def _sample(
    section: str,
    name: str,
    score: float,
    source: str,
    doc_id: str,
    date: datetime.date | None,
    text: str,
    sentence: str,
    start: int,
) -> MentionSample:
    before, after = sentence[:start], sentence[start + len(text) :]
    if len(before) > CONTEXT_CHARS:
        before = "…" + before[-CONTEXT_CHARS:]
    if len(doc_id) > ID_CHARS:  # URLs and paths differ at their ends.
        doc_id = f"{doc_id[: ID_CHARS // 2]}…{doc_id[-ID_CHARS // 2 :]}"
    return MentionSample(section, name, score, source, doc_id, date, before, _cut(text), _cut(after))


def _cut(text: str) -> str:
    return text if len(text) <= CONTEXT_CHARS else text[:CONTEXT_CHARS] + "…"
