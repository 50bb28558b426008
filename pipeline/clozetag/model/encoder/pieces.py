"""Text to word pieces, with offsets into the text as given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray
from tokenizers import Tokenizer

Ints = NDArray[np.int64]

# Each becomes one space, so offsets hold. A byte-level vocabulary would spend pieces on them.
_BLANK = regex.compile(r"[\s\p{Cc}\p{Cs}\u200b\ufeff\ufffd]")
# The middle of a longer run (a hash, base64) says nothing, and costs a piece for every two letters.
_LONG_RUN = regex.compile(r"(?<![a-zA-Z0-9])([a-zA-Z0-9]{32})([a-zA-Z0-9]+)([a-zA-Z0-9]{32})")


@dataclass(frozen=True, slots=True)
class Pieces:
    """The pieces of one text, without special tokens. All three arrays are [pieces]."""

    ids: Ints
    starts: Ints
    ends: Ints

    def followed_by(self, ids: list[int], offset: int) -> "Pieces":
        """With pieces that stand for no text, at `offset`."""
        places = [offset] * len(ids)
        return Pieces(np.append(self.ids, ids), np.append(self.starts, places), np.append(self.ends, places))

    def covering(self, spans: Ints) -> Ints:
        """Character spans [n, 2] as half-open ranges of pieces [n, 2]. A span with no piece is empty."""
        first = np.searchsorted(self.ends, spans[:, 0], side="right")
        return np.stack([first, np.maximum(first, np.searchsorted(self.starts, spans[:, 1]))], axis=1)


class Splitter:
    """A backbone's tokenizer, to which `<mask>` or `[SEP]` in a text is ordinary text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self._space = self._tokenizer.encode(" ", add_special_tokens=False).ids

    def split(self, text: str) -> Pieces:
        # The leading space gives a first word the piece that it has in the middle of a sentence.
        encoding = self._tokenizer.encode(" " + _readable(text), add_special_tokens=False)
        ids = np.array(encoding.ids, dtype=np.int64)
        offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2) - 1
        kept = ids != self._space[0] if self._space else slice(None)
        return Pieces(ids[kept], offsets[kept, 0].clip(0), offsets[kept, 1])

    def ids(self, text: str, *, attached: bool = False) -> list[int]:
        """`attached` text goes on from the text before it, with no space between."""
        words = " ".join(_readable(text).split())
        if not words:
            return []
        return self._tokenizer.encode(words if attached else " " + words, add_special_tokens=False).ids

    def word_ids(self, words: Sequence[str]) -> list[list[int]]:
        """The pieces of many short words without white space, at once."""
        spaced = [" " + word for word in words]
        return [one.ids for one in self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)]


def _readable(text: str) -> str:
    return _LONG_RUN.sub(lambda run: run[1] + " " * len(run[2]) + run[3], _BLANK.sub(" ", text))
