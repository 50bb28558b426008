import json

import numpy as np
import pytest

from clozetag.document import Document, Mention
from clozetag.evaluate.compare_models import paired_scores
from clozetag.evaluate.scores import score
from clozetag.labels.examples import Example, Label

TEXT = "abcdefgh"


def tagged(places):
    return Document(TEXT, [(0, 8)], [Mention("xy"[n % 2], TEXT[n], n, n + 1, 0.9) for n in places], [])


def labelled(places, line=0):
    return Example(TEXT, tuple(Label("xy"[n % 2], n, n + 1) for n in places), None, line)


def test_each_change_is_named():
    result = paired_scores([labelled([0, 1, 4], line=7)], [tagged([0, 2, 4])], [tagged([1, 3, 4])])
    changes = [(one.line, one.text, one.change) for one in result.changes]
    assert changes == [
        (7, "a", "lost"),
        (7, "b", "gained"),
        (7, "c", "mistake_gone"),
        (7, "d", "new_mistake"),
    ]
    assert result.entities is None and result.events.by_type["y"].difference == pytest.approx(2 / 3)


def test_the_interval_is_that_of_a_plain_paired_bootstrap():
    draw = np.random.default_rng(0)
    truth = draw.random((200, 8)) < 0.2
    a = truth ^ (draw.random(truth.shape) < 0.15)
    b = np.where(draw.random(truth.shape) < 0.2, truth, a)
    examples = [labelled(np.flatnonzero(row).tolist()) for row in truth]
    first, second = ([tagged(np.flatnonzero(row).tolist()) for row in found] for found in (a, b))
    result = paired_scores(examples, first, second).events
    assert (result.a.f1, result.b.f1) == (score(examples, first).events.f1, score(examples, second).events.f1)

    def f1(found, rows, columns):
        found, right = found[rows][:, columns], truth[rows][:, columns]
        return 2 * (found & right).sum() / (found.sum() + right.sum())

    for columns, ours in ((slice(None), result), (slice(0, None, 2), result.by_type["x"])):
        gains = [f1(b, rows, columns) - f1(a, rows, columns) for rows in draw.integers(0, 200, (2000, 200))]
        assert ours.interval == pytest.approx(np.percentile(gains, [2.5, 97.5]), abs=0.005)
    assert paired_scores(examples, first, first).events.interval == (0, 0)


def test_two_models(clozetag, tiny_model, deaf_model, examples):
    arguments = "compare", tiny_model, deaf_model, "--examples", examples
    status, out, _ = clozetag(*arguments, "--json")
    result = json.loads(out)
    assert status == 0 and result["b"]["model_id"] == "deaf"
    assert result["events"]["interval"][1] < 0 and result["entities"]["interval"] == [0, 0]
    lost = [one for one in result["changes"] if one["change"] == "lost"]
    assert len(lost) == result["events"]["a"]["correct"] > 0
    shown = clozetag(*arguments)[1]
    assert "B is worse" in shown and f"[{lost[0]['text']}: {lost[0]['type']}]" in shown

    status, _, err = clozetag("compare", tiny_model, deaf_model)
    assert status == 2 and "--examples" in err
