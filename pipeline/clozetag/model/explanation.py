"""Why a cloze model tags what it does. Offsets index the whole text."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Filler:
    word: str
    probability: float
    """Among all the pieces of the vocabulary."""
    counts_for: str | None
    """The type that has it among its words, or "none"."""


@dataclass(frozen=True, slots=True)
class Blank:
    prompt: str
    fillers: list[Filler]


@dataclass(frozen=True, slots=True)
class TypeScore:
    type: str
    margin: float | None
    """Its logit less that of "none". None if the model has no such answer."""
    score: float
    threshold: float
    tagged: bool
    trigger: str | None = None
    """For an event type, the likeliest in the sentence."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """A sentence asked for its events, or a candidate for its type."""

    kind: str
    """`events`, `term`, a kind of candidate, or `learned_span` for a mention that was no candidate."""
    text: str
    start_char: int
    end_char: int
    prompts: list[Blank]
    types: list[TypeScore]
    """The likeliest first. Those that do not take this kind of candidate are left out."""
