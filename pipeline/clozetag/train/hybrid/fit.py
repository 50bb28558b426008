"""Joining a supervised tagger to a fitted cloze, and tuning the threshold between them."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import nn

from clozetag.errors import UsageError
from clozetag.labels.examples import Example, sentence_examples
from clozetag.model.config import Scale
from clozetag.model.encoder.runtimes import make_encoder
from clozetag.model.entities.predictions import Trial, best_threshold
from clozetag.model.features import FeatureExtractor
from clozetag.model.hybrid.network import Hybrid, HybridConfig
from clozetag.model.network import Network
from clozetag.model.passages import Preprocessor
from clozetag.text.pos import PosTagger
from clozetag.train.dataset import labelled_passages
from clozetag.train.fitted import FittedModel
from clozetag.train.hybrid.token_tagger import TaggerTrainer
from clozetag.train.inputs import TrainingInputs
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

_TUNING_SENTENCES, _READ_AT_ONCE = 2000, 256


class _Unsaved(ProcessGroup):
    """The same workers. A run has one series of checkpoints, which is the final cloze's."""

    def __init__(self, group: ProcessGroup) -> None:
        super().__init__(group.device)
        self.rank, self.size, self._group = group.rank, group.size, group

    def parallel(self, module: nn.Module) -> nn.Module:
        return self._group.parallel(module)


def fit_hybrid(
    settings: TrainSettings,
    inputs: TrainingInputs,
    group: ProcessGroup,
    fit_cloze: Callable[[TrainingInputs, ProcessGroup], FittedModel],
) -> FittedModel:
    labelled = _annotated(inputs.examples)
    sample = _annotated(sentence_examples(inputs.dev, inputs.ontology.language))
    _check(settings, inputs, labelled, sample)
    course = TaggerTrainer(settings, inputs.ontology, _Unsaved(group))

    def joined(known: TrainingInputs, workers: ProcessGroup) -> FittedModel:
        cloze, tagger = fit_cloze(known, workers), course.adapted(_annotated(known.examples))
        hybrid = Hybrid(tagger, cloze.backbone.vocabulary, *cloze.backbone.output_layer()).to(group.device)
        # The threshold takes the place of the cloze's least score.
        changes = {
            "hybrid": HybridConfig(threshold=1, labels=course.labels),
            "entity_scale": Scale(threshold=0),
        }
        return replace(cloze, config=cloze.config.model_copy(update=changes), hybrid=hybrid)

    threshold = settings.hybrid.threshold
    # Both halves are nearly always right on what they learned from, which says nothing of which to trust.
    count = min(math.ceil(settings.hybrid.held_out * len(labelled)), len(labelled) - 1)
    if threshold is None and not sample and count > 0:
        sample = random.Random(settings.seed).sample(labelled, count)
        hidden = set(map(id, sample))
        rest = [replace(one, entities=None) if id(one) in hidden else one for one in inputs.examples]
        threshold = tuned_threshold(joined(replace(inputs, examples=rest), _Unsaved(group)), sample, settings)
    fitted = joined(inputs, group)
    if threshold is None:
        threshold = tuned_threshold(fitted, sample or labelled, settings)
    config = HybridConfig(threshold=threshold, labels=course.labels)
    return replace(fitted, config=fitted.config.model_copy(update={"hybrid": config}))


@torch.no_grad()
def tuned_threshold(fitted: FittedModel, sample: Sequence[Example], settings: TrainSettings) -> float:
    assert fitted.pos_model
    config, types = fitted.config, list(fitted.config.ontology.entities)
    encoder = make_encoder(fitted.backbone, config.layers, settings.fit.runtime)
    network = Network(config, FeatureExtractor(config, encoder), fitted.heads, hybrid=fitted.hybrid)
    preprocessor = Preprocessor(config, encoder.vocabulary, PosTagger(fitted.pos_model))
    sample = random.Random(settings.seed).sample(sample, min(len(sample), _TUNING_SENTENCES))
    trials: list[Trial] = []
    for first in range(0, len(sample), _READ_AT_ONCE):
        texts = labelled_passages(sample[first : first + _READ_AT_ONCE], "example", preprocessor)
        # Made anew, as training's passages have every labelled name among their candidates.
        passages = preprocessor.passages([text.passage.text for text in texts])
        right = ({(e.start, e.end, types.index(e.type)) for e in text.entities or ()} for text in texts)
        cloze = network.cloze_predictions(passages, network.extractor.read(passages))
        trials += map(Trial, cloze, network.tagger_predictions(passages), right)
    return best_threshold(trials)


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
