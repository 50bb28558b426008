"""What tagging returns. Offsets are half-open, in code points of the text as given."""

from dataclasses import dataclass

from clozetag.notebook import document_html

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Mention:
    """An event's trigger or an entity's name. It lies within one sentence."""

    type: str
    text: str
    start_char: int
    end_char: int
    score: float


@dataclass(frozen=True, slots=True)
class Document:
    """A tagged text. Sentences and mentions are in the order of the text."""

    text: str
    sentences: list[Span]
    events: list[Mention]
    entities: list[Mention]

    @property
    def word_count(self) -> int:
        """Runs of characters between white space: the unit of every speed that we report."""
        return len(self.text.split())

    def _repr_html_(self) -> str:
        return document_html(self)
