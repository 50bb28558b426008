"""All that a model is apart from its weights. It is stored whole, so no later default can change it."""

import math
from collections.abc import Callable, Mapping

from pydantic import BaseModel

from clozetag.labels.ontology import EntityType, EventType, Ontology
from clozetag.model.constants import Constants
from clozetag.model.encoder.settings import EncoderSettings
from clozetag.model.encoder.vocabulary import BackboneSpec
from clozetag.model.entities.settings import EntitySettings
from clozetag.model.events.settings import EventSettings

SCALES = {"events": "event_scale", "entities": "entity_scale"}
"""By section, the field of a config that holds its scale."""


class Scale(BaseModel, frozen=True):
    """Platt scaling, from a head's logit to a score: sigmoid(slope * logit + shift)."""

    slope: float = 1.0
    shift: float = 0.0
    threshold: float = 0.5
    """The lowest score of a mention, for types that set none."""

    def score(self, logit: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * logit + self.shift) / 2)

    def min_score(self, threshold: float | None) -> float:
        """The lowest score for a type with this threshold of its own."""
        return self.threshold if threshold is None else threshold

    def min_logit(self, threshold: float | None) -> float:
        minimum = self.min_score(threshold)
        if minimum in (0, 1):
            return math.inf if minimum else -math.inf
        return (math.log(minimum / (1 - minimum)) - self.shift) / self.slope


class HybridConfig(BaseModel, frozen=True):
    threshold: float
    """The cloze decides where its words' probability is above this."""
    labels: dict[str, str]
    """The type of each of the tagger's labels that has one."""


class ModelConfig(BaseModel, frozen=True):
    encoder: EncoderSettings
    events: EventSettings
    entities: EntitySettings
    constants: Constants = Constants()
    shape: BackboneSpec
    ontology: Ontology
    """With every type's words, keywords and kinds of candidate filled in."""
    none_words: tuple[str, ...] = ()
    """The words that say a candidate is none of the entity types."""
    max_span_words: int = 0
    """The longest entity that the span head can find. With 0 there is none, and candidates are the spans."""
    address_types: tuple[str, ...] = ()
    """The types that examples or terms place in a URL or an e-mail address. No others are tagged there."""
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
            thresholds = {name: change(scale.min_score(type_.threshold)) for name, type_ in types.items()}
            config = config.with_decoding(section, scale, thresholds)
        return config

    @property
    def layers(self) -> list[int]:
        """The encoder's layers that the heads read: the events' one, then the entities'."""
        return [self.shape.layer(depth) for depth in (self.events.layer, *self.entities.layers)]
