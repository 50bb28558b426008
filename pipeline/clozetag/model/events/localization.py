"""Finding the triggers of one type in one sentence. No weight belongs to a type (P4E, section 2.3)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from clozetag.document import Span

OUTSIDE, BEGIN, INSIDE = range(3)
_FORBIDDEN = -1e4  # -inf would make the likelihood NaN.
# Each tag's weights, at the start, for a word's hints: 1, its evidence, whether it goes on from the word
# before, and whether the next goes on from it.
_HINT_PRIOR = ((0.0, 0.0, 0.0, 0.0), (0.0, 1.5, 0.0, 3.0), (-1.5, 1.5, 10.0, 0.0))


class CrfLocalizer(nn.Module):
    """A BIO tagger over words. Its inputs have an item for each pair of a sentence and a type:

    `states` [words, width] and `hints` [words, 4], which are zero without the words' evidence.
    """

    def __init__(self, width: int, attention_width: int | None) -> None:
        super().__init__()
        self.own = nn.Linear(width, 3)
        self.attention = _Attention(width, attention_width) if attention_width else None
        self.hints = nn.Parameter(torch.zeros(3, 4))
        self.crf = CRF(3, batch_first=True)
        self.crf.start_transitions.data[INSIDE] = _FORBIDDEN
        self.crf.transitions.data[OUTSIDE, INSIDE] = _FORBIDDEN

    def emissions(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Equation 7 [pairs, words, 3], and which words are no padding [pairs, words]."""
        padded = pad_sequence(list(states), batch_first=True)
        real = pad_sequence(
            [torch.ones_like(rows[:, 0], dtype=torch.bool) for rows in states], batch_first=True
        )
        weights = self.hints + self.hints.new_tensor(_HINT_PRIOR)
        scores = self.own(padded) + pad_sequence(list(hints), batch_first=True) @ weights.T
        return scores + self.attention(padded, real) if self.attention else scores, real

    def loss(
        self, states: Sequence[Tensor], hints: Sequence[Tensor], spans: Sequence[Sequence[Span]]
    ) -> Tensor:
        """[pairs]: the negated log of equation 6. `spans` are ranges of words."""
        emissions, real = self.emissions(states, hints)
        tags = torch.full_like(real, OUTSIDE, dtype=torch.long)
        for row, triggers in enumerate(spans):
            for first, last in triggers:
                tags[row, first], tags[row, first + 1 : last] = BEGIN, INSIDE
        return -self.crf(emissions, tags, real, reduction="none")

    def decode(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> list[list[Span]]:
        return [_spans(tags) for tags in self.crf.decode(*self.emissions(states, hints))]

    def penalty(self) -> Tensor:
        free = [self.own.weight, self.own.bias, self.hints, self.crf.transitions.clamp(min=-10)]
        if self.attention:
            free.append(self.attention.value.weight)
        return torch.stack([weights.square().sum() for weights in free]).sum()


class _Attention(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(width, inner, bias=False), nn.Linear(width, inner, bias=False)
        self.value = nn.Linear(width, 3, bias=False)

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        affinity = self.query(states) @ self.key(states).mT / math.sqrt(self.key.out_features)  # (8)
        return affinity.masked_fill(~real[:, None], -torch.inf).softmax(dim=2) @ self.value(states)


def _spans(tags: Sequence[int]) -> list[Span]:
    spans: list[Span] = []
    for index, tag in enumerate(tags):
        if tag != OUTSIDE:
            spans.append((spans.pop()[0] if tag == INSIDE else index, index + 1))
    return spans
