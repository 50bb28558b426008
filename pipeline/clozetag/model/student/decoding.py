"""From the words' logits to mentions, with no loop over words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from clozetag.model.encoder.pieces import Ints
from clozetag.model.student.network import Logits
from clozetag.model.student.stream import FIRST


class Marked(NamedTuple):
    """The words that may be part of a mention."""

    places: Ints  # [marked]
    probabilities: NDArray[np.float32]  # [marked, types]
    joins: NDArray[np.bool_]  # [marked]

    @classmethod
    def of(cls, logits: Logits, core: slice, offset: int) -> "Marked":
        """Of the words in `core`, the first of which is at `offset` in its stream."""
        probabilities = logits.types[core].softmax(dim=1)
        marked = torch.nonzero(probabilities[:, 0] <= 0.5)[:, 0]
        parts = marked + offset, probabilities[marked, 1:], logits.joins[core][marked] > 0
        return cls(*(part.cpu().numpy() for part in parts))


class Spans(NamedTuple):
    """Every array is [mentions]."""

    firsts: Ints
    lasts: Ints
    """The places of a mention's first and last words."""
    types: Ints
    probabilities: NDArray[np.float64]


def decode(parts: Sequence[Marked], spacing: Ints) -> Spans:
    """A mention is a run of joined words, and takes the type with the best mean probability."""
    places, probabilities, joins = map(np.concatenate, zip(*parts, strict=True))
    continues = joins & (np.diff(places, prepend=-2) == 1) & (spacing[places] != FIRST)
    begins = np.flatnonzero(~continues)
    lengths = np.diff(begins, append=len(places))
    means = np.add.reduceat(probabilities, begins) / lengths[:, None]
    best = means.max(axis=1)
    kept = best > 0.5
    firsts = places[begins[kept]]
    return Spans(firsts, firsts + lengths[kept] - 1, means[kept].argmax(axis=1), best[kept])
