"""Finding the triggers of one type in one sentence. No weight belongs to a type (P4E, section 2.3)."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from clozetag.document import Span
from clozetag.model.constants import EventConstants

OUTSIDE, BEGIN, INSIDE = range(3)
_FORBIDDEN = -1e4  # -inf would make the likelihood NaN.
HINTS = 4
"""A word's hints: 1, its log odds, whether it continues the word before, and whether the next one does."""


class Localizer(nn.Module, ABC):
    """Its inputs have an item for each pair of a sentence and a type:

    `states` [words, width], `hints` [words, 4], which are zero without evidence, and ranges of words.
    """

    @abstractmethod
    def loss(
        self, states: Sequence[Tensor], hints: Sequence[Tensor], spans: Sequence[Sequence[Span]]
    ) -> Tensor:
        """[pairs]."""

    @abstractmethod
    def decode(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> list[list[Span]]: ...

    @abstractmethod
    def penalty(self) -> Tensor:
        """The sum of its squared weights."""


class CrfLocalizer(Localizer):
    """A BIO tagger over words."""

    def __init__(self, width: int, attention_width: int | None, constants: EventConstants) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 3)
        self.attention = _Attention(width, attention_width) if attention_width else None
        self.hints, self._hint_prior = nn.Parameter(torch.zeros(3, HINTS)), constants.hint_prior
        self.crf = CRF(3, batch_first=True)
        self.crf.start_transitions.data[INSIDE] = _FORBIDDEN
        self.crf.transitions.data[OUTSIDE, INSIDE] = _FORBIDDEN

    def emissions(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Equation 7 [pairs, words, 3], and which words are no padding [pairs, words]."""
        padded = pad_sequence(list(states), batch_first=True)
        mask = pad_sequence(
            [torch.ones_like(rows[:, 0], dtype=torch.bool) for rows in states], batch_first=True
        )
        weights = self.hints + self.hints.new_tensor(self._hint_prior)
        scores = self.linear(padded) + pad_sequence(list(hints), batch_first=True) @ weights.T
        return scores + self.attention(padded, mask) if self.attention else scores, mask

    def loss(
        self, states: Sequence[Tensor], hints: Sequence[Tensor], spans: Sequence[Sequence[Span]]
    ) -> Tensor:
        """[pairs]: the negated log of equation 6."""
        emissions, mask = self.emissions(states, hints)
        tags = torch.full_like(mask, OUTSIDE, dtype=torch.long)
        for row, triggers in enumerate(spans):
            for first, last in triggers:
                tags[row, first], tags[row, first + 1 : last] = BEGIN, INSIDE
        return -self.crf(emissions, tags, mask, reduction="none")

    def decode(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> list[list[Span]]:
        return [_spans(tags) for tags in self.crf.decode(*self.emissions(states, hints))]

    def penalty(self) -> Tensor:
        free = [self.linear.weight, self.linear.bias, self.hints, self.crf.transitions.clamp(min=-10)]
        if self.attention:
            free.append(self.attention.value.weight)
        return torch.stack([weights.square().sum() for weights in free]).sum()


class _Attention(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(width, inner, bias=False), nn.Linear(width, inner, bias=False)
        self.value = nn.Linear(width, 3, bias=False)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        scores = self.query(states) @ self.key(states).mT / math.sqrt(self.key.out_features)  # (8)
        return scores.masked_fill(~mask[:, None], -torch.inf).softmax(dim=2) @ self.value(states)


def _spans(tags: Sequence[int]) -> list[Span]:
    spans: list[Span] = []
    for index, tag in enumerate(tags):
        if tag != OUTSIDE:
            spans.append((spans.pop()[0] if tag == INSIDE else index, index + 1))
    return spans
