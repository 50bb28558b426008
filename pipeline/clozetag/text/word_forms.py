"""Inflected and derived forms, by stemming: enough to see that "ratified" and "ratification" are one word."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

import snowballstemmer

from clozetag.text.languages.identification import language_name
from clozetag.text.languages.rules import rules_of

_SUFFIXES = "ications ication ations ation ments ment ings ing ions ion ied ies ed es s y e"


class WordForms:
    """Finds a word's forms among the given words. In a language that Snowball lacks, a word has one form."""

    def __init__(self, words: Iterable[str], language: str) -> None:
        self._language, self._rules = language, rules_of(language).words
        # Stemming a whole vocabulary takes seconds, so only words that start alike are compared.
        self._by_prefix: dict[str, list[str]] = {}
        for word in words:
            self._by_prefix.setdefault(self._prefix(word), []).append(word)

    def __call__(self, word: str) -> list[str]:
        wanted = stem(word, self._language)
        return [
            form
            for form in self._by_prefix.get(self._prefix(word), ())
            if stem(form, self._language) == wanted
        ]

    def is_verb_form(self, form: str) -> bool:
        return form.endswith(tuple(self._rules.verb_endings))

    def _prefix(self, word: str) -> str:
        """Stemmers drop accents and respell letters, so this does too."""
        word = word.casefold()
        if not word.isascii() or self._rules.respellings:
            word = self._rules.unstemmed.sub("", word) if self._rules.unstemmed else word
            for typed, letter in self._rules.respellings.items():
                word = word.replace(typed, letter)
            word = "".join(
                c for c in unicodedata.normalize("NFD", word.casefold()) if not unicodedata.combining(c)
            )
        return word[:3]


def singular(word: str, is_word: Callable[[str], bool]) -> str | None:
    """Of an English plural, the singular that is a known word."""
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics", "news")):
        return None
    forms = [word[:-1]]
    if word.endswith("es"):
        forms.append(word[:-3] + "y" if word.endswith("ies") else word[:-2])
    return next(filter(is_word, forms), None)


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
    for ending in _SUFFIXES.split():
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    if len(word) > 5:
        word = word.removesuffix("at")  # investigated, investigation
    doubled = len(word) > 3 and word[-1] == word[-2] and word[-1] in "bdgmnpt"  # robbed, but not filled
    return word[:-1] if doubled else word
