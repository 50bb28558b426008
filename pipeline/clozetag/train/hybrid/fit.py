"""Joining a supervised tagger to a fitted cloze, and tuning the threshold between them."""

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from clozetag.errors import UsageError
from clozetag.evaluate.calibration import best_cut
from clozetag.labels.examples import Example, sentence_examples
from clozetag.model.config import HybridConfig, Scale
from clozetag.model.encoder.runtimes import make_encoder
from clozetag.model.entities.predictions import Prediction
from clozetag.model.features import FeatureExtractor
from clozetag.model.hybrid.network import HybridNetwork, HybridWeights, merge
from clozetag.model.manifest import HYBRID
from clozetag.model.passages import Preprocessor
from clozetag.text.pos import PosTagger
from clozetag.train.dataset import labelled_passages
from clozetag.train.fit import FittedModel, fit_cloze
from clozetag.train.hybrid.token_tagger import tagger_trainer
from clozetag.train.inputs import TrainingInputs
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

_TUNING_SENTENCES, _SENTENCES_AT_ONCE = 2000, 256
_THRESHOLDS = [step / 200 for step in range(201)]


@dataclass(frozen=True)
class FittedHybrid(FittedModel):
    hybrid: HybridWeights

    def save(self, folder: Path) -> None:
        self.hybrid.cpu().save(folder / HYBRID)
        super().save(folder)


class ScoredPassage(NamedTuple):
    """Both halves' predictions, and the labels as a start, an end and a type."""

    cloze: Sequence[Prediction]
    tagged: Sequence[Prediction]
    gold: Collection[tuple[int, int, int]]


class _WithoutCheckpoints(ProcessGroup):
    """The same workers. A run has one series of checkpoints, which is the final cloze's."""

    def __init__(self, group: ProcessGroup) -> None:
        super().__init__(group.device)
        self.rank, self.size, self._group = group.rank, group.size, group

    def data_parallel(self, module: nn.Module) -> nn.Module:
        return self._group.data_parallel(module)


def fit_hybrid(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> FittedHybrid:
    labelled = _annotated(inputs.examples)
    sample = _annotated(sentence_examples(inputs.dev, inputs.ontology.language))
    _check(settings, inputs, labelled, sample)
    trainer = tagger_trainer(settings, inputs.ontology, _WithoutCheckpoints(group))

    def fit_both(known: TrainingInputs, workers: ProcessGroup) -> FittedHybrid:
        cloze, tagger = fit_cloze(settings, known, workers), trainer.adapt(_annotated(known.examples))
        hybrid = HybridWeights(tagger, *cloze.backbone.output_layer()).to(group.device)
        # The threshold takes the place of the cloze's lowest score.
        changes = {
            "hybrid": HybridConfig(threshold=1, labels=trainer.labels),
            "entity_scale": Scale(threshold=0),
        }
        config = cloze.config.model_copy(update=changes)
        return FittedHybrid(config, cloze.backbone, cloze.heads, cloze.pos_model, cloze.history, hybrid)

    threshold = settings.hybrid.threshold
    # Both halves are nearly always right on what they learned from, which says nothing of which to trust.
    count = min(math.ceil(settings.hybrid.held_out * len(labelled)), len(labelled) - 1)
    if threshold is None and not sample and count > 0:
        sample = random.Random(settings.seed).sample(labelled, count)
        hidden = set(map(id, sample))
        rest = [replace(one, entities=None) if id(one) in hidden else one for one in inputs.examples]
        trial = fit_both(replace(inputs, examples=rest), _WithoutCheckpoints(group))
        threshold = tune_threshold(_predict(trial, sample, settings))
    fitted = fit_both(inputs, group)
    if threshold is None:
        threshold = tune_threshold(_predict(fitted, sample or labelled, settings))
    hybrid = HybridConfig(threshold=threshold, labels=trainer.labels)
    return replace(fitted, config=fitted.config.model_copy(update={"hybrid": hybrid}))


def tune_threshold(passages: Sequence[ScoredPassage]) -> float:
    """The lowest of those with the best F1."""
    hits = [
        [p[:3] in one.gold for one in passages for p in merge(one.cloze, one.tagged, threshold)]
        for threshold in _THRESHOLDS
    ]
    labelled = sum(len(one.gold) for one in passages)
    return _THRESHOLDS[best_cut(list(map(sum, hits)), list(map(len, hits)), labelled)]


@torch.no_grad()
def _predict(fitted: FittedHybrid, sample: Sequence[Example], settings: TrainSettings) -> list[ScoredPassage]:
    assert fitted.pos_model
    config, types = fitted.config, list(fitted.config.ontology.entities)
    encoder = make_encoder(fitted.backbone, config.layers, settings.fit.runtime)
    network = HybridNetwork(config, FeatureExtractor(config, encoder), fitted.heads, hybrid=fitted.hybrid)
    preprocessor = Preprocessor(config, encoder.vocabulary, PosTagger(fitted.pos_model))
    sample = random.Random(settings.seed).sample(sample, min(len(sample), _TUNING_SENTENCES))
    scored: list[ScoredPassage] = []
    for first in range(0, len(sample), _SENTENCES_AT_ONCE):
        labelled = labelled_passages(sample[first : first + _SENTENCES_AT_ONCE], "example", preprocessor)
        # Made anew, as training's passages have every labelled entity among their candidates.
        passages = preprocessor.passages([one.passage.text for one in labelled])
        gold = ({(e.start, e.end, types.index(e.type)) for e in one.entities or ()} for one in labelled)
        cloze = network.cloze_predictions(passages, network.extractor.extract(passages))
        scored += map(ScoredPassage, cloze, network.tagger_predictions(passages), gold)
    return scored


def _annotated(examples: Sequence[Example]) -> list[Example]:
    return [one for one in examples if one.entities is not None]


def _check(
    settings: TrainSettings, inputs: TrainingInputs, labelled: Sequence[Example], dev: Sequence[Example]
) -> None:
    if not inputs.ontology.entities:
        raise UsageError("The hybrid tags entities, and the ontology has none. Leave out `hybrid.method`.")
    if settings.hybrid.method != "pretrained" and not any(one.entities for one in labelled):
        raise UsageError("The hybrid's tagger learns from examples with entities. Add --examples FILE.")
    if settings.hybrid.threshold is None and not any(one.entities for one in (*labelled, *dev)):
        raise UsageError(
            "The hybrid's threshold is tuned on examples with entities. "
            "Add --examples FILE, or set it, as in hybrid.threshold=0.2."
        )
