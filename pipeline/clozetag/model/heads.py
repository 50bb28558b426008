"""The weights that sit on the backbone."""

from torch import nn

from clozetag.model.config import ModelConfig
from clozetag.model.entities.typer import EntityTyper
from clozetag.model.events.detector import EventDetector


class Heads(nn.Module):
    """A head is None if the ontology has no type for it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.events = _detector(config) if config.ontology.events else None
        self.entities = _typer(config) if config.ontology.entities else None


def _detector(config: ModelConfig) -> EventDetector:
    words = [type_.words for type_ in config.ontology.events.values()]
    return EventDetector(config.events, words, config.shape.width)


def _typer(config: ModelConfig) -> EntityTyper:
    types = config.ontology.entities.values()
    words, kinds = [type_.words for type_ in types], [type_.candidates for type_ in types]
    return EntityTyper(config.entities, config.none_words, words, kinds, config.shape.width)
