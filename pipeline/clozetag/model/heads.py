"""The weights that sit on the backbone."""

from torch import nn

from clozetag.entities.typer import EntityTyper
from clozetag.events.detector import EventDetector
from clozetag.model.design import Design


class Heads(nn.Module):
    """A head is None if the ontology has no type for it."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        events, entities, width = (
            design.ontology.events.values(),
            design.ontology.entities.values(),
            design.shape.width,
        )
        self.events = (
            EventDetector(design.events, [type_.words for type_ in events], width) if events else None
        )
        words, kinds = [type_.words for type_ in entities], [type_.candidates for type_ in entities]
        self.entities = (
            EntityTyper(design.entities, design.none_words, words, kinds, width) if entities else None
        )
