import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from clozetag.evaluate.calibration import ScoredMentions, best_threshold, platt


def sample(size, seed=0):
    random = np.random.default_rng(seed)
    odds = random.normal(0, 3, size)
    correct = random.random(size) < 1 / (1 + np.exp(-(0.4 * odds - 1)))
    return ScoredMentions(odds, correct, int(correct.sum()))


def test_platt_finds_the_true_line_and_a_small_sample_stays_near_the_old():
    assert platt(sample(20_000), 1, 0) == pytest.approx((0.4, -1), abs=0.05)
    assert platt(ScoredMentions(np.array([2.0]), np.array([True]), 1), 1, 0) == pytest.approx(
        (1, 0), abs=0.25
    )


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_against_scikit_learn(seed):
    odds = sample(300, seed)
    scored = ScoredMentions((1 / (1 + np.exp(-odds.values))).round(2), odds.correct, odds.labelled)
    precisions, recalls, _ = precision_recall_curve(scored.correct, scored.values)

    def reached(precision):
        kept = scored.correct[scored.values >= best_threshold(scored, precision)]
        return kept.mean(), kept.sum() / scored.labelled

    precision, recall = reached(None)
    assert precision * recall / (precision + recall) == pytest.approx(
        (precisions * recalls / (precisions + recalls + 1e-12)).max()
    )
    assert reached(0.5)[1] == pytest.approx(recalls[precisions >= 0.5].max())
