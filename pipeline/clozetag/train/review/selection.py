"""Active learning from the stored tags alone: greedy uncertainty sampling, with diminishing returns.

A sentence's utility is the sum, over its distinct mentions with score p, of

    max(4p(1 - p), 0.15) * sqrt(phrase count) / type count ** 0.25 / (1 + phrase seen) / sqrt(1 + type seen)

Counts are in the corpus: one correction of a frequent phrase mends many tags, and a rare type gets more.
"Seen" counts the sentences selected so far and, for types, the examples.
"""

import heapq
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from clozetag.document import Mention
from clozetag.labels.examples import SECTIONS, Example, count_labels, sentence_examples
from clozetag.tables.database import SENTENCE_KEY, Database
from clozetag.tables.metadata import ModelInfo

# Longer ones are mostly tables, lists and pieces of either.
MAX_SENTENCE_CHARS = 450
# A model of few examples is often wrong where it is sure.
_MIN_UNCERTAINTY = 0.15
_USUAL_MENTIONS = 3

_Type = tuple[str, str]
_Phrase = tuple[_Type, str]
SAMPLED_MENTIONS = 40_000

# Rows of an earlier model may have types that the labelling config lacks.
_SAMPLE_SQL = f"""
WITH known AS NOT MATERIALIZED (
    SELECT *, {SENTENCE_KEY} AS lot FROM mentions
    WHERE list_contains(if(section = 'events', $events::TEXT[], $entities::TEXT[]), type)
),
strides AS (SELECT section, type, ceil(count(*) / $each)::UBIGINT AS stride FROM known GROUP BY ALL),
drawn AS (SELECT lot FROM known JOIN strides USING (section, type) WHERE lot % stride = 0)
SELECT source, doc_id, sentence_start, sentence,
    section, type, text, start_char - sentence_start, end_char - sentence_start, score
FROM known SEMI JOIN drawn USING (lot)
WHERE length(sentence) BETWEEN 1 AND {MAX_SENTENCE_CHARS}
ORDER BY lot, source, doc_id, sentence_start, sentence, start_char, type
"""


@dataclass(frozen=True)
class TaggedSentence:
    """Its mentions' offsets are into `text`."""

    text: str
    events: list[Mention]
    entities: list[Mention]
    source: str = ""
    doc_id: str = ""

    def uncertainties(self) -> dict[_Phrase, float]:
        uncertainties: dict[_Phrase, float] = {}
        for section in SECTIONS:
            for one in getattr(self, section):
                phrase = (section, one.type), one.text.casefold()
                uncertainties[phrase] = max(
                    4 * one.score * (1 - one.score), uncertainties.get(phrase, _MIN_UNCERTAINTY)
                )
        return uncertainties


def select_sentences(
    sentences: Iterable[TaggedSentence], count: int, examples: Sequence[Example] = (), language: str = "en"
) -> list[TaggedSentence]:
    """Best first, so that a user may stop anywhere. None is among the `examples`, or like another."""
    labelled = {_dedup_key(example.text) for example in (*examples, *sentence_examples(examples, language))}
    distinct = {_dedup_key(one.text): one for one in sentences if len(one.text) <= MAX_SENTENCE_CHARS}
    pool = [one for key, one in distinct.items() if key not in labelled and (one.events or one.entities)]
    uncertainties = [one.uncertainties() for one in pool]
    utility = _Utility(uncertainties, examples)
    # A choice only ever lowers the others' utility, so one that is still ahead when looked at again wins.
    queue = [(-utility.of(some), n) for n, some in enumerate(uncertainties)]
    heapq.heapify(queue)
    chosen: list[TaggedSentence] = []
    while queue and len(chosen) < count:
        _, n = heapq.heappop(queue)
        if queue and (entry := (-utility.of(uncertainties[n]), n)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            chosen.append(pool[n])
            utility.cover(uncertainties[n])
    return chosen


class _Utility:
    def __init__(self, pool: Sequence[dict[_Phrase, float]], examples: Sequence[Example]) -> None:
        phrases = Counter(phrase for uncertainties in pool for phrase in uncertainties)
        types = Counter(type_ for uncertainties in pool for type_, _ in uncertainties)
        self._weights = {phrase: n**0.5 / types[phrase[0]] ** 0.25 for phrase, n in phrases.items()}
        self._phrases: Counter[_Phrase] = Counter()
        self._types = count_labels(examples)

    def of(self, uncertainties: dict[_Phrase, float]) -> float:
        total = sum(
            uncertainty
            * self._weights[phrase]
            / (1 + self._phrases[phrase])
            / math.sqrt(1 + self._types[phrase[0]])
            for phrase, uncertainty in uncertainties.items()
        )
        # Each mention is work for the user, or lists of names would win.
        return total / max(1, len(uncertainties) / _USUAL_MENTIONS)

    def cover(self, uncertainties: dict[_Phrase, float]) -> None:
        self._phrases.update(uncertainties.keys())
        self._types.update(type_ for type_, _ in uncertainties)


def _dedup_key(text: str) -> str:
    """The same for sentences that differ only in spacing, punctuation, letter case or figures."""
    return re.sub(r"[\W\d_]+", "", text.casefold())


def sample_sentences(tables: Database, model: ModelInfo, wanted: int) -> list[TaggedSentence]:
    """A bounded sample that keeps all of a rare type: many times `wanted`, each with all its mentions."""
    each = max(SAMPLED_MENTIONS, 20 * wanted) // len([*model.event_types, *model.entity_types])
    parameters = {"events": model.event_types, "entities": model.entity_types, "each": max(each, 2 * wanted)}
    sentences = []
    for (source, doc_id, _, text), rows in itertools.groupby(
        tables.rows(_SAMPLE_SQL, parameters), itemgetter(slice(4))
    ):
        sentences.append(sentence := TaggedSentence(text, [], [], source, doc_id))
        for row in rows:
            getattr(sentence, row[4]).append(Mention(*row[5:]))
    return sentences
