"""What the entity typer minimizes: cross-entropy on the examples, and on pseudo-labels for the raw text.

The pseudo-labels come from a copy of the typer that asks more templates, fitted to the examples alone.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from clozetag.model.config import ModelConfig
from clozetag.model.entities.typer import KINDS, EntityFeatures, EntityTyper, ProbingTyper
from clozetag.model.passages import Passage
from clozetag.train.dataset import LabelledPassage
from clozetag.train.encode import Encoded
from clozetag.train.entities.classes import NAMES_AND_NOUNS, usual_kinds
from clozetag.train.loop import Objective, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

# The values below were chosen on the development sets.
# "A is a man" is likelier than "A is a poet" of any A. This fraction of each word's log prior is removed.
_PRIOR_FRACTION, _MIN_PRIOR = 0.5, 1e-4
_NONE_PENALTY = 0.35  # "None" has the most words.
_PATTERN_BIAS, _NOUN_NONE_BIAS = 3.0, 0.75
_MIN_CONFIDENCE = 0.5


@dataclass(frozen=True)
class _TypingExample:
    passage: Passage
    classes: Tensor  # [candidates]
    weights: Tensor  # [candidates]


def typing_objective(
    typer: EntityTyper, encoded: Encoded, settings: TrainSettings, *, frozen: bool = False
) -> Objective:
    """The cached features hold the model's templates, then those of `raw_text`. `frozen` reads only those."""
    config, features = encoded.config, encoded.features

    def cached(passages: Sequence[Passage]) -> EntityFeatures:
        return EntityFeatures.join(features.entities(passages))

    def own_templates(candidates: EntityFeatures) -> EntityFeatures:
        return replace(candidates, masks=candidates.masks[:, : len(config.entities.templates)])

    usable = [one for one in encoded.dataset.passages if one.passage.candidates]
    labelled = [
        _with_labels(one, cached([one.passage]), config, typer) for one in usable if one.entities is not None
    ]
    raw = [one.passage for one in encoded.dataset.unlabelled if one.passage.candidates]
    if isinstance(typer, ProbingTyper) and usable:
        typer.probe.whitening.fit(cached([one.passage for one in usable]).views)
        _initialize_kind_biases(typer.probe.by_kind.data, config)
    teacher, pseudo_labelled = copy.deepcopy(typer), []
    if general := [one.passage for one in usable if one.origin in ("plain", "news")]:
        _remove_priors(teacher, cached(general))
        _remove_priors(typer, own_templates(cached(general)))
    if raw and settings.raw_text.entity_weight:
        alone = ProcessGroup(typer.forbidden.device)
        optimize(teacher, [_objective(teacher, [labelled], cached)], settings.fit, settings.seed, alone)
        pseudo_labelled = _pseudo_labels(teacher, raw, cached(raw), settings.raw_text.entity_weight)

    def batch(passages: Sequence[Passage]) -> EntityFeatures:
        read = features(passages) if frozen else features.entity_batch(passages)
        return own_templates(EntityFeatures.join([one.entities for one in read if one.entities]))

    return _objective(typer, [labelled, pseudo_labelled], batch)


def _objective(
    typer: EntityTyper,
    pools: list[list[_TypingExample]],
    features: Callable[[Sequence[Passage]], EntityFeatures],
) -> Objective:
    def losses(batch: list[_TypingExample]) -> Tensor:
        logits = typer(features([one.passage for one in batch]))
        classes, weights = (
            torch.cat([one.classes for one in batch]),
            torch.cat([one.weights for one in batch]),
        )
        by_candidate = weights * torch.nn.functional.cross_entropy(logits, classes, reduction="none")
        return torch.stack([part.sum() for part in by_candidate.split([len(one.classes) for one in batch])])

    return Objective("typing", pools, losses, typer.penalty)


def _with_labels(
    source: LabelledPassage, features: EntityFeatures, config: ModelConfig, typer: EntityTyper
) -> _TypingExample:
    names = list(config.ontology.entities)
    types = {(label.start, label.end): 1 + names.index(label.type) for label in source.entities or ()}
    classes = features.kinds.new_tensor([types.get(one[:2], 0) for one in source.passage.candidates])
    # An answer that the typer may not give, or that a listed term decides, teaches nothing.
    settled = typer.forbidden[features.kinds, classes] | (features.terms > 0)
    return _TypingExample(source.passage, classes, (~settled).float())


def _initialize_kind_biases(by_kind: Tensor, config: ModelConfig) -> None:
    """What looks like a date is one, to a type called `date`, even if the cloze is unsure.

    And most common nouns are no entity, though the cloze tends to call any of them by the sentence's topic.
    """
    by_kind[KINDS.index("noun_phrases"), 0] = _NOUN_NONE_BIAS
    for index, type_ in enumerate(config.ontology.entities.values(), start=1):
        for kind in set(usual_kinds(type_.words[0], config.ontology.language)) - set(NAMES_AND_NOUNS):
            by_kind[KINDS.index(kind), index] = _PATTERN_BIAS


@torch.no_grad()
def _remove_priors(typer: EntityTyper, general: EntityFeatures) -> None:
    verbalizer = typer.verbalizer
    usual = verbalizer.word_logits(general.masks.mean(dim=1)).softmax(dim=1).mean(dim=0)
    priors, is_none = usual.clamp(min=_MIN_PRIOR).log(), verbalizer.owners == 0  # [words]
    verbalizer.bias.data -= _PRIOR_FRACTION * priors + _NONE_PENALTY * is_none


@torch.no_grad()
def _pseudo_labels(
    teacher: EntityTyper, passages: Sequence[Passage], features: EntityFeatures, weight: float
) -> list[_TypingExample]:
    """The more confident half of the teacher's answers, for each class and kind of candidate."""
    confidence, classes = teacher(features).softmax(dim=1).max(dim=1)
    groups = classes * len(KINDS) + features.kinds
    weights = torch.zeros_like(confidence)
    for group in groups.unique():
        members = groups == group
        median = confidence[members].quantile(0.5).clamp(min=_MIN_CONFIDENCE)
        weights[members & (confidence >= median)] = weight
    sizes = [len(passage.candidates) for passage in passages]
    return [
        one
        for one in map(_TypingExample, passages, classes.split(sizes), weights.split(sizes))
        if one.weights.any()
    ]
