"""Sentences as one run of words, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clozetag.model.encoder.pieces import Ints
from clozetag.text.words import split_words

SPACED, ATTACHED, FIRST = range(3)


@dataclass(frozen=True, slots=True)
class WordStream:
    """Every array is [words]."""

    words: list[str]
    sentences: Ints
    starts: Ints
    ends: Ints
    """Offsets into the word's own sentence."""
    spacing: Ints
    """SPACED, ATTACHED to the word before it, or FIRST in its sentence."""

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "WordStream":
        words, starts, ends = split_words("\n".join(sentences))
        offsets = np.cumsum([0, *(len(sentence) + 1 for sentence in sentences)])
        owners = np.searchsorted(offsets, starts, side="right") - 1
        spacing = np.full(len(words), FIRST)
        spacing[1:] = np.where(owners[1:] == owners[:-1], starts[1:] == ends[:-1], FIRST)
        return cls(words, owners, starts - offsets[owners], ends - offsets[owners], spacing)
