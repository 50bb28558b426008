"""The vectors of the words met so far. Nine words in ten have been met before."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor


class WordCache:
    def __init__(self, compute: Callable[[Sequence[str]], Tensor], buffer: Tensor) -> None:
        """`buffer` [most words, width] takes the vectors. When it is full, all are forgotten."""
        self._compute, self._vectors = compute, buffer
        self._rows: dict[str, int] = {}

    def __call__(self, words: Sequence[str]) -> Tensor:
        """[words, width]."""
        if len(self._rows) + len(words) > len(self._vectors):
            self._rows.clear()
        if new := sorted(set(words).difference(self._rows)):
            first = len(self._rows)
            self._vectors[first : first + len(new)] = self._compute(new)
            self._rows.update(zip(new, count(first)))
        rows = np.fromiter(map(self._rows.__getitem__, words), np.int64, len(words))
        return self._vectors.index_select(0, torch.from_numpy(rows).to(self._vectors.device))
