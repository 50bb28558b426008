"""Crude stems: enough to see that "ratified" and "ratification" are one word."""

from collections.abc import Callable
from functools import cache, lru_cache

import snowballstemmer

from clozetag.text.languages import language_name, rules_of

_ENDINGS = "ications ication ations ation ments ment ings ing ions ion ied ies ed es s y e"


@lru_cache(maxsize=200_000)
def stem(word: str, language: str) -> str:
    return _stemmer(language)(word.lower())


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    """Snowball's, where it has one. Its English one would keep "ratified" and "ratification" apart."""
    if language == "en":
        return _english
    name, dropped = language_name(language).lower(), rules_of(language).words.unstemmed
    snowball = snowballstemmer.stemmer(name).stemWord if name in snowballstemmer.algorithms() else str
    return (lambda word: snowball(dropped.sub("", word))) if dropped else snowball


def _english(word: str) -> str:
    for ending in _ENDINGS.split():
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    if len(word) > 5:
        word = word.removesuffix("at")  # investigated, investigation
    doubled = len(word) > 3 and word[-1] == word[-2] and word[-1] in "bdgmnpt"  # robbed, but not filled
    return word[:-1] if doubled else word
