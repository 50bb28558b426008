"""Candidates by the patterns in a language's rules.yaml."""

from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import get_args

import regex

from clozetag.document import Span
from clozetag.labels.ontology import Kind
from clozetag.text.languages.rules import rules_of
from clozetag.text.words import Word

_STARTS_AFRESH = frozenset("\"'„‚“‘»«›‹:.!?-–—•*|")
# Longer words are addresses or codes. The limit also bounds the time that a letter's expression can take.
_LONGEST_WORD = 60


def without_last_stop(words: Sequence[Word]) -> Sequence[Word]:
    """The tokenizer takes the end of "im Jahr 2021." or "der Tern GmbH." for an ordinal or abbreviation."""
    if not words or not regex.fullmatch(r"(?:.*\d|[^.]{2,})\.", (last := words[-1]).text):
        return words
    bare, stop = last._replace(end=last.end - 1, text=last.text[:-1]), last.end - 1
    return [*words[:-1], bare, Word(stop, last.end, ".", "PUNCT", "PUNCT")]


def find_by_grammar(words: Sequence[Word], kinds: Collection[Kind], language: str) -> dict[Kind, list[Span]]:
    """Ranges of words. Dates are found first, as their words are of no other kind."""
    described = [
        f"{word.text}/{word.pos}/{word.tag}{'^' * (not index or words[index - 1].text in _STARTS_AFRESH)}"
        if len(word.text) <= _LONGEST_WORD
        else ""
        for index, word in enumerate(words)
    ]
    dates = _ranges(described, "dates", language)
    for first, last in dates:
        described[first:last] = [""] * (last - first)
    return {
        kind: dates if kind == "dates" else _ranges(described, kind, language)
        for kind in get_args(Kind)
        if kind in kinds
    }


def _ranges(described: Sequence[str], kind: Kind, language: str) -> list[Span]:
    pattern = _compiled(rules_of(language).candidates[kind].pattern)
    group = "it" if "it" in pattern.groupindex else 0
    matches = pattern.finditer("".join(_letter(word, kind, language) for word in described))
    return [match.span(group) for match in matches if match[group]]


@lru_cache(maxsize=200_000)
def _letter(described: str, kind: Kind, language: str) -> str:
    letters = rules_of(language).candidates[kind].letters.items()
    return next((letter for letter, shape in letters if _compiled(shape).fullmatch(described)), " ")


@cache
def _compiled(expression: str) -> regex.Pattern[str]:
    return regex.compile(expression, regex.VERBOSE)
