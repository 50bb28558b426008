"""From passages to their mentions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from clozetag.document import Mention, Span
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.verbalizer import log_odds
from clozetag.model.entities.predictions import Prediction, without_overlaps
from clozetag.model.entities.typer import EntityFeatures
from clozetag.model.features import FeatureExtractor, Features
from clozetag.model.heads import Heads
from clozetag.model.manifest import HEADS
from clozetag.model.passages import Passage


@dataclass(frozen=True, slots=True)
class PassageMentions:
    """With offsets into the passage, in the order of the text."""

    events: list[Mention]
    entities: list[Mention]


@dataclass(frozen=True)
class Network:
    config: ModelConfig
    extractor: FeatureExtractor
    heads: Heads
    given_types: Collection[str] | None = None
    """Event types to localize in every passage, in place of those identified."""

    @classmethod
    def load(cls, folder: Path, config: ModelConfig, extractor: FeatureExtractor) -> "Network":
        return cls(config, extractor, Heads.load(folder / HEADS, config).to(extractor.encoder.device))

    @torch.inference_mode()
    def __call__(self, passages: Sequence[Passage]) -> list[PassageMentions]:
        return [one for batch in self.extractor.batches(passages) for one in self._tag(batch)]

    def _tag(self, passages: Sequence[Passage]) -> list[PassageMentions]:
        features = self.extractor.extract(passages)
        return list(
            map(PassageMentions, self._events(passages, features), self._entities(passages, features))
        )

    def _events(self, passages: Sequence[Passage], features: Sequence[Features]) -> list[list[Mention]]:
        mentions: list[list[Mention]] = [[] for _ in passages]
        inputs = {n: one.events for n, one in enumerate(features) if one.events}
        if not inputs or self.heads.events is None:
            return mentions
        types, scale = self.config.ontology.events, self.config.event_scale
        names, encoded = list(types), list(inputs.values())
        minima = [scale.min_logit(type_.threshold) for type_ in types.values()]
        if self.given_types is not None:
            minima = [-torch.inf if name in self.given_types else torch.inf for name in names]
        second_pass = partial(self.extractor.second_pass, [passages[n] for n in inputs])
        found = self.heads.events(encoded, encoded[0].mask.new_tensor(minima), second_pass)
        for n, triggers in zip(inputs, found, strict=True):
            text, words = passages[n].text, passages[n].words
            for type_, first, last, margin in sorted(triggers, key=lambda one: (one.first, one.last)):
                start, end = words[first][0], words[last - 1][1]
                mentions[n].append(Mention(names[type_], text[start:end], start, end, scale.score(margin)))
        return mentions

    def _entities(self, passages: Sequence[Passage], features: Sequence[Features]) -> list[list[Mention]]:
        types, scale = self.config.ontology.entities, self.config.entity_scale
        names, minima = list(types), [scale.min_logit(type_.threshold) for type_ in types.values()]
        return [
            [
                Mention(names[type_], passage.text[start:end], start, end, scale.score(logit))
                for start, end, type_, logit, _ in without_overlaps(
                    p for p in some if p.logit >= minima[p.type]
                )
            ]
            for passage, some in zip(passages, self.predict_entities(passages, features), strict=True)
        ]

    def predict_entities(
        self, passages: Sequence[Passage], features: Sequence[Features]
    ) -> list[list[Prediction]]:
        """The likeliest type of every candidate."""
        inputs = [one.entities for one in features if one.entities]
        if not inputs:
            return [[] for _ in passages]
        columns = self._type_candidates(EntityFeatures.join(inputs))
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [[Prediction(c.start, c.end, *next(rows)) for c in one.candidates] for one in passages]

    def type_logits(self, passage: Passage, features: Features, spans: Sequence[Span]) -> Tensor:
        """[spans, types]: each type's log odds. `spans` are the candidates, then any other tagged ones."""
        assert self.heads.entities and features.entities
        return log_odds(self.heads.entities(features.entities))

    def _type_candidates(self, candidates: EntityFeatures) -> list[Tensor]:
        """The fields of a Prediction after its span, each [candidates]."""
        assert self.heads.entities
        logits, types = log_odds(self.heads.entities(candidates)).max(dim=1)
        return [types, logits]
