"""Calibrating scores and choosing thresholds, from a labelled sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
_BINS = 10


@dataclass(frozen=True)
class ScoredMentions:
    """Mentions that a model found at a low threshold."""

    values: Floats
    """Logits or scores."""
    correct: NDArray[np.bool_]
    labelled: int
    """How many there were to find."""

    def counts(self) -> tuple[Floats, NDArray[np.int64], NDArray[np.int64]]:
        """Each distinct value, falling, with the numbers of correct and of all mentions that reach it."""
        order = np.argsort(-self.values, kind="stable")
        values, hits = self.values[order], np.cumsum(self.correct[order].astype(np.int64))
        last = np.flatnonzero(np.diff(values, append=-np.inf))
        return values[last], hits[last], last + 1

    def curve(self) -> tuple[Floats, Floats, Floats]:
        """Those values, with the precision and the recall at each."""
        values, correct, found = self.counts()
        return values, correct / found, correct / max(self.labelled, 1)

    def reliability(self) -> list[tuple[float, float, int]]:
        """For each tenth of the scores that has mentions: their mean score, precision and number."""
        bins = np.minimum(self.values * _BINS, _BINS - 1).astype(int)
        members = (bins == number for number in np.unique(bins))
        return [(float(self.values[m].mean()), float(self.correct[m].mean()), int(m.sum())) for m in members]


def platt(mentions: ScoredMentions, slope: float, shift: float) -> tuple[float, float]:
    """Platt scaling, P(correct) = sigmoid(slope * logit + shift), with a Gaussian prior at the given two."""
    inputs = np.stack([mentions.values, np.ones_like(mentions.values)], axis=1)  # [mentions, 2]
    weights = prior = np.array([slope, shift])
    penalty = np.diag([4.0, 0.5])  # The prior's precision for the slope and the shift.

    def loss(weights: Floats) -> float:
        signed = np.where(mentions.correct, -1, 1) * (inputs @ weights)
        return float(np.logaddexp(0, signed).sum() + (weights - prior) @ penalty @ (weights - prior) / 2)

    for _ in range(50):  # Newton's method, each step halved as often as helps.
        scores = 0.5 + 0.5 * np.tanh(inputs @ weights / 2)
        gradient = inputs.T @ (scores - mentions.correct) + penalty @ (weights - prior)
        step = np.linalg.solve((inputs.T * scores * (1 - scores)) @ inputs + penalty, gradient)
        weights = min((weights - step / 2**halvings for halvings in range(12)), key=loss)
    return max(float(weights[0]), 0.05), float(weights[1])


def best_cut(correct: ArrayLike, found: ArrayLike, labelled: int, precision: float | None = None) -> int:
    """Of thresholds that give these counts, the first with the best F1, or the most recall at a precision."""
    correct, found = np.asarray(correct), np.asarray(found)
    if precision is None:
        return int((correct / np.maximum(found + labelled, 1)).argmax())
    precisions = correct / np.maximum(found, 1)
    return int(np.where(precisions >= precision, 1 + correct, precisions).argmax())


def best_threshold(mentions: ScoredMentions, precision: float | None) -> float | None:
    if not mentions.correct.any():
        return None
    scores, correct, found = mentions.counts()
    best = best_cut(correct, found, mentions.labelled, precision)
    # Halfway to the next score, as neither mention is to be decided by rounding.
    return float((scores[best] + scores[best + 1]) / 2 if best + 1 < len(scores) else 0.99 * scores[best])
