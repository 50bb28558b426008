"""The student's weights. Sentences lie end to end, and no layer looks across the join."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from clozetag.model.student.word_features import feature_count

_DROPOUT = 0.2
_NONE_BIAS = 4.0  # The initial logit of "none", which is what most words are.


class Size(BaseModel, frozen=True):
    piece_width: int
    width: int
    dilations: tuple[int, ...]
    """For each layer, how far away the two words are that it reads beside each word."""


SIZES = {
    "small": Size(piece_width=128, width=64, dilations=(1, 2)),
    "medium": Size(piece_width=256, width=128, dilations=(1, 2, 1)),
    "large": Size(piece_width=384, width=256, dilations=(1, 2, 1, 4)),
}


class Logits(NamedTuple):
    """Of events or of entities."""

    types: Tensor  # [words, 1 + types], with "none" first
    joins: Tensor  # [words]: that a word of a mention goes on from the word before it


class StudentNetwork(nn.Module):
    def __init__(self, size: Size, type_counts: Sequence[int]) -> None:
        """`type_counts` has an item for each kind of mention."""
        super().__init__()
        width = size.width
        # It reads one word alone, so tagging runs it once for each distinct word.
        self.word = nn.Sequential(
            nn.Dropout(_DROPOUT),
            nn.Linear(feature_count(size.piece_width), 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, width),
        )
        self.spacing = nn.Embedding(3, width)
        self.layers = nn.ModuleList(_Convolution(width, dilation) for dilation in size.dilations)
        self.norm = nn.LayerNorm(width)
        self._columns = [2 + count for count in type_counts]
        self.output = nn.Linear(width, sum(self._columns))
        for bias in self.output.bias.data.split(self._columns):
            bias[1] = _NONE_BIAS
        self.context = sum(size.dilations)
        """How many words on each side of a word its answer depends on."""

    def forward(self, words: Tensor, spacing: Tensor, sentences: Tensor) -> list[Logits]:
        """`words` [words, width] come from `self.word`. The others [words] are a `WordStream`'s."""
        states = words + self.spacing(spacing)
        for layer in self.layers:
            states = layer(states, sentences)
        parts = self.output(self.norm(states)).float().split(self._columns, dim=1)
        return [Logits(part[:, 1:], part[:, 0]) for part in parts]


class _Convolution(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(_DROPOUT)
        self.mix = nn.Linear(3 * width, width)
        self._dilation = dilation

    def forward(self, states: Tensor, sentences: Tensor) -> Tensor:
        own, step = self.dropout(self.norm(states)), self._dilation
        same = (sentences[step:] == sentences[:-step])[:, None]
        edge = torch.zeros_like(own[:step])
        before, after = torch.cat([edge, own[:-step] * same]), torch.cat([own[step:] * same, edge])
        return states + nn.functional.gelu(self.mix(torch.cat([before, own, after], dim=1)))
