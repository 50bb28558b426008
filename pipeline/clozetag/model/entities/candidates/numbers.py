"""Numerals ("4.5 million", "$20", "twenty-five", "95%") and ordinals ("third", "21st")."""

import re
from collections.abc import Sequence, Set

from clozetag.document import Span
from clozetag.model.entities.candidates.lexicon import NUMBER_WORDS, ORDINAL
from clozetag.model.entities.candidates.patterns import is_joining_hyphen, ranges
from clozetag.text.words import Word

# $: currency sign, 9: digits, n: number word, o: ordinal, %: percent, -: hyphen
_NUMERAL = re.compile(r"\$?(?:9n{0,3}+|n(?:-?n){0,12}+(?!-o))%?")
_ORDINAL = re.compile(r"(?:n-)?o")


def find_numerals(words: Sequence[Word], in_dates: Set[int]) -> list[Span]:
    return ranges(_NUMERAL, _letters(words, in_dates))


def find_ordinals(words: Sequence[Word], in_dates: Set[int]) -> list[Span]:
    return ranges(_ORDINAL, _letters(words, in_dates))


def _letters(words: Sequence[Word], in_dates: Set[int]) -> list[str]:
    return [" " if index in in_dates else _letter(words, index) for index in range(len(words))]


def _letter(words: Sequence[Word], index: int) -> str:
    word = words[index]
    text = word.text.lower()
    if ORDINAL.fullmatch(text):
        # "Wait a second", "a third of voters".
        is_measure = word.pos == "NOUN" and index and words[index - 1].text.lower() in ("a", "per", "one")
        return " " if is_measure else "o"
    if text in NUMBER_WORDS:
        return "n" if text != "one" or word.pos == "NUM" else " "
    if text[0].isdigit() or word.pos == "NUM":
        return "9" if word.pos == "NUM" or not any(map(str.isalpha, text)) else " "
    if text in ("%", "percent"):
        return "%"
    if text[-1] in "$€£¥₹":
        return "$"
    return "-" if is_joining_hyphen(words, index) else " "
