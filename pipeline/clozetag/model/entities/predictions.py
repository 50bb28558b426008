"""Typed spans before any threshold."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Prediction(NamedTuple):
    start: int
    end: int
    type: int
    logit: float
    """The log odds that it is right."""
    probability: float = 0.0
    """In a hybrid, that of the type's words at the mask: the left side of equation 2."""


def without_overlaps(predictions: Iterable[Prediction], first: Sequence[Prediction] = ()) -> list[Prediction]:
    """In the order of the text. Of those that overlap, one among `first` stays, else the likeliest."""
    kept = list(first)
    for one in sorted(predictions, key=lambda prediction: -prediction.logit):
        if all(one.end <= other.start or other.end <= one.start for other in kept):
            kept.append(one)
    return sorted(kept)
