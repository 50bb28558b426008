"""Training's passages, with their labels and what the encoder makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import torch

from clozetag.labels.examples import Example, Label
from clozetag.model.features import FeatureExtractor, Features
from clozetag.model.passages import Name, Passage, Preprocessor
from clozetag.train.process_group import ProcessGroup

Origin = Literal["example", "corpus", "plain", "news", "frame"]


@dataclass(eq=False)
class LabelledPassage:
    """Labels are None where the text is not annotated for them."""

    passage: Passage
    origin: Origin
    events: tuple[Label, ...] | None
    entities: tuple[Label, ...] | None
    reading: Features = field(init=False)
    """By the backbone before any tuning."""


def labelled_passages(
    examples: Sequence[Example], origin: Origin, preprocessor: Preprocessor
) -> list[LabelledPassage]:
    """A text for each window. A labelled name is a candidate, whether or not the POS tags make it one."""
    parts = [
        one.part(window.start, window.end) for one in examples for window in preprocessor.windows(one.text)
    ]
    texts = []
    for part, passage in zip(parts, preprocessor.passages([part.text for part in parts]), strict=True):
        events, entities = part.events, part.entities
        missed = {(label.start, label.end) for label in entities or ()} - {name[:2] for name in passage.names}
        added = [
            Name(a, b, "noun_phrases" if passage.text[a:b].islower() else "proper_nouns")
            for a, b in sorted(missed)
        ]
        texts.append(LabelledPassage(replace(passage, names=passage.names + added), origin, events, entities))
    return [text for text in texts if len(text.passage.pieces.ids)]


@dataclass(frozen=True)
class Library:
    """Hands out readings: remembered while the backbone is frozen, else made anew with their gradients."""

    extractor: FeatureExtractor
    frozen: bool

    @torch.no_grad()
    def read_once(
        self, texts: Sequence[LabelledPassage], more_templates: Sequence[str], group: ProcessGroup
    ) -> None:
        def read(passages: Sequence[Passage]) -> list[Features]:
            groups = self.extractor.groups(passages, more_templates)
            return [reading for group in groups for reading in self.extractor.read(group, more_templates)]

        for text, reading in zip(texts, group.shared(read, [text.passage for text in texts]), strict=True):
            text.reading = reading

    def readings(
        self, texts: Sequence[LabelledPassage], part: Literal["events", "entities"]
    ) -> list[Features]:
        if self.frozen:
            return [text.reading for text in texts]
        passages = (text.passage for text in texts)
        return self.extractor.read(
            [replace(p, names=[]) if part == "events" else replace(p, words=[]) for p in passages]
        )
