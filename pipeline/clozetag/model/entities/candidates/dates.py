"""Dates: "Monday", "5 March 2021", "2021-03-05", "the 1990s", "last week", "two years ago"."""

import re
from collections.abc import Sequence
from functools import lru_cache

from clozetag.document import Span
from clozetag.model.entities.candidates.lexicon import HEADS, NUMBER_WORDS, ORDINAL, TITLES
from clozetag.model.entities.candidates.patterns import ranges
from clozetag.text.words import Word

_LETTERS = {
    word: letter
    for letter, words in {
        "W": "monday tuesday wednesday thursday friday saturday sunday",
        "M": "january february july september october november december",
        # Months and days only beside a number, or where `_is_month` says so.
        "m": "march april may june august",
        "b": "jan feb mar apr jun jul aug sep sept oct nov dec",
        "w": "mon tue tues wed thu thur thurs fri sat sun",
        "T": "today yesterday tomorrow tonight",
        "L": "last next this",
        "U": "week weekend month year decade quarter spring summer autumn winter",
        "u": "day days weeks months years decades centuries",
        "C": "century",
        "A": "ago",
        "E": "bc bce ad ce b.c a.d",
        "z": "gmt utc cet cest bst est edt cst cdt pst pdt hrs",
        "o": "of",
        ",": ",",
        "-": "- – /",
        "+": "+",
    }.items()
    for word in words.split()
} | {".": "."}
_DAY = r"(?:[0-2]?\d|3[01])"
_MONTH = "|".join(word for word, letter in _LETTERS.items() if letter in "Mmb")
# The tagger keeps these as one word: a range of days, "Mar-19" of "07-Mar-19", a timestamp's day and time.
_SHAPES = re.compile(
    rf"""(?P<D>{_DAY} | {_DAY}(?:st|nd|rd|th)?–{_DAY}(?:st|nd|rd|th)?)
      | (?P<K>(?:{_MONTH})[-/](?:\d\d){{1,2}}) | (?P<S>{_DAY}t\d\d:[\d:.]+z?) | (?P<H>\d\d:\d\d)"""
    r"""
      | (?P<Y>1\d{3}|20\d\d) | (?P<N>\d{1,4})
      | (?P<T>(?:mid-)?(?:1\d|20)\d0['’]?s | \d\d?(?P<mark>[./])\d\d?(?P=mark)(?:19|20)\d\d | \d\d?/\d\d?/\d\d
            | \d{4}[/-]\d\d?[/-]\d\d? | (?:1\d|20)\d\d[–/](?:\d\d){1,2})""",
    re.VERBOSE,
)
_DATE = re.compile(
    r"""
      (?:[Ww]\.?,?)? (?: [Mm]|b\.? ) [DO] (?:-D)? (?:,?Y | (?![Uu]))       # Monday, March 5, 2021
    | (?:[Ww]\.?,?)? (?:D-)? (?:D|Oo?) (?:[Mm]|b(?:\.(?=Y))?) (?:,?Y)?     # 5 March 2021
    | Y-D-D | Y-D-S(?:[-+]H)? | D-[DMmb]-Y | D-K
    | (?: [Mm]o? | b\.? ) Y
    | [DNY]E | O-?C E?
    | [DN]{1,3} [UuC] A
    | (?<!t) L [UWMC]
    | Y (?:-[YD])? (?![Uunz])
    | [WMT]
    """,
    re.VERBOSE,
)


def find_dates(words: Sequence[Word]) -> list[Span]:
    letters = [_letter(word.text) for word in words]
    for index, letter in enumerate(letters):
        if letter in "mb" and _is_month_by_numbers(letters, index):
            continue
        if letter in "WMm":
            letters[index] = _judge_name(words, index, letter)
        elif letter == "Y" and _is_count(words, index):
            letters[index] = "N"
        elif letter in "bw" and not words[index].text[0].isupper():
            letters[index] = " "
        elif letter in "LT" and index and words[index].text.istitle() and words[index - 1].pos == "PROPN":
            letters[index] = " "  # USA Today
    return ranges(_DATE, letters)


@lru_cache(maxsize=50_000)
def _letter(text: str) -> str:
    word = text.lower()
    if letter := _LETTERS.get(word) or _LETTERS.get(word.removesuffix(".")):
        return letter
    if word in NUMBER_WORDS:
        return "N"
    if ORDINAL.fullmatch(word):
        return "O"
    if shape := _SHAPES.fullmatch(word):
        return shape.lastgroup or " "
    return "t" if word == "the" else " "


def _is_month_by_numbers(letters: Sequence[str], index: int) -> bool:
    """Whatever its case and tag: "3 may 2021" and "dec 3", but not "2 may follow"."""
    before, after = "".join(letters[max(index - 1, 0) : index]), "".join(letters[index + 1 : index + 4])
    if letters[index] == "b":
        return before in ("D", "O") or after.startswith(("D", "O", "Y"))
    return (before in ("D", "O") and after.startswith("Y")) or after.startswith(("DY", "D,Y"))


def _judge_name(words: Sequence[Word], index: int, letter: str) -> str:
    """The letter of a weekday or month that may be part of a name: "Sunday Times", "Theresa May"."""
    word = words[index]
    before = words[index - 1] if index else None
    after = words[index + 1] if index + 1 < len(words) else None
    if after and after.text[0].isupper() and after.text.lower() in HEADS:
        return " "
    if letter != "m":
        return letter
    if word.tag in ("MD", "VB") or (word.text.islower() and word.pos != "PROPN"):
        return "m" if word.text.istitle() else " "
    if before and before.text[0].isupper() and (before.tag == "NNP" or before.text.lower() in TITLES):
        return "m"
    if after and after.text.istitle() and after.tag == "NNP":
        return "m"
    is_subject = (
        after and after.pos in ("VERB", "AUX") and not (before and before.pos in ("ADP", "ADJ", "DET"))
    )
    return "m" if is_subject or word.tag == "NN" else "M"


def _is_count(words: Sequence[Word], index: int) -> bool:
    """Whether a number that could be a year counts something: "$2000", "1846 people"."""
    if index and words[index - 1].tag == "$":
        return True
    leads_to_year = index and words[index - 1].text.lower() in ("in", "the", "since", "its", ",")
    return not leads_to_year and index + 1 < len(words) and words[index + 1].tag == "NNS"
