"""Words as offsets: the record that the POS tagger returns, and a quick split that needs no model."""

from typing import NamedTuple

import regex

from clozetag.document import Span

# White space, controls, zero-width and other format characters, lone surrogates, and U+FFFD.
INVISIBLE = r"\s\p{Cc}\p{Cf}\p{Cs}\p{Z}\ufffd"

# Scripts written without spaces count a character as a word, as the encoders' tokenizers do.
_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_WORD = regex.compile(
    rf"""
      (?<=[\p{{L}}\p{{N}}\p{{M}}]) ['’][sS] (?![\p{{L}}\p{{N}}\p{{M}}])
    | {_LETTER}++ (?: \p{{M}}++ {_LETTER}*+                  # accents stay with their letter
                    | [\xad\u200c\u200d\u2060]++ {_LETTER}++  # soft hyphens and joiners inside a word
                    | (?<=\d) [.,] \d {_LETTER}*+ )*+         # 1,200.50
    | [^{INVISIBLE}\p{{M}}] \p{{M}}*+
    """,
    regex.VERBOSE | regex.V1,
)


class Word(NamedTuple):
    """A word or punctuation mark of a sentence, with its part of speech."""

    start: int
    end: int
    text: str
    pos: str
    """The coarse, universal tag. A capitalised word that is nearly a proper noun counts as PROPN."""
    tag: str
    """The Penn Treebank tag, such as NNP, as the tagger gave it."""


def word_spans(sentence: str) -> list[Span]:
    """Words and punctuation marks, in order. Hyphens and 's stand alone; invisible characters are no word."""
    return [match.span() for match in _WORD.finditer(sentence)]
