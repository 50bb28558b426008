"""Making scores mean what they say, and choosing thresholds, from a labelled sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_BINS = 10


@dataclass(frozen=True)
class Verdicts:
    """Mentions that a model found at a low threshold."""

    values: Floats
    """Log odds or scores."""
    correct: NDArray[np.bool_]
    labelled: int
    """How many there were to find."""

    def curve(self) -> tuple[Floats, Floats, Floats]:
        """Each distinct value, falling, with the precision and the recall of the mentions that reach it."""
        order = np.argsort(-self.values, kind="stable")
        values, hits = self.values[order], np.cumsum(self.correct[order])
        last = np.flatnonzero(np.diff(values, append=-np.inf))
        return values[last], hits[last] / (last + 1), hits[last] / max(self.labelled, 1)

    def reliability(self) -> list[tuple[float, float, int]]:
        """For each tenth of the scores that has mentions: their mean score, the share right, their number."""
        bins = np.minimum(self.values * _BINS, _BINS - 1).astype(int)
        members = (bins == number for number in np.unique(bins))
        return [(float(self.values[m].mean()), float(self.correct[m].mean()), int(m.sum())) for m in members]


def platt(verdicts: Verdicts, slope: float, shift: float) -> tuple[float, float]:
    """The logistic fit of being correct to the log odds. A small sample stays near the given line."""
    inputs = np.stack([verdicts.values, np.ones_like(verdicts.values)], axis=1)  # [mentions, 2]
    line = prior = np.array([slope, shift])
    pull = np.diag([4.0, 0.5])  # How firmly the slope and the shift are held to the prior.

    def loss(line: Floats) -> float:
        signed = np.where(verdicts.correct, -1, 1) * (inputs @ line)
        return float(np.logaddexp(0, signed).sum() + (line - prior) @ pull @ (line - prior) / 2)

    for _ in range(50):  # Newton's method, each step halved as often as helps.
        scores = 0.5 + 0.5 * np.tanh(inputs @ line / 2)
        gradient = inputs.T @ (scores - verdicts.correct) + pull @ (line - prior)
        step = np.linalg.solve((inputs.T * scores * (1 - scores)) @ inputs + pull, gradient)
        line = min((line - step / 2**halvings for halvings in range(12)), key=loss)
    return max(float(line[0]), 0.05), float(line[1])


def best_threshold(verdicts: Verdicts, precision: float | None) -> float | None:
    """The score that gives the best F1 or, if one is wanted, the most recall at that precision."""
    if not verdicts.correct.any():
        return None
    scores, precisions, recalls = verdicts.curve()
    merit = 2 * precisions * recalls / np.maximum(precisions + recalls, 1e-9)
    if precision is not None:
        merit = np.where(precisions >= precision, 1 + recalls, precisions)
    best = int(merit.argmax())
    # Halfway to the next score, as neither mention is to be decided by rounding.
    return float((scores[best] + scores[best + 1]) / 2 if best + 1 < len(scores) else 0.99 * scores[best])
