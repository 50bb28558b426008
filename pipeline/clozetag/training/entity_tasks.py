"""Teaching the entity typer, from examples and from its own surest answers on raw text."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from clozetag.entities.background import NAMES_AND_NOUNS, usual_kinds
from clozetag.entities.typer import KINDS, EntityInput, EntityTyper
from clozetag.model.design import Design
from clozetag.training.loop import Task, no_penalty, optimize
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team
from clozetag.training.texts import Library, Text

# "A is a man" is likelier than "A is a poet" of any A. This much of each word's usual log odds is removed.
_PRIOR_SHARE, _LEAST_PRIOR = 0.5, 1e-4
_NONE_HANDICAP = 0.35  # "None" has the most words.
_PATTERN_HEAD_START, _NOUN_DOUBT = 3.0, 0.75
_LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class _Lesson:
    text: Text
    classes: Tensor  # [candidates]
    weights: Tensor  # [candidates]


def entity_task(
    typer: EntityTyper, design: Design, texts: Sequence[Text], library: Library, settings: TrainSettings
) -> Task:
    """The texts' readings hold the model's templates, then those of `raw_text`."""
    texts = [text for text in texts if text.reading.entities]
    own = len(design.entities.templates)
    taught = [_labelled(text, design, typer) for text in texts if text.entities is not None]
    raw = [text for text in texts if text.origin in ("corpus", "plain", "news")]
    guessed: list[_Lesson] = []
    if typer.probe and texts:
        typer.probe.whitening.fit(_inputs(texts).views)
        _start_kinds(typer.probe.by_kind.data, design)
    teacher = copy.deepcopy(typer)
    if general := [text for text in raw if text.origin != "corpus"]:
        _remove_priors(teacher, _inputs(general))
        _remove_priors(typer, _first_templates(_inputs(general), own))
    if raw and settings.raw_text.entity_weight:
        alone = Team(typer.barred.device)
        optimize(teacher, [_task(teacher, [taught], _inputs)], settings.fit, settings.seed, alone)
        guessed = _surest(teacher, raw, settings.raw_text.entity_weight)

    def inputs(batch: Sequence[Text]) -> EntityInput:
        read = [reading.entities for reading in library.readings(batch, "entities") if reading.entities]
        return _first_templates(EntityInput.join(read), own)

    return _task(typer, [taught, guessed], inputs)


def _task(
    typer: EntityTyper, pools: list[list[_Lesson]], inputs: Callable[[Sequence[Text]], EntityInput]
) -> Task:
    def losses(lessons: list[_Lesson]) -> Tensor:
        logits = typer(inputs([lesson.text for lesson in lessons]))
        classes = torch.cat([lesson.classes for lesson in lessons])
        weights = torch.cat([lesson.weights for lesson in lessons])
        by_name = weights * torch.nn.functional.cross_entropy(logits, classes, reduction="none")
        return torch.stack([part.sum() for part in by_name.split([len(one.classes) for one in lessons])])

    penalty = typer.probe.penalty if typer.probe else no_penalty(typer.verbalizer.bias)
    return Task("typing", pools, losses, penalty)


def _inputs(texts: Sequence[Text]) -> EntityInput:
    return EntityInput.join([text.reading.entities for text in texts if text.reading.entities])


def _first_templates(inputs: EntityInput, count: int) -> EntityInput:
    return replace(inputs, masks=inputs.masks[:, :count])


def _labelled(text: Text, design: Design, typer: EntityTyper) -> _Lesson:
    names = list(design.ontology.entities)
    types = {(label.start, label.end): 1 + names.index(label.type) for label in text.entities or ()}
    inputs = _inputs([text])
    classes = inputs.kinds.new_tensor([types.get(name[:2], 0) for name in text.passage.names])
    # An answer that the typer may not give, or that a listed term decides, teaches nothing.
    settled = typer.barred[inputs.kinds, classes] | (inputs.terms > 0)
    return _Lesson(text, classes, (~settled).float())


def _start_kinds(by_kind: Tensor, design: Design) -> None:
    """What looks like a date is one, to a type called `date`, even if the cloze hesitates.

    And most common nouns are no entity, though the cloze tends to call any of them by the sentence's topic.
    """
    by_kind[KINDS.index("noun_phrases"), 0] = _NOUN_DOUBT
    for index, type_ in enumerate(design.ontology.entities.values(), start=1):
        for kind in set(usual_kinds(type_.words[0], design.ontology.language)) - set(NAMES_AND_NOUNS):
            by_kind[KINDS.index(kind), index] = _PATTERN_HEAD_START


@torch.no_grad()
def _remove_priors(typer: EntityTyper, general: EntityInput) -> None:
    verbalizer = typer.verbalizer
    usual = verbalizer.word_logits(general.masks.mean(dim=1)).softmax(dim=1).mean(dim=0)
    priors, is_none = usual.clamp(min=_LEAST_PRIOR).log(), verbalizer.owners == 0  # [words]
    verbalizer.bias.data -= _PRIOR_SHARE * priors + _NONE_HANDICAP * is_none


@torch.no_grad()
def _surest(teacher: EntityTyper, texts: Sequence[Text], weight: float) -> list[_Lesson]:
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
