"""Between the teacher's scores, which each type cuts at its own threshold, and the student's probabilities.

logit(probability) = steepness * (logit(score) - logit(threshold))
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clozetag.model.constants import StudentConstants

# The teacher's mentions down to this many logits under its threshold become soft labels.
_SOFT_LABEL_RANGE = 2.0


def probability_of(
    scores: ArrayLike, thresholds: ArrayLike, constants: StudentConstants
) -> NDArray[np.float64]:
    return _sigmoid(constants.steepness * (_log_odds(scores) - _log_odds(thresholds)))


def score_of(
    probabilities: ArrayLike, thresholds: ArrayLike, constants: StudentConstants
) -> NDArray[np.float64]:
    """The inverse of `probability_of`. At a threshold of 0 it has none, and the score is the probability."""
    scores = _sigmoid(_log_odds(thresholds) + _log_odds(probabilities) / constants.steepness)
    return np.where(np.greater(thresholds, 0), scores, probabilities)


def lowered(threshold: float) -> float:
    return min(threshold, float(_sigmoid(_log_odds(threshold) - _SOFT_LABEL_RANGE)))


def _log_odds(values: ArrayLike) -> NDArray[np.float64]:
    inside = np.clip(np.asarray(values, dtype=np.float64), 1e-6, 1 - 1e-6)
    return np.log(inside / (1 - inside))


def _sigmoid(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-values))
