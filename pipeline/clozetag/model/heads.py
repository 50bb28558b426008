"""The weights that sit on the backbone."""

from torch import nn

from clozetag.entities.typer import EntityTyper
from clozetag.events.detector import EventDetector
from clozetag.model.design import Design


class Heads(nn.Module):
    """A head is None if the ontology has no type for it."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.events = _detector(design) if design.ontology.events else None
        self.entities = _typer(design) if design.ontology.entities else None


def _detector(design: Design) -> EventDetector:
    words = [type_.words for type_ in design.ontology.events.values()]
    return EventDetector(design.events, words, design.shape.width)


def _typer(design: Design) -> EntityTyper:
    types = design.ontology.entities.values()
    words, kinds = [type_.words for type_ in types], [type_.candidates for type_ in types]
    return EntityTyper(design.entities, design.none_words, words, kinds, design.shape.width)
