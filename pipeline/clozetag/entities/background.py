"""The words of the user's entity types, and of everything else that a name could be."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml

from clozetag.examples.ontology import EntityType, Kind, name_words

NAMES: tuple[Kind, ...] = ("proper_nouns",)
NAMES_AND_NOUNS: tuple[Kind, ...] = ("proper_nouns", "noun_phrases")
# By a class's first name. The others are proper nouns.
_KINDS: dict[str, tuple[Kind, ...]] = {
    "date": ("dates",),
    "number": ("numerals",),
    "ordinal": ("ordinals",),
    **dict.fromkeys(("disease", "animal", "food", "currency", "title", "thing"), NAMES_AND_NOUNS),
}
_EMPTY_WORDS = {"name", "names", "type", "entity", "mention", "id", "term", "of", "or", "and"}
_SHORT_FORMS = {"per": "person", "people": "person", "org": "organization", "loc": "location"}


class _Class(NamedTuple):
    names: list[str]
    family: list[str]
    words: list[str]


@cache
def _classes() -> list[_Class]:
    families = yaml.safe_load(files("clozetag.entities").joinpath("background.yaml").read_bytes())
    return [
        _Class((names or family).split(), family.split(), f"{names or family} {words}".split())
        for family, classes in families.items()
        for names, words in classes.items()
    ]


def own_words(types: Mapping[str, EntityType], is_word: Callable[[str], bool]) -> dict[str, tuple[str, ...]]:
    """A type's given words, else the head of its name: `genre` for literary_genres."""
    parts = {name: list(_meaningful(name, is_word)) or [name] for name in types}
    heads = Counter(words[-1] for words in parts.values())
    # Where two names end alike, such as home_team and away_team, their other words tell them apart.
    return {
        name: types[name].words or tuple(reversed(words) if heads[words[-1]] > 1 else words[-1:])
        for name, words in parts.items()
    }


def _meaningful(name: str, is_word: Callable[[str], bool]) -> Iterator[str]:
    words = name_words(name)
    if "of" in words[1:]:
        words = words[: words.index("of", 1)]
    for word in [word for word in words if word not in _EMPTY_WORDS] or words:
        plural = word.endswith("s") and not word.endswith(("ss", "us", "is", "ics", "news"))
        singular = word[:-3] + "y" if word.endswith("ies") and not is_word(word[:-1]) else word[:-1]
        yield _SHORT_FORMS.get(word, singular if plural and is_word(singular) else word)


def share_out(
    own: Mapping[str, tuple[str, ...]], is_word: Callable[[str], bool]
) -> tuple[dict[str, list[str]], list[str]]:
    """Each type's words with those of the classes that it takes over, and the words left for "none"."""

    def claimant(names: list[str]) -> str | None:
        by_first_word = (name for name, words in own.items() if words[0] in names)
        by_any_word = (name for name, words in own.items() if set(words) & set(names))
        return next(by_first_word, None) or next(by_any_word, None)

    words = {name: list(words) for name, words in own.items()}
    none: list[str] = []
    taken = {word for given in own.values() for word in given}
    for one in _classes():
        owner = claimant(one.names) or claimant(one.family)
        (words[owner] if owner else none).extend(w for w in one.words if w not in taken and is_word(w))
        taken.update(one.words)
    return words, none


def usual_kinds(word: str) -> tuple[Kind, ...]:
    """The kinds of span that a type known by this word takes. An unknown type may be a common noun."""
    for one in _classes():
        if word in one.words:
            return _KINDS.get(one.names[0], NAMES) if word in one.names else NAMES_AND_NOUNS
    return NAMES_AND_NOUNS
