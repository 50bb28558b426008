"""What the event head minimizes: identification and localization."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from clozetag.model.events.detector import ALONE, IN_CONTEXT, EventDetector, EventFeatures, Identification
from clozetag.model.events.evidence import EvidenceDetector, Exemplars
from clozetag.train.encode import Encoded
from clozetag.train.events.losses import LOSSES
from clozetag.train.events.targets import EventExample, event_examples
from clozetag.train.events.verbalizers import content_words
from clozetag.train.loop import Objective, no_penalty
from clozetag.train.settings import TrainSettings

_EXEMPLARS_PER_TYPE = 32


class EventTrainer:
    """P4E's two objectives (section 2.4)."""

    def __init__(self, detector: EventDetector, encoded: Encoded, settings: TrainSettings) -> None:
        self._detector, self._encoded, self._features = detector, encoded, encoded.features
        self._loss = LOSSES[encoded.config.events.loss]
        self._labelled, self._raw = event_examples(encoded.dataset, settings.raw_text.event_weight)
        self._penalty = no_penalty(detector.identifier.bias)
        descriptions = [type_.description for type_ in encoded.dataset.ontology.events.values()]
        with torch.no_grad():
            detector.descriptions.copy_(encoded.backbone.vocabulary.word_vectors(descriptions))
            if features := self._features.events(one.passage for one in (*self._labelled, *self._raw)):
                self._initialize(features)

    def _initialize(self, features: Sequence[EventFeatures]) -> None:
        """Sets what is measured rather than learned."""
        self._detector.whitening.fit(torch.cat([one.words for one in features]))

    def objectives(self) -> list[Objective]:
        pools = [self._labelled, self._raw]
        return [
            Objective("identification", pools, self._identification_losses, self._penalty),
            self._localization(),
        ]

    def finish(self) -> None:
        """Called once the weights are fitted."""

    def _localization(self, *negatives: Sequence[tuple[EventExample, int]]) -> Objective:
        pairs = [(one, type_) for one in self._labelled for type_ in one.triggers]
        return Objective(
            "localization", [pairs, *negatives], self._localization_losses, self._detector.localizer.penalty
        )

    def _identify(self, batch: Sequence[EventExample]) -> Identification:
        return self._detector.identify(self._features.event_batch([one.passage for one in batch]))

    def _identification_losses(self, batch: list[EventExample]) -> Tensor:
        return self._sentence_losses(self._identify(batch), batch)

    def _sentence_losses(self, found: Identification, batch: Sequence[EventExample]) -> Tensor:
        types = range(len(self._detector.descriptions))
        present = torch.tensor(
            [[t in one.triggers for t in types] for one in batch], device=found.logits.device
        )
        # A sentence with no trigger is a negative of the weight of its lightest word.
        weights = [1.0 if one.triggers else float(one.targets[:, 0].min()) for one in batch]
        return self._loss(found.logits, present) * found.logits.new_tensor(weights)

    def _localization_losses(self, items: list[tuple[EventExample, int]]) -> Tensor:
        batch, pairs = [one for one, _ in items], [(n, type_) for n, (_, type_) in enumerate(items)]
        with torch.no_grad():
            found = self._identify(batch) if self._detector.localizes_from_first_pass else None
        second_pass = partial(self._features.extractor.second_pass, [one.passage for one in batch])
        states, hints = self._detector.localizer_inputs(found, pairs, second_pass)
        return self._detector.localizer.loss(
            states, hints, [one.triggers.get(type_, []) for one, type_ in items]
        )


class LocalizerOnlyTrainer(EventTrainer):
    """Without identification the localizer has to refuse the wrong types, so it learns from those too."""

    def objectives(self) -> list[Objective]:
        types = range(len(self._detector.descriptions))
        return [
            self._localization([(one, t) for one in self._labelled for t in types if t not in one.triggers])
        ]


class EvidenceTrainer(EventTrainer):
    """The default. Identification also classifies each word i of a sentence, over NULL and the types c:

        loss = w * threshold_loss(sentence's logits) - sum_i sum_c y[i, c] * log softmax(word i's logits)[c]

    y is `EventExample.targets`. w is 1 for a sentence with a trigger, else min_i y[i, NULL].
    Localization is the CRF's negative log likelihood (P4E, equation 6). Both add an L2 penalty.
    """

    _detector: EvidenceDetector

    def __init__(self, detector: EvidenceDetector, encoded: Encoded, settings: TrainSettings) -> None:
        self._exemplar_sources: list[EventExample] = []
        super().__init__(detector, encoded, settings)
        self._penalty = detector.evidence.penalty

    def _initialize(self, features: Sequence[EventFeatures]) -> None:
        super()._initialize(features)
        dataset, identifier = self._encoded.dataset, self._detector.identifier
        # Each verbalizer's logit is measured from its mean, so none is ahead for being common.
        identifier.bias.data -= identifier.word_logits(torch.stack([one.mask for one in features])).mean(
            dim=0
        )
        own = [
            (index, word.lower())
            for index, (name, type_) in enumerate(dataset.ontology.events.items())
            for word in dict.fromkeys(
                (
                    *(
                        ()
                        if name in dataset.judged_events
                        else content_words(name, dataset.ontology.language)
                    ),
                    *type_.words,
                    *dataset.seeds[name],
                )
            )
        ]
        vectors = self._encoded.backbone.vocabulary.word_vectors([word for _, word in own])
        whitened = self._detector.whitening(vectors.to(identifier.bias.device)[:, None])[:, ALONE]
        self._detector.evidence.words.keep(whitened, [index for index, _ in own])
        self._choose_exemplars()

    @torch.no_grad()
    def finish(self) -> None:
        self._choose_exemplars()  # A tuned backbone has moved their states.

    def _choose_exemplars(self) -> None:
        """Of many triggers, those that repeat a word the least."""
        evidence, seen = self._detector.evidence, Counter[tuple[int, str]]()
        by_type: dict[int, list[tuple[int, EventExample, int]]] = {}
        for one in self._labelled:
            for type_, n in one.heads:
                seen[type_, one.words[n]] += 1
                by_type.setdefault(type_, []).append((seen[type_, one.words[n]], one, n))
        kept = [
            (type_, one, n)
            for type_, found in by_type.items()
            for _, one, n in sorted(found, key=lambda item: item[0])[:_EXEMPLARS_PER_TYPE]
        ]
        self._exemplar_sources = [one for _, one, _ in kept]
        self._keep(evidence.alone, kept, ALONE)
        self._keep(evidence.in_context, kept, IN_CONTEXT)
        joins = {
            (type_, *one.words[n - 1 : n + 1]): (type_, one, n)
            for one in self._labelled
            for type_, spans in one.triggers.items()
            for first, last in spans
            for n in range(first + 1, last)
        }.values()
        self._keep(evidence.before, [(type_, one, n - 1) for type_, one, n in joins], ALONE)
        self._keep(evidence.after, list(joins), ALONE)

    def _keep(self, exemplars: Exemplars, words: Sequence[tuple[int, EventExample, int]], view: int) -> None:
        features = self._features.events(one.passage for _, one, _ in words)
        if rows := [one.words[n] for one, (_, _, n) in zip(features, words, strict=True)]:
            exemplars.keep(self._detector.whitening(torch.stack(rows))[:, view], [t for t, _, _ in words])

    def _identify(self, batch: Sequence[EventExample]) -> Identification:
        features = self._features.event_batch([one.passage for one in batch])
        # Leave-one-out: a sentence would only learn to look up its own triggers.
        own = torch.tensor(
            [[source is one for source in self._exemplar_sources] for one in batch], dtype=torch.bool
        )
        hidden = own.repeat_interleave(torch.tensor([len(one.words) for one in batch]), dim=0)
        return self._detector.identify(features, hidden.to(features[0].mask.device))

    def _identification_losses(self, batch: list[EventExample]) -> Tensor:
        found = self._identify(batch)
        assert found.word_logits is not None
        targets = torch.cat([one.targets for one in batch]).to(found.logits.device)
        by_sentence = self._sentence_losses(found, batch)
        by_word = -(targets * found.word_logits.log_softmax(dim=1)).sum(dim=1)
        return by_sentence + torch.stack(
            [part.sum() for part in by_word.split([len(one.words) for one in batch])]
        )


def event_trainer(detector: EventDetector, encoded: Encoded, settings: TrainSettings) -> EventTrainer:
    if isinstance(detector, EvidenceDetector):
        return EvidenceTrainer(detector, encoded, settings)
    trainer = EventTrainer if detector.identifier.filters_types else LocalizerOnlyTrainer
    return trainer(detector, encoded, settings)
