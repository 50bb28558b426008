"""Typed spans before any threshold, and how those of the cloze and of a tagger become one answer."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

_THRESHOLDS = [step / 200 for step in range(201)]


class Prediction(NamedTuple):
    start: int
    end: int
    type: int
    odds: float
    """The log odds that it is right."""
    probability: float = 0.0
    """In a hybrid, that of the type's words at the mask: the left side of equation 2."""


def apart(guesses: Iterable[Prediction], first: Sequence[Prediction] = ()) -> list[Prediction]:
    """In the order of the text. Of guesses that overlap, one among `first` stays, else the likeliest."""
    kept = list(first)
    for one in sorted(guesses, key=lambda guess: -guess.odds):
        if all(one.end <= other.start or other.end <= one.start for other in kept):
            kept.append(one)
    return sorted(kept)


def merged(cloze: Iterable[Prediction], tagged: Iterable[Prediction], threshold: float) -> list[Prediction]:
    """Equation 2: the cloze where it is sure enough, and the tagger everywhere else."""
    return apart(tagged, first=apart(one for one in cloze if one.probability > threshold))


class Trial(NamedTuple):
    """A labelled passage. A right answer is a start, an end and a type."""

    cloze: Sequence[Prediction]
    tagged: Sequence[Prediction]
    right: Collection[tuple[int, int, int]]


def best_threshold(trials: Sequence[Trial]) -> float:
    """The lowest of those with the best F1."""

    def f1(threshold: float) -> float:
        hits = [
            guess[:3] in one.right for one in trials for guess in merged(one.cloze, one.tagged, threshold)
        ]
        return 2 * sum(hits) / max(len(hits) + sum(len(one.right) for one in trials), 1)

    return max(_THRESHOLDS, key=f1)
