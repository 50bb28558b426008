"""Teaching the entity typer, from examples and from its own surest answers on raw text."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from clozetag.model.config import ModelConfig
from clozetag.model.entities.typer import KINDS, EntityFeatures, EntityTyper
from clozetag.train.dataset import LabelledPassage, Library
from clozetag.train.entities.classes import NAMES_AND_NOUNS, usual_kinds
from clozetag.train.loop import Objective, no_penalty, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

# "A is a man" is likelier than "A is a poet" of any A. This much of each word's usual log odds is removed.
_PRIOR_SHARE, _LEAST_PRIOR = 0.5, 1e-4
_NONE_HANDICAP = 0.35  # "None" has the most words.
_PATTERN_HEAD_START, _NOUN_DOUBT = 3.0, 0.75
_LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class _Lesson:
    text: LabelledPassage
    classes: Tensor  # [candidates]
    weights: Tensor  # [candidates]


def entity_task(
    typer: EntityTyper,
    config: ModelConfig,
    texts: Sequence[LabelledPassage],
    library: Library,
    settings: TrainSettings,
) -> Objective:
    """The texts' readings hold the model's templates, then those of `raw_text`."""
    texts = [text for text in texts if text.reading.entities]
    own = len(config.entities.templates)
    taught = [_labelled(text, config, typer) for text in texts if text.entities is not None]
    raw = [text for text in texts if text.origin in ("corpus", "plain", "news")]
    guessed: list[_Lesson] = []
    if typer.probe and texts:
        typer.probe.whitening.fit(_inputs(texts).views)
        _start_kinds(typer.probe.by_kind.data, config)
    teacher = copy.deepcopy(typer)
    if general := [text for text in raw if text.origin != "corpus"]:
        _remove_priors(teacher, _inputs(general))
        _remove_priors(typer, _first_templates(_inputs(general), own))
    if raw and settings.raw_text.entity_weight:
        alone = ProcessGroup(typer.barred.device)
        optimize(teacher, [_task(teacher, [taught], _inputs)], settings.fit, settings.seed, alone)
        guessed = _surest(teacher, raw, settings.raw_text.entity_weight)

    def inputs(batch: Sequence[LabelledPassage]) -> EntityFeatures:
        read = [reading.entities for reading in library.readings(batch, "entities") if reading.entities]
        return _first_templates(EntityFeatures.join(read), own)

    return _task(typer, [taught, guessed], inputs)


def _task(
    typer: EntityTyper,
    pools: list[list[_Lesson]],
    inputs: Callable[[Sequence[LabelledPassage]], EntityFeatures],
) -> Objective:
    def losses(lessons: list[_Lesson]) -> Tensor:
        logits = typer(inputs([lesson.text for lesson in lessons]))
        classes = torch.cat([lesson.classes for lesson in lessons])
        weights = torch.cat([lesson.weights for lesson in lessons])
        by_name = weights * torch.nn.functional.cross_entropy(logits, classes, reduction="none")
        return torch.stack([part.sum() for part in by_name.split([len(one.classes) for one in lessons])])

    penalty = typer.probe.penalty if typer.probe else no_penalty(typer.verbalizer.bias)
    return Objective("typing", pools, losses, penalty)


def _inputs(texts: Sequence[LabelledPassage]) -> EntityFeatures:
    return EntityFeatures.join([text.reading.entities for text in texts if text.reading.entities])


def _first_templates(inputs: EntityFeatures, count: int) -> EntityFeatures:
    return replace(inputs, masks=inputs.masks[:, :count])


def _labelled(text: LabelledPassage, config: ModelConfig, typer: EntityTyper) -> _Lesson:
    names = list(config.ontology.entities)
    types = {(label.start, label.end): 1 + names.index(label.type) for label in text.entities or ()}
    inputs = _inputs([text])
    classes = inputs.kinds.new_tensor([types.get(name[:2], 0) for name in text.passage.names])
    # An answer that the typer may not give, or that a listed term decides, teaches nothing.
    settled = typer.barred[inputs.kinds, classes] | (inputs.terms > 0)
    return _Lesson(text, classes, (~settled).float())


def _start_kinds(by_kind: Tensor, config: ModelConfig) -> None:
    """What looks like a date is one, to a type called `date`, even if the cloze hesitates.

    And most common nouns are no entity, though the cloze tends to call any of them by the sentence's topic.
    """
    by_kind[KINDS.index("noun_phrases"), 0] = _NOUN_DOUBT
    for index, type_ in enumerate(config.ontology.entities.values(), start=1):
        for kind in set(usual_kinds(type_.words[0], config.ontology.language)) - set(NAMES_AND_NOUNS):
            by_kind[KINDS.index(kind), index] = _PATTERN_HEAD_START


@torch.no_grad()
def _remove_priors(typer: EntityTyper, general: EntityFeatures) -> None:
    verbalizer = typer.verbalizer
    usual = verbalizer.word_logits(general.masks.mean(dim=1)).softmax(dim=1).mean(dim=0)
    priors, is_none = usual.clamp(min=_LEAST_PRIOR).log(), verbalizer.owners == 0  # [words]
    verbalizer.bias.data -= _PRIOR_SHARE * priors + _NONE_HANDICAP * is_none


@torch.no_grad()
def _surest(teacher: EntityTyper, texts: Sequence[LabelledPassage], weight: float) -> list[_Lesson]:
    """The surer half of the teacher's answers, for each class and kind of candidate."""
    inputs = _inputs(texts)
    confidence, classes = teacher(inputs).softmax(dim=1).max(dim=1)
    groups = classes * len(KINDS) + inputs.kinds
    sure = torch.zeros_like(confidence)
    for group in groups.unique():
        members = groups == group
        least = confidence[members].quantile(0.5).clamp(min=_LEAST_CONFIDENCE)
        sure[members & (confidence >= least)] = weight
    sizes = [len(text.passage.names) for text in texts]
    lessons = map(_Lesson, texts, classes.split(sizes), sure.split(sizes))
    return [lesson for lesson in lessons if lesson.weights.any()]
