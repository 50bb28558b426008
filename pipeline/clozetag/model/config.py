"""All that a model is apart from its weights. It is stored whole, so no later default can change it."""

import math
from collections.abc import Callable, Mapping

from pydantic import BaseModel

from clozetag.labels.ontology import EntityType, EventType, Ontology
from clozetag.model.encoder.settings import EncoderSettings
from clozetag.model.encoder.vocabulary import BackboneSpec
from clozetag.model.entities.settings import EntitySettings
from clozetag.model.events.settings import EventSettings
from clozetag.model.hybrid.network import HybridConfig

SCALES = {"events": "event_scale", "entities": "entity_scale"}
"""By section, the field of a config that holds its scale."""


class Scale(BaseModel, frozen=True):
    """From the heads' log odds to a score."""

    slope: float = 1.0
    shift: float = 0.0
    threshold: float = 0.5
    """The least score of a mention, for types that set none."""

    def score(self, odds: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * odds + self.shift) / 2)

    def cut(self, threshold: float | None) -> float:
        """The least score for a type with this threshold of its own."""
        return self.threshold if threshold is None else threshold

    def min_logit(self, threshold: float | None) -> float:
        least = self.cut(threshold)
        if least in (0, 1):
            return math.inf if least else -math.inf
        return (math.log(least / (1 - least)) - self.shift) / self.slope


class ModelConfig(BaseModel, frozen=True):
    encoder: EncoderSettings
    events: EventSettings
    entities: EntitySettings
    shape: BackboneSpec
    ontology: Ontology
    """With every type's words, keywords and kinds of candidate filled in."""
    none_words: tuple[str, ...] = ()
    """The words that say a candidate is none of the entity types."""
    event_scale: Scale = Scale()
    entity_scale: Scale = Scale()
    hybrid: HybridConfig | None = None

    def with_types(self, **sections: Mapping[str, EventType | EntityType]) -> "ModelConfig":
        """With the ontology's `events` or `entities` replaced."""
        return self.model_copy(update={"ontology": self.ontology.model_copy(update=sections)})

    def with_decoding(
        self, section: str, scale: Scale, thresholds: Mapping[str, float | None]
    ) -> "ModelConfig":
        """With another scale for `events` or `entities`, and other thresholds for the types named."""
        types = {
            name: type_.model_copy(update={"threshold": thresholds.get(name, type_.threshold)})
            for name, type_ in getattr(self.ontology, section).items()
        }
        return self.with_types(**{section: types}).model_copy(update={SCALES[section]: scale})

    def with_thresholds(self, change: Callable[[float], float]) -> "ModelConfig":
        """With every type given a threshold of its own: its present one, changed."""
        config = self
        for section, field in SCALES.items():
            scale, types = getattr(self, field), getattr(self.ontology, section)
            thresholds = {name: change(scale.cut(type_.threshold)) for name, type_ in types.items()}
            config = config.with_decoding(section, scale, thresholds)
        return config

    @property
    def layers(self) -> list[int]:
        """The encoder's layers that the heads read: the events' one, then the entities'."""
        return [self.shape.layer(share) for share in (self.events.layer, *self.entities.layers)]
