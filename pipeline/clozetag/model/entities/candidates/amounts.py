"""Amounts with an abbreviated magnitude ("$5m", "€3bn"), which spaCy cuts and tags at random."""

from collections.abc import Sequence

import regex

from clozetag.text.words import Word

_NUMBER = r"\d{1,12}+(?:[.,]\d{1,3}+){0,4}+"
_LARGE = r"(?i:bn|bln|mn|mln|tn|trn|mio|mrd)"
# Without a currency, one letter is as often a unit or a name: "5m tall", "3M".
_MAGNITUDE = rf"(?:{_LARGE}|(?i:mm|cr|[kmbt]))"
_AMOUNT = regex.compile(
    rf"""
    (?<![\w.,])
    (?: (?:\p{{Lu}}{{0,3}}\p{{Sc}}|USD|EUR|GBP|CHF) [ ]? {_NUMBER} (?:{_MAGNITUDE}?[-–]{_NUMBER})?
        (?: {_MAGNITUDE} | [ ](?:{_LARGE}|m) )
      | {_NUMBER} (?: {_LARGE} | {_MAGNITUDE} (?=[ ]?(?:\p{{Sc}}(?!\d)|(?i:euro|dollar|pound))) ) )
    (?!\w)
    """,
    regex.VERBOSE,
)


def merge_amounts(sentence: str, words: Sequence[Word]) -> Sequence[Word]:
    """Each amount becomes one word, tagged as a number. What a word has outside the amount stays a word."""
    merged: list[Word] = []
    pending = list(reversed(words))
    for amount in _AMOUNT.finditer(sentence):
        start, end = amount.span()
        while pending and pending[-1].start < end:
            word = pending.pop()
            if word.start < start:
                merged.append(word._replace(end=min(word.end, start), text=word.text[: start - word.start]))
            if word.end > end:  # The stop of "5m."
                pending.append(Word(end, word.end, sentence[end : word.end], "PUNCT", "."))
        merged.append(Word(start, end, amount[0], "NUM", "CD"))
    return [*merged, *reversed(pending)]
