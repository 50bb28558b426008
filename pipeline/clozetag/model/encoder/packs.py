"""A window of text and any number of cloze prompts as one sequence, so the text is encoded once.

    ids        <s> Rain hit Oslo </s> Oslo is a <mask> . This describes a <mask> event
    segments    0   0    0   0    0    1   1  1   1    1  2       2     2   2     2
    positions   0   1    2   3    4    4   5  6   7    8  4       5     6   7     8

A prompt attends to the text and to itself. The text attends to no prompt, so no answer depends on
what else was asked. The papers' form is a joined pack: `<s> text prompt </s>` as one segment.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clozetag.model.encoder.pieces import Ints

PADDING = -1


@dataclass(frozen=True, slots=True)
class Prompt:
    ids: list[int]
    mask: int | None = None
    """Where in `ids` the blank is. With none, the pack's first token is read."""

    def blank(self, offset: int) -> int:
        return 0 if self.mask is None else offset + self.mask


@dataclass(frozen=True, slots=True)
class Pack:
    ids: Ints  # [length]
    positions: Ints  # [length]
    segments: Ints  # [length]
    masks: Ints  # [prompts]
    text_length: int
    """The text's pieces are `ids[1 : 1 + text_length]`."""


def pack(text: Ints, prompts: Sequence[Prompt], opening: int, closing: int) -> Pack:
    ids = [opening, *text.tolist(), closing]
    positions, segments, masks = list(range(len(ids))), [0] * len(ids), []
    restart = len(ids) - 1
    for segment, prompt in enumerate(prompts, start=1):
        masks.append(prompt.blank(len(ids)))
        ids += prompt.ids
        positions += range(restart, restart + len(prompt.ids))
        segments += [segment] * len(prompt.ids)
    return Pack(
        np.array(ids), np.array(positions), np.array(segments), np.array(masks, dtype=np.int64), len(text)
    )


def joined_pack(text: Ints, prompt: Prompt, opening: int, closing: int) -> Pack:
    ids = np.array([opening, *text.tolist(), *prompt.ids, closing], dtype=np.int64)
    masks = np.array([prompt.blank(1 + len(text))], dtype=np.int64)
    return Pack(ids, np.arange(len(ids)), np.zeros_like(ids), masks, len(text))


def masked_pack(text: Ints, places: Ints, mask: int, opening: int, closing: int) -> Pack:
    """The text alone, with blanks at these places."""
    ids = np.array([opening, *text.tolist(), closing], dtype=np.int64)
    ids[1 + places] = mask
    return Pack(ids, np.arange(len(ids)), np.zeros_like(ids), 1 + places, len(text))


@dataclass(frozen=True, slots=True)
class Batch:
    """Packs padded to one length."""

    ids: Ints  # [packs, length]
    positions: Ints  # [packs, length]
    visible: NDArray[np.bool_]  # [packs, 1, length (from), length (to)]
    masks: Ints  # [masks of all packs], as indices into the flattened [packs * length]

    @classmethod
    def of(cls, packs: Sequence[Pack], length: int) -> "Batch":
        ids, positions = np.zeros((2, len(packs), length), dtype=np.int64)
        segments = np.full((len(packs), length), PADDING)
        for row, one in enumerate(packs):
            filled = slice(len(one.ids))
            ids[row, filled], positions[row, filled] = one.ids, one.positions
            segments[row, filled] = one.segments
        to = segments[:, None, None, :]
        masks = np.concatenate([one.masks + row * length for row, one in enumerate(packs)])
        visible = (to == 0) | (to == segments[:, None, :, None])  # The text, and a piece's own prompt.
        return cls(ids, positions, visible, masks)


def padded_length(one: Pack, step: int) -> int:
    return math.ceil(len(one.ids) / step) * step


def batches(packs: Sequence[Pack], budget: int, step: int) -> Iterator[tuple[list[int], int]]:
    """The indices of packs that run together within `budget` pieces, and their padded length.

    A pack is padded to the next multiple of `step` whatever its batch-mates, so that they cannot change
    the order of its sums, and with it the rounding.
    """
    return batches_by_length([padded_length(one, step) for one in packs], budget)


def batches_by_length(lengths: Sequence[int], budget: int) -> Iterator[tuple[list[int], int]]:
    """The indices of sequences of one length that fit in `budget` pieces, and that length."""
    by_length: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        by_length.setdefault(length, []).append(index)
    for length, indices in by_length.items():
        size = max(1, budget // length)
        for start in range(0, len(indices), size):
            yield indices[start : start + size], length
