"""Training's passages, with their labels and what the encoder makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import torch

from clozetag.examples.labelled import Example, Label
from clozetag.model.passages import Name, Passage, Preparer
from clozetag.model.reader import Reader, Reading
from clozetag.training.team import Team

Origin = Literal["example", "corpus", "plain", "news", "frame"]


@dataclass(eq=False)
class Text:
    """Labels are None where the text is not annotated for them."""

    passage: Passage
    origin: Origin
    events: tuple[Label, ...] | None
    entities: tuple[Label, ...] | None
    reading: Reading = field(init=False)
    """By the backbone before any tuning."""


def texts_of(examples: Sequence[Example], origin: Origin, preparer: Preparer) -> list[Text]:
    """A text for each window. A labelled name is a candidate, whether or not the POS tags make it one."""
    parts = [one.part(window.start, window.end) for one in examples for window in preparer.windows(one.text)]
    texts = []
    for part, passage in zip(parts, preparer.passages([part.text for part in parts]), strict=True):
        events, entities = part.events, part.entities
        missed = {(label.start, label.end) for label in entities or ()} - {name[:2] for name in passage.names}
        added = [
            Name(a, b, "noun_phrases" if passage.text[a:b].islower() else "proper_nouns")
            for a, b in sorted(missed)
        ]
        texts.append(Text(replace(passage, names=passage.names + added), origin, events, entities))
    return [text for text in texts if len(text.passage.pieces.ids)]


@dataclass(frozen=True)
class Library:
    """Hands out readings: remembered while the backbone is frozen, else made anew with their gradients."""

    reader: Reader
    frozen: bool

    @torch.no_grad()
    def read_once(self, texts: Sequence[Text], more_templates: Sequence[str], team: Team) -> None:
        def read(passages: Sequence[Passage]) -> list[Reading]:
            groups = self.reader.groups(passages, more_templates)
            return [reading for group in groups for reading in self.reader.read(group, more_templates)]

        for text, reading in zip(texts, team.shared(read, [text.passage for text in texts]), strict=True):
            text.reading = reading

    def readings(self, texts: Sequence[Text], part: Literal["events", "entities"]) -> list[Reading]:
        if self.frozen:
            return [text.reading for text in texts]
        passages = (text.passage for text in texts)
        return self.reader.read(
            [replace(p, names=[]) if part == "events" else replace(p, words=[]) for p in passages]
        )
