"""The training set: passages with their labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from clozetag.labels.examples import Example, Label
from clozetag.labels.ontology import Ontology
from clozetag.model.entities.candidates import Candidate
from clozetag.model.passages import Passage, Preprocessor
from clozetag.train.inputs import TrainingInputs

Origin = Literal["example", "frame", "corpus", "plain", "news"]
"""A frame is a stock sentence around a seed trigger. The others are fields of `TrainingInputs`."""


class Answer(NamedTuple):
    """A teacher's view of one span and one type. It says nothing of the rest of the text."""

    type: str
    start: int
    end: int
    logit: float
    """That its words stand for the type."""
    boundary_logit: float = 0.0
    """What to add to that for a mention to begin and end exactly here."""


@dataclass(frozen=True, eq=False)
class LabelledPassage:
    """Labels are None where the passage is not annotated for them."""

    passage: Passage
    origin: Origin
    events: tuple[Label, ...] | None
    entities: tuple[Label, ...] | None
    added_candidates: int = 0
    """How many of the last candidates are labelled spans that the rules missed."""
    event_answers: Sequence[Answer] = ()
    entity_answers: Sequence[Answer] = ()


@dataclass(frozen=True)
class Dataset:
    ontology: Ontology
    """As the user wrote it."""
    passages: list[LabelledPassage]
    seeds: Mapping[str, Sequence[str]]
    """By event type, the triggers to learn without an example."""
    judged_events: Collection[str] = ()
    judged_entities: Collection[str] = ()
    """The types that a teacher has searched the raw text for."""

    @property
    def unlabelled(self) -> list[LabelledPassage]:
        return [one for one in self.passages if one.origin in ("corpus", "plain", "news")]


def build_dataset(
    inputs: TrainingInputs,
    seeds: Mapping[str, Sequence[str]],
    frames: Sequence[Example],
    preprocessor: Preprocessor,
) -> Dataset:
    sources: dict[Origin, Sequence[Example]] = {
        "example": inputs.examples,
        "frame": frames,
        "corpus": list(map(Example, inputs.corpus)),
        "plain": list(map(Example, inputs.plain)),
        "news": list(map(Example, inputs.news)),
    }
    passages = [
        one for origin, some in sources.items() for one in labelled_passages(some, origin, preprocessor)
    ]
    return Dataset(inputs.ontology, list(map(_without_unused_prompts, passages)), seeds)


def labelled_passages(
    examples: Sequence[Example], origin: Origin, preprocessor: Preprocessor
) -> list[LabelledPassage]:
    """One for each window. A labelled entity is a candidate, whether or not the POS tags make it one."""
    parts = [
        one.part(window.start, window.end) for one in examples for window in preprocessor.windows(one.text)
    ]
    labelled = []
    for part, passage in zip(parts, preprocessor.passages([part.text for part in parts]), strict=True):
        spans = {(label.start, label.end) for label in part.entities or ()}
        missed = [
            Candidate(a, b, "noun_phrases" if passage.text[a:b].islower() else "proper_nouns")
            for a, b in sorted(spans - {candidate[:2] for candidate in passage.candidates})
        ]
        passage = replace(passage, candidates=passage.candidates + missed)
        labelled.append(LabelledPassage(passage, origin, part.events, part.entities, len(missed)))
    return [one for one in labelled if len(one.passage.pieces.ids)]


def _without_unused_prompts(one: LabelledPassage) -> LabelledPassage:
    """No prompt is encoded whose answer no loss reads."""
    passage = one.passage
    if one.origin in ("example", "news") and one.events is None:
        passage = replace(passage, words=[])
    if one.origin in ("example", "frame") and one.entities is None:
        passage = replace(passage, candidates=[], entity_words=[])
    return replace(one, passage=passage)
