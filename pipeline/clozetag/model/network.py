"""From passages to their mentions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from clozetag.document import Mention
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.verbalizer import log_odds
from clozetag.model.entities.predictions import Prediction, apart, merged
from clozetag.model.entities.typer import EntityFeatures
from clozetag.model.features import FeatureExtractor, Features
from clozetag.model.heads import Heads
from clozetag.model.hybrid.network import Hybrid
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
    hybrid: Hybrid | None = None

    @torch.inference_mode()
    def __call__(self, passages: Sequence[Passage]) -> list[PassageMentions]:
        return [found for group in self.extractor.groups(passages) for found in self._found(group)]

    def _found(self, passages: Sequence[Passage]) -> list[PassageMentions]:
        readings = self.extractor.read(passages)
        return list(
            map(PassageMentions, self._events(passages, readings), self._entities(passages, readings))
        )

    def _events(self, passages: Sequence[Passage], readings: Sequence[Features]) -> list[list[Mention]]:
        mentions: list[list[Mention]] = [[] for _ in passages]
        inputs = {n: reading.events for n, reading in enumerate(readings) if reading.events}
        if not inputs or self.heads.events is None:
            return mentions
        types, scale = self.config.ontology.events, self.config.event_scale
        names, encoded = list(types), list(inputs.values())
        least = encoded[0].mask.new_tensor([scale.min_logit(type_.threshold) for type_ in types.values()])
        if self.given_types is not None:
            least = least.new_tensor(
                [-torch.inf if name in self.given_types else torch.inf for name in names]
            )
        second_pass = partial(self.extractor.second_pass, [passages[n] for n in inputs])
        for n, triggers in zip(inputs, self.heads.events(encoded, least, second_pass), strict=True):
            text, words = passages[n].text, passages[n].words
            for type_, first, last, margin in sorted(triggers, key=lambda one: (one.first, one.last)):
                start, end = words[first][0], words[last - 1][1]
                mentions[n].append(Mention(names[type_], text[start:end], start, end, scale.score(margin)))
        return mentions

    def _entities(self, passages: Sequence[Passage], readings: Sequence[Features]) -> list[list[Mention]]:
        types, scale = self.config.ontology.entities, self.config.entity_scale
        names, least = list(types), [scale.min_logit(type_.threshold) for type_ in types.values()]
        guesses = self.cloze_predictions(passages, readings)
        if self.config.hybrid:
            merge = partial(merged, threshold=self.config.hybrid.threshold)
            guesses = list(map(merge, guesses, self.tagger_predictions(passages)))
        return [
            [
                Mention(names[type_], passage.text[start:end], start, end, scale.score(odds))
                for start, end, type_, odds, _ in apart(one for one in some if one.odds >= least[one.type])
            ]
            for passage, some in zip(passages, guesses, strict=True)
        ]

    def cloze_predictions(
        self, passages: Sequence[Passage], readings: Sequence[Features]
    ) -> list[list[Prediction]]:
        """The likeliest type of every candidate."""
        inputs = [reading.entities for reading in readings if reading.entities]
        if not inputs or self.heads.entities is None:
            return [[] for _ in passages]
        candidates = EntityFeatures.join(inputs)
        logits = self.heads.entities(candidates)
        odds, best = log_odds(logits).max(dim=1)
        columns = [best, odds]
        if self.hybrid:
            columns.append(self.hybrid.probabilities(self.heads.entities, candidates, logits))
        answers = zip(*(column.tolist() for column in columns), strict=True)
        return [[Prediction(name.start, name.end, *next(answers)) for name in one.names] for one in passages]

    def tagger_predictions(self, passages: Sequence[Passage]) -> list[list[Prediction]]:
        assert self.hybrid and self.config.hybrid
        types, labels = list(self.config.ontology.entities), self.config.hybrid.labels
        return [self.hybrid.tagger.guesses(passage.text, types, labels) for passage in passages]
