"""The form of a language's `rules.yaml`."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict

_HERE = Path(__file__).parent
_FILE = "rules.yaml"

Words = Annotated[frozenset[str], BeforeValidator(str.split)]
"""Written apart by spaces, and in lower case unless the field says otherwise."""


class _Rules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SentenceRules(_Rules):
    closing_quotes: str
    opening_quotes: str
    leading: Words
    """Abbreviations that lead into what follows, so they hardly ever end a sentence."""
    units: Words = frozenset()
    """Those of `leading` that are something else in lower case."""
    either: Words = frozenset()
    """Abbreviations that may end a sentence too."""
    final: Words = frozenset()
    """Those that do end it before any word with a capital."""
    before_numbers: Words = frozenset()
    """Ordinary words as well, so they are abbreviations only before a number."""
    capitalised: Words = frozenset()
    """Abbreviations only with the capital that they have here."""
    ordinal: re.Pattern[str] | None = None
    """The text before a stop that may be an ordinal's."""
    openers: Words = frozenset()
    """Words that take a capital only at a sentence's start."""
    unfinished: Words = frozenset()
    """Words that no headline or item of a list ends in."""


class Grammar(_Rules):
    """How one kind of candidate is found: each word is given a letter, and a pattern reads the letters."""

    letters: dict[str, str]
    """A word's letter is the first whose expression matches all of `text/POS/TAG`.

    TAG is the tagger's best guess, and POS is PROPN where that came close. A sentence's or quotation's first
    word has a `^` after its TAG.
    """
    pattern: str
    """The candidate is the group `it` where the pattern has one. A match without that group is none."""


class Frame(_Rules):
    trigger: re.Pattern[str]
    """What the trigger's first word is like."""
    before: str
    after: str


class WordRules(_Rules):
    """For turning a type's name into words."""

    capital_nouns: bool = False
    small: Words = frozenset()
    """No word of these says what happened, or what something is."""
    verb_endings: Words = frozenset()
    unstemmed: re.Pattern[str] | None = None
    """What is taken out of a word before it is stemmed."""
    derived: dict[str, Words] = {}
    """By a word's ending, the endings of the words derived from it."""
    empty_heads: re.Pattern[str] | None = None
    """The end of a compound that adds nothing to it."""
    plural_endings: Words = frozenset()
    respellings: dict[str, str] = {}
    """Letters as they are typed without the language's keyboard, and as they should be."""
    translations: dict[str, str] = {}
    """The language's nouns for English names of types."""
    frames: tuple[Frame, ...]
    """Sentences around a trigger. The first that suits it is taken."""

    def derivations(self, word: str) -> list[str]:
        """Forms that a vocabulary may lack as whole words. Some may not exist."""
        return [
            (word if other.startswith(ending) else word.lower()).removesuffix(ending) + other
            for ending, others in self.derived.items()
            if word.endswith(ending)
            for other in sorted(others)
        ]

    def native(self, word: str, is_word: Callable[[str], bool]) -> str:
        """A lower-case word of a type's name, as the language writes it. An English one is translated."""
        if word in self.translations:
            return self.translations[word]
        respelled = word
        for typed, letter in self.respellings.items():
            respelled = respelled.replace(typed, letter)
        if not self.capital_nouns:
            return word
        spellings = (word.capitalize(), respelled.capitalize(), word, respelled)
        return next(filter(is_word, spellings), word.capitalize())


class Language(_Rules):
    code: str
    folder: Path
    settings: dict[str, dict[str, Any]] = {}
    """Defaults for training, where they differ from the settings' own."""
    sentences: SentenceRules
    candidates: dict[str, Grammar] = {}
    """By kind. English has none, as its rules need more than patterns."""
    words: WordRules
    class_kinds: dict[str, Words] = {}
    """By kind of candidate, the classes of `classes.yaml` that take it. The others are proper nouns."""
    plain_text: str | None = None
    """General sentences with few events, one a line: a path from the folder."""
    news_text: str | None = None
    """General sentences with names of all sorts, as JSON Lines."""


@cache
def supported_languages() -> tuple[str, ...]:
    """The codes of those that need no settings."""
    return tuple(sorted(file.parent.name for file in _HERE.glob(f"??/{_FILE}")))


@cache
def rules_of(code: str) -> Language:
    folder = _HERE / (code if code in supported_languages() else "other")
    return Language(code=code, folder=folder, **yaml.safe_load((folder / _FILE).read_bytes()))
