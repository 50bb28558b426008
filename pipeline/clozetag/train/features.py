"""The feature cache: each passage is encoded once, however often heads are fitted to it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import torch
from torch import nn

from clozetag.model.encoder.backbone import Backbone
from clozetag.model.entities.typer import EntityFeatures
from clozetag.model.events.detector import EventFeatures
from clozetag.model.features import FeatureExtractor, Features
from clozetag.model.passages import Passage
from clozetag.train.process_group import ProcessGroup


class FeatureCache:
    """Of a frozen backbone. Every worker must ask for the same new passages, as they share the encoding."""

    def __init__(
        self, extractor: FeatureExtractor, more_templates: Sequence[str], group: ProcessGroup
    ) -> None:
        """`more_templates` are asked of each candidate after the model's own."""
        self.extractor, self._more_templates, self._group = extractor, more_templates, group
        self._features: dict[Hashable, Features] = {}

    def __call__(self, passages: Iterable[Passage]) -> list[Features]:
        keyed = [
            ((one.text, bool(one.words), bool(one.entity_words), *one.candidates), one) for one in passages
        ]
        if new := {key: one for key, one in keyed if key not in self._features}:
            self._features.update(zip(new, self._group.map(self._encode, list(new.values())), strict=True))
        return [self._features[key] for key, _ in keyed]

    def events(self, passages: Iterable[Passage]) -> list[EventFeatures]:
        """Of the passages that have words."""
        return [one.events for one in self(passages) if one.events]

    def entities(self, passages: Iterable[Passage]) -> list[EntityFeatures]:
        """Of the passages that have candidates."""
        return [one.entities for one in self(passages) if one.entities]

    def event_batch(self, passages: Sequence[Passage]) -> list[EventFeatures]:
        """As `events`, for a training step."""
        return self.events(passages)

    def entity_batch(self, passages: Sequence[Passage]) -> list[Features]:
        return self(passages)

    def start_training(self) -> dict[str, nn.Module]:
        """What learns along with the heads."""
        return {}

    def end_training(self) -> None:
        """Forgets what training has outdated."""

    @torch.no_grad()
    def _encode(self, passages: Sequence[Passage]) -> list[Features]:
        batches = self.extractor.batches(passages, self._more_templates)
        return [one for batch in batches for one in self.extractor.extract(batch, self._more_templates)]


class FineTuningFeatures(FeatureCache):
    """Of a backbone that learns: each training step encodes its batch again, with gradients."""

    def __init__(
        self,
        extractor: FeatureExtractor,
        more_templates: Sequence[str],
        group: ProcessGroup,
        backbone: Backbone,
        layers: int | None,
    ) -> None:
        super().__init__(extractor, more_templates, group)
        self._backbone, self._layers = backbone, layers

    def event_batch(self, passages: Sequence[Passage]) -> list[EventFeatures]:
        features = self.extractor.extract([replace(one, candidates=[], entity_words=[]) for one in passages])
        return [one.events for one in features if one.events]

    def entity_batch(self, passages: Sequence[Passage]) -> list[Features]:
        return self.extractor.extract([replace(one, words=[]) for one in passages])

    def start_training(self) -> dict[str, nn.Module]:
        self._backbone.unfreeze(self._layers)
        return {"backbone": self._backbone}

    def end_training(self) -> None:
        self._features.clear()
        # On a GPU, the vocabulary has a copy of the embeddings from before they were tuned.
        self._backbone.vocabulary.embeddings = (
            self._backbone.model.get_input_embeddings().weight.detach().cpu()
        )
