"""`clozetag align` for two models: the difference of their scores, and the mentions that make it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, computed_field

from clozetag.document import Document, Mention
from clozetag.evaluate.mistakes import context
from clozetag.evaluate.scores import Alignment, Counts, align, interval, resampled_sums
from clozetag.evaluate.test_set import load_test_set, spellings
from clozetag.labels.examples import SECTIONS, Example, in_order
from clozetag.labels.ontology import name_key
from clozetag.model.references import ResolvedModel, resolve_model

ChangeKind = Literal["lost", "new_mistake", "gained", "mistake_gone"]
"""From A to B. The first two are for the worse."""
TYPES_OPTION = "--types first,second"


class Difference(BaseModel):
    a: Counts
    b: Counts
    interval: tuple[float, float]
    """Of `difference`: 95%, by resampling the examples, the same ones for both models."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def difference(self) -> float:
        """B's F1 less A's."""
        return self.b.f1 - self.a.f1


class SectionDifference(Difference):
    examples: int
    by_type: dict[str, Difference]


class Change(BaseModel):
    """A mention that one model has and the other lacks."""

    line: int
    section: str
    change: ChangeKind
    type: str
    text: str
    start: int
    end: int
    context: str


class PairedScores(BaseModel):
    """A section is None if no example is annotated for it."""

    events: SectionDifference | None = None
    entities: SectionDifference | None = None
    changes: list[Change] = []

    def sections(self) -> dict[str, SectionDifference]:
        return {name: section for name in SECTIONS if (section := getattr(self, name))}


_Pair = tuple[Alignment, Alignment]


def paired_scores(
    examples: Sequence[Example], a: Sequence[Document], b: Sequence[Document], types: Collection[str] = ()
) -> PairedScores:
    result = PairedScores()
    for section in SECTIONS:
        if pairs := list(zip(*(align(examples, one, section, types) for one in (a, b)), strict=True)):
            setattr(result, section, _section(pairs))
            result.changes += _changes(pairs, section)
    return result


def _section(pairs: list[_Pair]) -> SectionDifference:
    # For each type, a row for each example that has it: labelled, then found and correct by A and by B.
    by_type: defaultdict[str, list[list[int]]] = defaultdict(list)
    overall = []
    for a, b in pairs:
        sets = a.labelled, a.found, a.found & a.labelled, b.found, b.found & b.labelled
        overall.append(list(map(len, sets)))
        counters = [Counter(label.type for label in labels) for labels in sets]
        for name in set().union(*counters):
            by_type[name].append([counter[name] for counter in counters])
    return SectionDifference(
        **dict(_difference(overall, len(pairs))),
        examples=len(pairs),
        by_type={name: _difference(by_type[name], len(pairs)) for name in sorted(by_type)},
    )


def _difference(rows: list[list[int]], examples: int) -> Difference:
    """The examples that have no row count nothing."""
    counts = np.zeros((examples, 5), dtype=np.int64)
    counts[: len(rows)] = rows
    labelled, found_a, correct_a, found_b, correct_b = counts.sum(axis=0).tolist()
    a = Counts(labelled=labelled, found=found_a, correct=correct_a)
    b = Counts(labelled=labelled, found=found_b, correct=correct_b)
    labelled, found_a, correct_a, found_b, correct_b = resampled_sums(counts, seed=0).T
    f1_a = 2 * correct_a / np.maximum(labelled + found_a, 1)
    f1_b = 2 * correct_b / np.maximum(labelled + found_b, 1)
    return Difference(a=a, b=b, interval=interval(f1_b - f1_a))


def _changes(pairs: list[_Pair], section: str) -> Iterator[Change]:
    for a, b in pairs:
        text = a.example.text
        for label in in_order(a.found ^ b.found):
            change: ChangeKind
            if label in a.labelled:
                change = "gained" if label in b.found else "lost"
            else:
                change = "new_mistake" if label in b.found else "mistake_gone"
            shown: dict[str, Any] = label.as_json(text) | {"context": context(text, label.start, label.end)}
            yield Change(line=a.example.line, section=section, change=change, **shown)


class ModelName(BaseModel):
    reference: str
    model_id: str


class ModelComparison(PairedScores):
    a: ModelName
    b: ModelName


def compare_models(a: str, b: str, examples: str, types: Iterable[str], runtime: str) -> ModelComparison:
    models = [resolve_model(a), resolve_model(b)]
    manifests = [model.manifest for model in models]
    labelled, chosen = load_test_set(examples, manifests, types, warn_with=TYPES_OPTION)
    result = paired_scores(labelled, *tag_with_both(models, labelled, runtime), types=chosen)
    first, second = (ModelName(reference=one.reference, model_id=one.manifest.model_id) for one in models)
    return ModelComparison(**dict(result), a=first, b=second)


def tag_with_both(
    models: Sequence[ResolvedModel], examples: Sequence[Example], runtime: str
) -> tuple[list[Document], list[Document]]:
    """By two models, one in memory at a time. Types that they spell differently take the first's spelling."""
    from clozetag.model.tagger import Tagger

    names = spellings([model.manifest for model in models])

    def respelled(mentions: list[Mention], section: str) -> list[Mention]:
        return [replace(one, type=names[section][name_key(one.type)]) for one in mentions]

    def tagged(model: ResolvedModel) -> list[Document]:
        return [
            replace(one, events=respelled(one.events, "events"), entities=respelled(one.entities, "entities"))
            for one in Tagger.load(model.folder, runtime=runtime).tag(example.text for example in examples)
        ]

    first, second = map(tagged, models)
    return first, second
