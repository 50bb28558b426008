"""P4E's localizers against listing every path and every span."""

import math
import re
from itertools import pairwise, product

import pytest
import torch

from clozetag.model.constants import EventConstants
from clozetag.model.events.ablations import QaLocalizer, SpanLocalizer
from clozetag.model.events.localization import CrfLocalizer

WIDTH = 6


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def sentences(*lengths):
    """States, and the hints of the paper's model: none."""
    return [3 * torch.randn(n, WIDTH) for n in lengths], [torch.zeros(n, 4) for n in lengths]


def crf(attention, seed):
    torch.manual_seed(seed)
    localizer = CrfLocalizer(WIDTH, WIDTH if attention else None, EventConstants())
    for weights in localizer.crf.parameters():
        weights += torch.randn_like(weights)
    return localizer


def emissions(localizer, states):
    """Equations 7 and 8, a word at a time."""
    rows = []
    for own in states:
        row = localizer.linear.weight @ own + localizer.linear.bias
        if attention := localizer.attention:
            query = attention.query.weight @ own
            pulls = [math.exp(query @ (attention.key.weight @ other) / math.sqrt(WIDTH)) for other in states]
            for pull, other in zip(pulls, states, strict=True):
                row = row + pull / sum(pulls) * (attention.value.weight @ other)
        rows.append(row.tolist())
    return rows


def path_scores(localizer, states):
    """The exponent of equation 6 for each well-formed path, by its triggers."""
    scores, rows, weights = {}, emissions(localizer, states), localizer.crf
    for tags in product(range(3), repeat=len(states)):
        path = "".join("OBI"[tag] for tag in tags)
        if "OI" not in "O" + path:
            score = weights.start_transitions[tags[0]] + weights.end_transitions[tags[-1]]
            score += sum(weights.transitions[step] for step in pairwise(tags))
            score += sum(row[tag] for row, tag in zip(rows, tags, strict=True))
            scores[tuple(match.span() for match in re.finditer("BI*", path))] = float(score)
    return scores


@pytest.mark.parametrize("attention", [True, False])
def test_emissions_whatever_the_padding(attention):
    localizer = crf(attention, 0)
    states, hints = sentences(1, 5, 3)
    found, real = localizer.emissions(states, hints)
    for rows, kept, sentence in zip(found, real, states, strict=True):
        torch.testing.assert_close(rows[kept], torch.tensor(emissions(localizer, sentence)))


@pytest.mark.parametrize("attention", [True, False])
def test_likelihood_of_every_path(attention):
    """Among them: no trigger, several, two side by side, and one of several words."""
    localizer = crf(attention, 1)
    (short, long), (hints, more) = sentences(4, 6)
    scores = path_scores(localizer, short)
    assert {(), ((0, 1), (1, 3)), ((0, 1), (2, 4))} <= scores.keys()
    log_total = math.log(sum(map(math.exp, scores.values())))
    losses = localizer.loss([short] * len(scores) + [long], [hints] * len(scores) + [more], [*scores, ()])
    assert losses[:-1].tolist() == pytest.approx([log_total - score for score in scores.values()], abs=1e-4)


@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_path(attention, seed):
    localizer = crf(attention, seed)
    states, hints = sentences(5, 1, 3, 4)
    for sentence, found in zip(states, localizer.decode(states, hints), strict=True):
        scores = path_scores(localizer, sentence)
        assert tuple(found) == max(scores, key=scores.get)


def edges(localizer, states):
    return (states @ localizer.edges.weight.T + localizer.edges.bias).T.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_qa_takes_the_best_first_and_last_word_in_order(seed):
    torch.manual_seed(seed)
    localizer = QaLocalizer(WIDTH)
    states, hints = sentences(1, 4, 9)
    for sentence, found in zip(states, localizer.decode(states, hints), strict=True):
        firsts, lasts = edges(localizer, sentence)
        spans = {(a, b + 1): x + y for a, x in enumerate(firsts) for b, y in enumerate(lasts) if a <= b}
        assert found == [max(spans, key=spans.get)]


def test_qa_loss_is_the_mean_over_the_triggers():
    torch.manual_seed(0)
    localizer = QaLocalizer(WIDTH)
    states, hints = sentences(5)
    firsts, lasts = (
        [math.log(sum(map(math.exp, side))) - x for x in side] for side in edges(localizer, states[0])
    )
    losses = localizer.loss(states * 3, hints * 3, [[(1, 3)], [(0, 1), (3, 5)], []])
    wanted = [firsts[1] + lasts[2], (firsts[0] + lasts[0] + firsts[3] + lasts[4]) / 2, 0]
    assert losses.tolist() == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("length", [1, 4, 8])
def test_the_span_classifier_judges_each_span_of_up_to_five_words(length):
    torch.manual_seed(length)
    localizer = SpanLocalizer(WIDTH)
    localizer.by_length += torch.randn(5)
    states, hints = sentences(length)
    firsts, lasts = edges(localizer, states[0])
    likely = {
        (a, b + 1): 1 / (1 + math.exp(-(x + y + localizer.by_length[b - a])))
        for a, x in enumerate(firsts)
        for b, y in enumerate(lasts)
        if 0 <= b - a < 5
    }
    assert localizer.decode(states, hints) == [
        [span for span, probability in likely.items() if probability > 0.5]
    ]
    for triggers in ([], [(0, 1), (length - 1, length)]):
        wanted = -sum(
            math.log(probability if span in triggers else 1 - probability)
            for span, probability in likely.items()
        )
        assert localizer.loss(states, hints, [triggers]).item() == pytest.approx(wanted, rel=1e-4)
