"""Tokens as offsets: the POS tagger's record, and a fast tokenizer that needs no model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from clozetag.document import Span

# White space, controls, zero-width and other format characters, lone surrogates, and U+FFFD.
INVISIBLE = r"\s\p{Cc}\p{Cf}\p{Cs}\p{Z}\ufffd"

# Scripts written without spaces count a character as a word, as the encoders' tokenizers do.
_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_WORD = regex.compile(
    rf"""
      (?<=[\p{{L}}\p{{N}}\p{{M}}]) ['’][sS] (?![\p{{L}}\p{{N}}\p{{M}}])
    | {_LETTER}++ (?: \p{{M}}++ {_LETTER}*+                  # accents stay with their letter
                    | [\u200c\u200d] {_LETTER}++           # joiners, as in Persian
                    | (?<=\d) [.,] \d {_LETTER}*+ )*+         # 1,200.50
    | [^{INVISIBLE}\p{{M}}] \p{{M}}*+
    """,
    regex.VERBOSE | regex.V1,
)
_CAPTURED_WORD = regex.compile(f"({_WORD.pattern})", _WORD.flags)


class Word(NamedTuple):
    """A word or punctuation mark of a sentence, with its part of speech."""

    start: int
    end: int
    text: str
    pos: str
    """The coarse, universal tag. A capitalised word with a high NNP logit counts as PROPN."""
    tag: str
    """The Penn Treebank tag, such as NNP, as the tagger gave it."""


def word_spans(sentence: str) -> list[Span]:
    """Words and punctuation marks, in order. Hyphens and 's stand alone; invisible characters are no word."""
    return [match.span() for match in _WORD.finditer(sentence)]


def covering_words(words: Sequence[Span], spans: Sequence[Span]) -> NDArray[np.int64]:
    """[spans, 2]: the half-open range of the words that each span touches."""
    (starts, ends), (firsts, lasts) = (np.array(some, np.int64).reshape(-1, 2).T for some in (words, spans))
    return np.stack([np.searchsorted(ends, firsts, side="right"), np.searchsorted(starts, lasts)], axis=1)


def split_words(text: str) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """The words of `word_spans` with their starts and ends, in half the time on a long text."""
    parts = _CAPTURED_WORD.split(text)  # Separators and words alternate.
    ends = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    return parts[1::2], ends[:-1:2], ends[1::2]
