"""Precision, recall and F1 of tagged documents against labelled examples: micro, by exact span and type."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, computed_field

from clozetag.document import Document, Span
from clozetag.labels.examples import SECTIONS, Example, Label

_RESAMPLES = 1000


class Counts(BaseModel):
    """A ratio with nothing to count is 0."""

    labelled: int
    found: int
    correct: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def precision(self) -> float:
        return self.correct / max(self.found, 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def recall(self) -> float:
        return self.correct / max(self.labelled, 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.labelled + self.found, 1)


class SectionScores(Counts):
    examples: int
    f1_interval: tuple[float, float]
    """95%, by resampling the examples."""
    by_type: dict[str, Counts]
    identification: Counts
    """Of the types that each sentence holds, wherever in it they are."""
    lower_case: Counts
    """Of the mentions that have no capital."""
    candidate_recall: float | None = None
    """The fraction of labelled entities that were candidates: the most that recall could be."""


class Scores(BaseModel):
    """A section is None if no example is annotated for it."""

    events: SectionScores | None = None
    entities: SectionScores | None = None


@dataclass(frozen=True)
class Alignment:
    """One example's labels of one section, beside what was found."""

    example: Example
    document: Document
    labelled: set[Label]
    scores: dict[Label, float]
    """Of what was found, in the order of the text."""

    @cached_property
    def found(self) -> set[Label]:
        return set(self.scores)

    def sentence(self, label: Label) -> int:
        """The index of the sentence in which it starts."""
        return max(0, bisect_right(self.document.sentences, label.start, key=lambda span: span[0]) - 1)


def align(
    examples: Iterable[Example], documents: Iterable[Document], section: str, types: Collection[str] = ()
) -> Iterator[Alignment]:
    """The examples that are annotated for the section. If `types` names any, the others are left out."""
    for example, document in zip(examples, documents, strict=True):
        if (labels := getattr(example, section)) is not None:
            labelled = {label for label in labels if not types or label.type in types}
            mentions = (one for one in getattr(document, section) if not types or one.type in types)
            yield Alignment(example, document, labelled, {Label.of(one): one.score for one in mentions})


def score(
    examples: Sequence[Example],
    documents: Iterable[Document],
    *,
    candidates: Iterable[Collection[Span]] | None = None,
    types: Collection[str] = (),
    seed: int = 0,
) -> Scores:
    """`documents` and `candidates` have an item for each example."""
    documents = list(documents)
    compared = {section: list(align(examples, documents, section, types)) for section in SECTIONS}
    scores = Scores(**{section: _section(rows, seed) for section, rows in compared.items() if rows})
    if scores.entities and scores.entities.labelled and candidates is not None:
        offered = zip(examples, candidates, strict=True)
        annotated = (set(spans) for one, spans in offered if one.entities is not None)
        pairs = zip(compared["entities"], annotated, strict=True)
        reached = sum((label.start, label.end) in spans for row, spans in pairs for label in row.labelled)
        scores.entities.candidate_recall = reached / scores.entities.labelled
    return scores


def _section(rows: list[Alignment], seed: int) -> SectionScores:
    labelled = Counter(label.type for row in rows for label in row.labelled)
    found = Counter(label.type for row in rows for label in row.found)
    correct = Counter(label.type for row in rows for label in row.labelled & row.found)
    return SectionScores(
        labelled=labelled.total(),
        found=found.total(),
        correct=correct.total(),
        examples=len(rows),
        f1_interval=_f1_interval(rows, seed),
        by_type={
            name: Counts(labelled=labelled[name], found=found[name], correct=correct[name])
            for name in sorted(labelled | found)
        },
        identification=_count(rows, _by_sentence),
        lower_case=_count(rows, _lower_case),
    )


def _by_sentence(row: Alignment, labels: set[Label]) -> set[tuple[int, str]]:
    return {(row.sentence(label), label.type) for label in labels}


def _lower_case(row: Alignment, labels: set[Label]) -> set[Label]:
    return {label for label in labels if row.example.text[label.start : label.end].islower()}


def _count(rows: list[Alignment], view: Callable[[Alignment, set[Label]], set[Any]]) -> Counts:
    pairs = ((view(row, row.labelled), view(row, row.found)) for row in rows)
    sizes = [(len(labelled), len(found), len(labelled & found)) for labelled, found in pairs]
    labelled, found, correct = map(sum, zip(*sizes, strict=True))
    return Counts(labelled=labelled, found=found, correct=correct)


def resampled_sums(counts: ArrayLike, seed: int) -> NDArray[np.int64]:
    """From a row of counts for each example, the columns' sums in each bootstrap resample."""
    # Examples with the same counts are interchangeable, so a resample is one draw over the distinct counts.
    distinct, repeats = np.unique(counts, axis=0, return_counts=True)
    examples = repeats.sum()
    sums = np.random.default_rng(seed).multinomial(examples, repeats / examples, _RESAMPLES) @ distinct
    return sums[sums.any(axis=1)]  # A resample with no mention has no F1.


def interval(figures: NDArray[np.float64]) -> tuple[float, float]:
    """The middle 95% of the resamples' figures."""
    low, high = np.percentile(figures, [2.5, 97.5]) if len(figures) else (0, 0)
    return float(low), float(high)


def _f1_interval(rows: list[Alignment], seed: int) -> tuple[float, float]:
    counts = [(2 * len(row.labelled & row.found), len(row.labelled) + len(row.found)) for row in rows]
    sums = resampled_sums(counts, seed)
    return interval(sums[:, 0] / sums[:, 1])
