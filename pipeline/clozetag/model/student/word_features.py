"""What the student knows of a word before it sees a sentence: its pieces' embeddings, and its shape."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from clozetag.model.constants import StudentConstants
from clozetag.model.encoder.pieces import Splitter
from clozetag.model.encoder.vocabulary import mean_rows

_CASES, _LENGTHS = 6, 5


def reduce_embeddings(embeddings: Tensor, width: int) -> Tensor:
    """[pieces, at most width]: their principal components, half whitened, in rows of one size."""
    centred = embeddings.float() - embeddings.float().mean(dim=0)
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    rows = centred @ axes[:, -width:] * variances[-width:].clamp(min=1e-12) ** -0.25
    return (nn.functional.normalize(rows, dim=1) * rows.shape[1] ** 0.5).half()


def feature_count(piece_width: int) -> int:
    return 3 * piece_width + _CASES + 2 * _LENGTHS


class WordFeatures:
    def __init__(self, tokenizer: Tokenizer, pieces: Tensor, constants: StudentConstants) -> None:
        self.tokenizer, self.pieces, self._constants = tokenizer, pieces, constants
        self._splitter = Splitter(tokenizer)

    def __call__(self, words: Sequence[str]) -> Tensor:
        """[words, features]: the first piece, the others' mean, the word in lower case, and its shape."""
        cut = [word[: self._constants.max_word_chars] for word in words]
        written = self._splitter.word_ids(cut)
        lower = self._splitter.word_ids([word.lower() for word in cut])
        parts = [ids[:1] for ids in written], [ids[1:] for ids in written], lower
        lengths = torch.tensor([list(map(len, written)), list(map(len, lower))]).clamp(max=_LENGTHS - 1)
        shapes = [nn.functional.one_hot(torch.tensor(list(map(_case, words))), _CASES)]
        shapes += nn.functional.one_hot(lengths, _LENGTHS)
        vectors = [mean_rows(self.pieces, part) for part in parts]
        return torch.cat([*vectors, self._constants.shape_scale * torch.cat(shapes, dim=1)], dim=1)


def _case(word: str) -> int:
    return [word.islower(), word.istitle(), word.isupper(), word.isdigit(), word.isalnum(), True].index(True)


class WordCache:
    """The vectors of the words met so far. Nine words in ten have been met before."""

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
