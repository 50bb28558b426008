"""The user's event and entity types."""

import unicodedata
from typing import Literal

import regex
from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["proper_nouns", "numerals", "ordinals", "dates", "noun_phrases"]

_NAME_WORD = regex.compile(
    r"""
      \p{Lu}{2,} s (?!\p{Ll})                   # IPOs
    | \p{Lu}+ (?=\p{Lu}\p{Ll})                  # the HTTP of HTTPServer
    | \p{Lu} [\p{Lu}\p{M}]* [\p{Ll}\p{M}]*
    | [\p{L}\p{M}--\p{Lu}]+
    | \p{N}+
    """,
    regex.VERBOSE | regex.V1,
)


class _Type(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    words: tuple[str, ...] = ()
    """Verbalizers. If there are none, training takes them from the type's name and examples."""
    description: str = ""
    threshold: float | None = Field(None, ge=0, le=1)
    """The least score of a mention."""


class EventType(_Type):
    keywords: tuple[str, ...] = ()
    """Known triggers."""


class EntityType(_Type):
    terms: tuple[str, ...] = ()
    """Known names."""
    candidates: tuple[Kind, ...] = ()
    """The kinds of span that it can be. If there are none, training infers them."""


class Ontology(BaseModel):
    """Types by name, in the order of the file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    language: str = "en"
    """The texts' language, as its ISO 639-1 code."""
    events: dict[str, EventType] = {}
    entities: dict[str, EntityType] = {}

    def spellings(self) -> dict[str, dict[str, str]]:
        """The types' names, by section and `name_key`."""
        return {s: {name_key(name): name for name in getattr(self, s)} for s in ("events", "entities")}


def name_words(name: str) -> list[str]:
    """A name's words in lower case, however it is spelled: Commerce_buy, DataBreach, Justice.Fine."""
    return [word.lower() for word in _NAME_WORD.findall(name)]


def name_key(name: str) -> str:
    """What the spellings of one name have in common. Signs that tell names apart (C++, C#) stay."""
    return regex.sub(r"[\s_.:/-]", "", unicodedata.normalize("NFKC", name)).casefold()
