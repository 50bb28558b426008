"""The two ways to tell the localizer which type to look for."""

from collections.abc import Iterable, Sequence

from torch import Tensor, nn

from clozetag.labels.ontology import EventType
from clozetag.model.encoder.settings import MASK
from clozetag.model.events.detector import (
    IN_CONTEXT,
    EventDetector,
    Identification,
    Pair,
    SecondPass,
    TypePrompt,
)
from clozetag.model.events.settings import EventSettings


class VectorConditioning:
    """The default: adds a vector for the type to the states of the first pass."""

    reads_first_pass = True

    def __call__(
        self, detector: EventDetector, found: Identification | None, pairs: Sequence[Pair], _: SecondPass, /
    ) -> list[Tensor]:
        assert found
        vectors = detector.identifier.class_vectors()[1:].detach() + detector.descriptions
        vectors = nn.functional.normalize(vectors, dim=1)
        return [found.words[sentence][:, IN_CONTEXT] + vectors[type_] for sentence, type_ in pairs]


class PromptConditioning:
    """The paper's: encodes the sentence again for each type, with a prompt about it (section 2.3)."""

    reads_first_pass = False

    def __init__(self, settings: EventSettings, types: Iterable[EventType]) -> None:
        self.prompts = []
        for type_ in types:
            knowledge = {
                "verbalizer": "",
                "description": type_.description,
                "keywords": ", ".join(type_.keywords[: settings.keywords]),
            }
            filled = settings.template.replace(MASK, type_.words[0])
            self.prompts.append(TypePrompt(filled, knowledge[settings.condition]))

    def __call__(
        self, _: EventDetector, __: Identification | None, pairs: Sequence[Pair], second_pass: SecondPass, /
    ) -> list[Tensor]:
        return second_pass([(sentence, self.prompts[type_]) for sentence, type_ in pairs])
