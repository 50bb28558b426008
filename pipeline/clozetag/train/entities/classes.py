"""The words of the user's entity types, and of everything else that a name could be."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple, get_args

import yaml

from clozetag.labels.ontology import EntityType, Kind, name_words
from clozetag.text.languages.rules import rules_of
from clozetag.text.word_forms import singular

NAMES: tuple[Kind, ...] = ("proper_nouns",)
NAMES_AND_NOUNS: tuple[Kind, ...] = ("proper_nouns", "noun_phrases")
_EMPTY_WORDS = {"name", "names", "type", "entity", "mention", "id", "term", "of", "or", "and"}
_SHORT_FORMS = {"per": "person", "people": "person", "org": "organization", "loc": "location"}


class _Class(NamedTuple):
    names: list[str]
    family: list[str]
    words: list[str]
    kinds: tuple[Kind, ...]


@cache
def _classes(language: str) -> list[_Class]:
    rules = rules_of(language)
    file = rules.folder / "classes.yaml"
    families = yaml.safe_load(file.read_bytes()) if file.is_file() else {}

    def kinds(name: str) -> tuple[Kind, ...]:
        kind = next((kind for kind in get_args(Kind) if name in rules.class_kinds.get(kind, ())), NAMES[0])
        return NAMES_AND_NOUNS if kind == "noun_phrases" else (kind,)

    return [
        _Class(names, family.split(), [*names, *words.split()], kinds(names[0]))
        for family, classes in families.items()
        for key, words in classes.items()
        if (names := (key or family).split())
    ]


def has_classes(language: str) -> bool:
    return bool(_classes(language))


def own_words(
    types: Mapping[str, EntityType], is_word: Callable[[str], bool], language: str
) -> dict[str, tuple[str, ...]]:
    """A type's given words, else the head of its name: `genre` for literary_genres."""
    parts = {name: _name_parts(name, is_word, language) or [name] for name in types}
    heads = Counter(words[-1] for words in parts.values())
    # Where two names end alike, such as home_team and away_team, their other words tell them apart.
    return {
        name: types[name].words or tuple(reversed(words) if heads[words[-1]] > 1 else words[-1:])
        for name, words in parts.items()
    }


def _name_parts(name: str, is_word: Callable[[str], bool], language: str) -> list[str]:
    """A name may be in English, whatever the language."""
    rules = rules_of(language).words
    if not rules.translations:
        return list(_meaningful(name, is_word))
    if whole := rules.translations.get(" ".join(name_words(name))):
        return [whole]
    words = _meaningful(name, rules.translations.__contains__)
    return [_class_word(word, is_word, language) for word in words if word not in rules.small]


def _class_word(word: str, is_word: Callable[[str], bool], language: str) -> str:
    """The word as the classes have it, if it is one of theirs: Orte, Ortsname and Fußballvereine are."""
    rules = rules_of(language).words
    known = {listed.lower(): listed for one in _classes(language) for listed in one.words}
    native = rules.native(word, is_word)
    bare = rules.empty_heads.sub("", native.lower()) if rules.empty_heads else native.lower()
    forms = [native.lower(), *(bare.removesuffix(ending) for ending in ("", *sorted(rules.plural_endings)))]
    if bare in rules.translations:  # An irregular plural.
        return rules.translations[bare]
    if not is_word(native):  # A compound that the backbone does not know means what its last part does.
        forms += [form[at:] for at in range(3, len(bare) - 3) for form in forms if len(form) - at > 3]
    return next((known[form] for form in forms if form in known), native)


def _meaningful(name: str, is_word: Callable[[str], bool]) -> Iterator[str]:
    words = name_words(name)
    if "of" in words[1:]:
        words = words[: words.index("of", 1)]
    for word in [word for word in words if word not in _EMPTY_WORDS] or words:
        yield _SHORT_FORMS.get(word) or singular(word, is_word) or word


def assign_classes(
    own: Mapping[str, tuple[str, ...]], is_word: Callable[[str], bool], language: str
) -> tuple[dict[str, list[str]], list[str]]:
    """Each type's words with those of the classes that it takes over, and the words left for "none"."""

    def claimant(names: list[str]) -> str | None:
        by_first_word = (name for name, words in own.items() if words[0] in names)
        by_any_word = (name for name, words in own.items() if set(words) & set(names))
        return next(by_first_word, None) or next(by_any_word, None)

    words = {name: list(words) for name, words in own.items()}
    none: list[str] = []
    taken = {word for given in own.values() for word in given}
    for one in _classes(language):
        owner = claimant(one.names) or claimant(one.family)
        (words[owner] if owner else none).extend(w for w in one.words if w not in taken and is_word(w))
        taken.update(one.words)
    return words, none


def usual_kinds(word: str, language: str) -> tuple[Kind, ...]:
    """The kinds of span that a type known by this word takes. An unknown type may be a common noun."""
    for one in _classes(language):
        if word in one.words:
            return one.kinds if word in one.names else NAMES_AND_NOUNS
    return NAMES_AND_NOUNS
