"""Which sentences teach most. It goes by the model's tags alone, so it runs no model.

A sentence is worth the sum of its mentions, and a mention is worth more

- the nearer its score is to a half,
- the oftener the model tags those words so, as one correction then mends many tags,
- the rarer its type is, in the corpus and among the examples,
- and the fewer chosen sentences have those words or that type already.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clozetag.document import Mention
from clozetag.labels.examples import SECTIONS, Example, sentence_examples

# Longer ones are mostly tables, lists and pieces of either.
LONGEST_SENTENCE = 450
# A model of few examples is often wrong where it is sure.
_LEAST_DOUBT = 0.15
_USUAL_MENTIONS = 3

_Type = tuple[str, str]
_Saying = tuple[_Type, str]


@dataclass(frozen=True)
class Sentence:
    """Its mentions' offsets are into `text`."""

    text: str
    events: list[Mention]
    entities: list[Mention]
    source: str = ""
    doc_id: str = ""

    def doubts(self) -> dict[_Saying, float]:
        doubts: dict[_Saying, float] = {}
        for section in SECTIONS:
            for one in getattr(self, section):
                saying = (section, one.type), one.text.casefold()
                doubts[saying] = max(4 * one.score * (1 - one.score), doubts.get(saying, _LEAST_DOUBT))
        return doubts


def choose(
    sentences: Iterable[Sentence], count: int, examples: Sequence[Example] = (), language: str = "en"
) -> list[Sentence]:
    """Best first, so that a user may stop anywhere. None is among the `examples`, or like another."""
    labelled = {_gist(example.text) for example in (*examples, *sentence_examples(examples, language))}
    distinct = {_gist(one.text): one for one in sentences if len(one.text) <= LONGEST_SENTENCE}
    pool = [one for gist, one in distinct.items() if gist not in labelled and (one.events or one.entities)]
    doubts = [one.doubts() for one in pool]
    worth = _Worth(doubts, examples)
    # A choice only ever lowers the others' worth, so one that is still ahead when looked at again wins.
    queue = [(-worth.of(some), n) for n, some in enumerate(doubts)]
    heapq.heapify(queue)
    chosen: list[Sentence] = []
    while queue and len(chosen) < count:
        _, n = heapq.heappop(queue)
        if queue and (entry := (-worth.of(doubts[n]), n)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            chosen.append(pool[n])
            worth.cover(doubts[n])
    return chosen


class _Worth:
    def __init__(self, pool: Sequence[dict[_Saying, float]], examples: Sequence[Example]) -> None:
        sayings = Counter(saying for doubts in pool for saying in doubts)
        types = Counter(type_ for doubts in pool for type_, _ in doubts)
        self._reach = {saying: n**0.5 / types[saying[0]] ** 0.25 for saying, n in sayings.items()}
        self._sayings: Counter[_Saying] = Counter()
        self._types = Counter(
            (section, label.type)
            for example in examples
            for section in SECTIONS
            for label in getattr(example, section) or ()
        )

    def of(self, doubts: dict[_Saying, float]) -> float:
        total = sum(
            doubt * self._reach[saying] / (1 + self._sayings[saying]) / math.sqrt(1 + self._types[saying[0]])
            for saying, doubt in doubts.items()
        )
        # Each mention is work for the user, or lists of names would win.
        return total / max(1, len(doubts) / _USUAL_MENTIONS)

    def cover(self, doubts: dict[_Saying, float]) -> None:
        self._sayings.update(doubts.keys())
        self._types.update(type_ for type_, _ in doubts)


def _gist(text: str) -> str:
    """The same for sentences that differ only in spacing, punctuation, letter case or figures."""
    return re.sub(r"[\W\d_]+", "", text.casefold())
