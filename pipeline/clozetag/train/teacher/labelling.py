"""Adding the teacher's answers to the dataset."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from clozetag.labels.ontology import Ontology
from clozetag.text.pos import PosTagger
from clozetag.train.dataset import Answer, Dataset, LabelledPassage
from clozetag.train.teacher.entities import entity_answers
from clozetag.train.teacher.events import event_answers
from clozetag.train.teacher.models import Teacher


def with_event_answers(
    dataset: Dataset, predicates: Mapping[str, Sequence[str]], teacher: Teacher, pos: PosTagger
) -> Dataset:
    """For the types that have `predicates`."""
    types = {name: dataset.ontology.events[name] for name in predicates}
    raw = [one for one in dataset.unlabelled if one.passage.words]
    texts = [one.passage.text for one in raw]
    answers = event_answers(teacher, types, predicates, texts, list(pos.words(texts)))
    return replace(_with(dataset, raw, "event_answers", answers), judged_events=set(types))


def with_entity_answers(
    dataset: Dataset,
    ontology: Ontology,
    likely: Mapping[tuple[str, str], float],
    teacher: Teacher,
    pos: PosTagger,
    is_word: Callable[[str], bool],
) -> Dataset:
    """`ontology` is the config's, with each type's kinds of candidate. Dates and numbers are not judged."""
    types = {
        name: type_
        for name, type_ in ontology.entities.items()
        if {"proper_nouns", "noun_phrases"} & set(type_.candidates)
    }
    raw = [one for one in dataset.unlabelled if one.passage.entity_words]
    texts = [one.passage.text for one in raw]
    answers = entity_answers(teacher, types, likely, texts, list(pos.words(texts)), is_word)
    return replace(_with(dataset, raw, "entity_answers", answers), judged_entities=set(types))


def _with(
    dataset: Dataset, asked: Iterable[LabelledPassage], field: str, answers: Iterable[Sequence[Answer]]
) -> Dataset:
    changed = {one: replace(one, **{field: some}) for one, some in zip(asked, answers, strict=True)}  # type: ignore[arg-type]
    return replace(dataset, passages=[changed.get(one, one) for one in dataset.passages])
