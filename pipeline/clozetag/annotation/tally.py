"""What one run did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from clozetag.output.layout import MENTION_TABLES

if TYPE_CHECKING:
    from clozetag.annotation.survey import Survey


@dataclass
class Tally:
    read: set[str] = field(default_factory=set)
    """The names of the sources read."""
    tagged: int = 0
    retagged: int = 0
    resumed: int = 0
    forgotten: int = 0
    removed: int = 0
    words: int = 0
    types: dict[str, Counter[str]] = field(default_factory=lambda: {t: Counter() for t in MENTION_TABLES})
    peak_memory: int = 0
    refusal: str | None = None

    def add(self, survey: "Survey") -> None:
        self.read.update(source.name for source in survey.task.sources)
        self.retagged += survey.retagged
        self.resumed += survey.resumed
        self.forgotten += 0 if survey.task.retag_only else survey.forgotten
