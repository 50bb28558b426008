"""Between the teacher's scores, which each type cuts at its own threshold, and the student's shares."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Shares are steeper than scores, so that most of a target is the teacher's yes or no.
_STEEPNESS = 2.0
# The log odds below a threshold down to which the teacher's doubts are worth learning.
_DOUBTS = 2.0


def probability_of(scores: ArrayLike, thresholds: ArrayLike) -> NDArray[np.float64]:
    """A half at the threshold."""
    return _sigmoid(_STEEPNESS * (_log_odds(scores) - _log_odds(thresholds)))


def score_of(shares: ArrayLike, thresholds: ArrayLike) -> NDArray[np.float64]:
    """The inverse of `probability_of`. At a threshold of 0 it has none, and the score is the probability."""
    scores = _sigmoid(_log_odds(thresholds) + _log_odds(shares) / _STEEPNESS)
    return np.where(np.greater(thresholds, 0), scores, shares)


def lowered(threshold: float) -> float:
    return min(threshold, float(_sigmoid(_log_odds(threshold) - _DOUBTS)))


def _log_odds(values: ArrayLike) -> NDArray[np.float64]:
    inside = np.clip(np.asarray(values, dtype=np.float64), 1e-6, 1 - 1e-6)
    return np.log(inside / (1 - inside))


def _sigmoid(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-values))
