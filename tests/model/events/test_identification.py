"""P4E's identification against plain arithmetic."""

import math
from itertools import product
from statistics import mean

import pytest
import torch

from clozetag.model.encoder.verbalizer import Verbalizer
from clozetag.train.events.losses import LOSSES
from clozetag.train.events.verbalizers import reciprocal_rank_scores


def minus_log_softmax(logit, among):
    return -math.log(math.exp(logit) / sum(map(math.exp, among)))


def threshold(null, present, absent):
    positive = mean(minus_log_softmax(logit, [null, logit]) for logit in present) if present else 0  # (2)
    return positive + minus_log_softmax(null, [null, *absent])  # (3), (4)


def margin(null, present, absent):
    return mean([max(0, null + 1 - x) for x in present] + [max(0, x - (null - 1)) for x in absent])


def cross_entropy(null, present, absent):
    yes = [minus_log_softmax(logit, [null, logit]) for logit in present]
    return mean(yes + [minus_log_softmax(null, [null, logit]) for logit in absent])


@pytest.mark.parametrize("expected", [threshold, margin, cross_entropy])
def test_losses_for_every_set_of_types_from_none_to_all(expected):
    present = torch.tensor(list(product([False, True], repeat=4)))
    logits = 3 * torch.randn(len(present), 5, generator=torch.Generator().manual_seed(0))
    wanted = [
        expected(row[0].item(), row[1:][held].tolist(), row[1:][~held].tolist())
        for row, held in zip(logits, present, strict=True)
    ]
    assert LOSSES[expected.__name__](logits, present).tolist() == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("held", [[False, False], [True, False], [True, True]])
def test_descent_puts_exactly_the_present_types_above_null(name, held):
    """Equations 2 to 4 as printed, with no minus sign, would do the opposite."""
    present = torch.tensor([held])
    logits = torch.cat([torch.zeros(1, 1), torch.where(present, -2.0, 2.0)], dim=1).requires_grad_()
    for _ in range(30):
        logits = logits - torch.autograd.grad(LOSSES[name](logits, present).sum(), logits)[0]
    assert (logits[0, 1:] > logits[0, 0]).tolist() == held


@pytest.mark.parametrize("name", LOSSES)
def test_huge_logits_leave_loss_and_gradient_finite(name):
    logits = torch.tensor([[0.0, 1e4, -1e4]] * 3, requires_grad=True)
    loss = LOSSES[name](logits, torch.tensor([[False, False], [False, True], [True, True]])).sum()
    loss.backward()
    assert loss.isfinite()
    assert logits.grad.isfinite().all()


def test_equation_5_sums_reciprocal_ranks_over_a_types_sentences():
    generator = torch.Generator().manual_seed(0)
    logits, present = torch.randn(9, 6, generator=generator), torch.rand(9, 3, generator=generator) < 0.5
    present[:, 2] = False
    rows = logits.tolist()
    for type_, scores in enumerate(reciprocal_rank_scores(logits, present)):
        own = [row for row, held in zip(rows, present, strict=True) if held[type_]]
        wanted = [sum(1 / sum(other >= row[word] for other in row) for row in own) for word in range(6)]
        assert scores.tolist() == pytest.approx(wanted)


COMBINED = {
    "mean": lambda logits, _: mean(logits),
    "max": lambda logits, _: max(logits),
    "logsumexp": lambda logits, _: math.log(sum(map(math.exp, logits))),
    "weighted": lambda logits, weights: (
        sum(math.exp(weight) * logit for weight, logit in zip(weights, logits, strict=True))
        / sum(map(math.exp, weights))
    ),
}


@pytest.mark.parametrize("combine", COMBINED)
def test_a_types_verbalizers_combine(combine):
    torch.manual_seed(0)
    verbalizer = Verbalizer([["none"], ["buy", "order", "purchase"], ["fire", "sack"]], 4, combine)
    weight, bias, weights, masks = torch.randn(6, 4), torch.randn(6), torch.randn(6), torch.randn(3, 4)
    verbalizer.initialize(weight, bias)
    if combine == "weighted":
        verbalizer.word_weights.data.copy_(weights)
    for mask, found in zip(masks, verbalizer(masks), strict=True):
        logits = [float(mask @ row + offset) for row, offset in zip(weight, bias, strict=True)]
        wanted = [COMBINED[combine](logits[a:b], weights[a:b].tolist()) for a, b in [(0, 1), (1, 4), (4, 6)]]
        assert found.tolist() == pytest.approx(wanted, abs=1e-5)
