import pytest

from clozetag.document import Document, Mention
from clozetag.evaluate.compare_models import paired_scores
from clozetag.evaluate.promote import regressions
from clozetag.labels.examples import Example, Label

TEXT = "a b c d e f g h"
LABELS = {0: "strike", 2: "strike", 4: "strike", 6: "layoff", 8: "layoff", 10: "layoff", 12: "layoff"}


def reasons(champion, candidate):
    """Each model is the offsets that it tags."""
    example = Example(TEXT, events=tuple(Label(name, at, at + 1) for at, name in LABELS.items()))

    def tagged(offsets):
        mentions = [Mention(LABELS.get(at, "strike"), TEXT[at], at, at + 1, 1) for at in offsets]
        return [Document(TEXT, [(0, len(TEXT))], mentions, [])]

    return " ".join(regressions(paired_scores([example], tagged(champion), tagged(candidate))))


@pytest.mark.parametrize("candidate", [[0, 6], [2, 8], [0, 2, 6]])
def test_an_equal_or_better_candidate_wins(candidate):
    assert reasons([0, 6], candidate) == ""


@pytest.mark.parametrize(
    ("champion", "candidate", "reason"),
    [
        ([0, 6], [0, 6, 14], "its F1 on events is 40.00, and the champion's 44.44"),
        ([], [14], "1 wrong events and no right one"),
        ([0, 2, 4], [6, 8, 10, 12], "no label of strike"),
    ],
)
def test_a_worse_candidate_loses(champion, candidate, reason):
    assert reason in reasons(champion, candidate)
