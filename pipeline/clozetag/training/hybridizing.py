"""Joining a supervised tagger to a fitted cloze, and tuning the threshold between them."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import nn

from clozetag.encoder.runtimes import make_encoder
from clozetag.entities.guesses import Trial, best_threshold
from clozetag.entities.hybrid import Hybrid, HybridDesign
from clozetag.errors import UsageError
from clozetag.examples.labelled import Example, sentence_examples
from clozetag.model.design import Scale
from clozetag.model.network import Network
from clozetag.model.passages import Preparer
from clozetag.model.reader import Reader
from clozetag.text.pos import PosTagger
from clozetag.training.fitted import Fitted
from clozetag.training.material import Material
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team
from clozetag.training.texts import texts_of
from clozetag.training.token_tagging import TaggerCourse

_TUNING_SENTENCES, _READ_AT_ONCE = 2000, 256


class _Unsaved(Team):
    """The same workers. A run has one series of checkpoints, which is the final cloze's."""

    def __init__(self, team: Team) -> None:
        super().__init__(team.device)
        self.rank, self.size, self._team = team.rank, team.size, team

    def parallel(self, module: nn.Module) -> nn.Module:
        return self._team.parallel(module)


def fit_hybrid(
    settings: TrainSettings, material: Material, team: Team, fit_cloze: Callable[[Material, Team], Fitted]
) -> Fitted:
    labelled = _annotated(material.examples)
    sample = _annotated(sentence_examples(material.dev, material.ontology.language))
    _check(settings, material, labelled, sample)
    course = TaggerCourse(settings, material.ontology, _Unsaved(team))

    def joined(known: Material, workers: Team) -> Fitted:
        cloze, tagger = fit_cloze(known, workers), course.adapted(_annotated(known.examples))
        hybrid = Hybrid(tagger, cloze.backbone.vocabulary, *cloze.backbone.output_layer()).to(team.device)
        # The threshold takes the place of the cloze's least score.
        changes = {
            "hybrid": HybridDesign(threshold=1, labels=course.labels),
            "entity_scale": Scale(threshold=0),
        }
        return replace(cloze, design=cloze.design.model_copy(update=changes), hybrid=hybrid)

    threshold = settings.hybrid.threshold
    # Both halves are nearly always right on what they learned from, which says nothing of which to trust.
    count = min(math.ceil(settings.hybrid.held_out * len(labelled)), len(labelled) - 1)
    if threshold is None and not sample and count > 0:
        sample = random.Random(settings.seed).sample(labelled, count)
        hidden = set(map(id, sample))
        rest = [replace(one, entities=None) if id(one) in hidden else one for one in material.examples]
        threshold = tuned_threshold(
            joined(replace(material, examples=rest), _Unsaved(team)), sample, settings
        )
    fitted = joined(material, team)
    if threshold is None:
        threshold = tuned_threshold(fitted, sample or labelled, settings)
    design = HybridDesign(threshold=threshold, labels=course.labels)
    return replace(fitted, design=fitted.design.model_copy(update={"hybrid": design}))


@torch.no_grad()
def tuned_threshold(fitted: Fitted, sample: Sequence[Example], settings: TrainSettings) -> float:
    assert fitted.pos_model
    design, types = fitted.design, list(fitted.design.ontology.entities)
    encoder = make_encoder(fitted.backbone, design.layers, settings.fit.runtime)
    network = Network(design, Reader(design, encoder), fitted.heads, hybrid=fitted.hybrid)
    preparer = Preparer(design, encoder.vocabulary, PosTagger(fitted.pos_model))
    sample = random.Random(settings.seed).sample(sample, min(len(sample), _TUNING_SENTENCES))
    trials: list[Trial] = []
    for first in range(0, len(sample), _READ_AT_ONCE):
        texts = texts_of(sample[first : first + _READ_AT_ONCE], "example", preparer)
        # Made anew, as training's passages have every labelled name among their candidates.
        passages = preparer.passages([text.passage.text for text in texts])
        right = ({(e.start, e.end, types.index(e.type)) for e in text.entities or ()} for text in texts)
        cloze = network.cloze_guesses(passages, network.reader.read(passages))
        trials += map(Trial, cloze, network.tagger_guesses(passages), right)
    return best_threshold(trials)


def _annotated(examples: Sequence[Example]) -> list[Example]:
    return [one for one in examples if one.entities is not None]


def _check(
    settings: TrainSettings, material: Material, labelled: Sequence[Example], dev: Sequence[Example]
) -> None:
    if not material.ontology.entities:
        raise UsageError("The hybrid tags entities, and the ontology has none. Leave out `hybrid.method`.")
    if settings.hybrid.method != "pretrained" and not any(one.entities for one in labelled):
        raise UsageError("The hybrid's tagger learns from examples with entities. Add --examples FILE.")
    if settings.hybrid.threshold is None and not any(one.entities for one in (*labelled, *dev)):
        raise UsageError(
            "The hybrid's threshold is tuned on examples with entities. "
            "Add --examples FILE, or set it, as in hybrid.threshold=0.2."
        )
