"""Examples to score on, read in the terms of the models that are to be scored."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from clozetag.document import Document, Span
from clozetag.errors import UsageError
from clozetag.labels.examples import SECTIONS, Example, load_examples
from clozetag.labels.ontology import Ontology, name_key
from clozetag.labels.problems import quoted, suggestion
from clozetag.model.manifest import Manifest
from clozetag.services.terminal import warn


def spellings(manifests: Sequence[Manifest]) -> dict[str, dict[str, str]]:
    """By section and `name_key`, each type as the first model that has it spells it."""
    names: dict[str, dict[str, str]] = {section: {} for section in SECTIONS}
    for manifest in manifests:
        for section, types in zip(SECTIONS, (manifest.event_types, manifest.entity_types), strict=True):
            for name in types:
                names[section].setdefault(name_key(name), name)
    return names


def load_test_set(
    path: str, manifests: Sequence[Manifest], asked: Iterable[str] = (), *, warn_with: str = ""
) -> tuple[list[Example], set[str]]:
    """The examples, and the `asked` types as the models spell them.

    Given `warn_with`, the command's option that names types, it warns of types that only one side has.
    """
    names = spellings(manifests)
    types = _chosen_types(list(asked), [name for known in names.values() for name in known.values()])
    scored: dict[str, Any] = {s: {n: {} for n in names[s].values() if not types or n in types} for s in names}
    examples = load_examples(path, Ontology.model_validate(scored), keep_unknown=True)
    if warn_with and not types:
        _warn_of_unknown_types(examples, manifests)
        warn_of_unlabelled_types(examples, manifests, warn_with)
    return examples, types


def examples_id(examples: Sequence[Example]) -> str:
    """Scores are comparable if this is the same: a file's name says little, as it grows with each review."""
    content = sorted(repr((one.text, one.events, one.entities)) for one in examples)
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def predict(
    tagger: Any, examples: Sequence[Example], gold_types: bool, **options: Any
) -> tuple[list[Document], list[list[Span]] | None]:
    """The tagged examples and, where they bear on a score, their entity candidates."""
    cloze, texts = getattr(tagger, "cloze", None), [one.text for one in examples]
    if cloze and gold_types:
        documents = [cloze.localize(one.text, {label.type for label in one.events or ()}) for one in examples]
    else:
        documents = list(tagger.tag(texts, **options))
    return documents, cloze.candidates(texts) if cloze and any(one.entities for one in examples) else None


def _chosen_types(asked: Iterable[str], known: list[str]) -> set[str]:
    for name in asked:
        if name_key(name) not in map(name_key, known):
            raise UsageError(f"`types`: the model has no type {quoted(name)}. {suggestion(name, known)}")
    return {name for name in known if name_key(name) in map(name_key, asked)}


def _warn_of_unknown_types(examples: Sequence[Example], manifests: Sequence[Manifest]) -> None:
    for section, known in spellings(manifests).items():
        for name, line in sorted(_first_lines(examples, section).items()):
            if name_key(name) not in known:
                warn(
                    f"The model has no type {quoted(name)} among its {section} (line {line}), "
                    f"so those labels count as missed. {suggestion(name, known.values())}"
                )


def warn_of_unlabelled_types(examples: Sequence[Example], manifests: Sequence[Manifest], option: str) -> None:
    """`option` is how this command is told the types to score."""
    for section, known in spellings(manifests).items():
        lines = _first_lines(examples, section)
        if lines and (unlabelled := [name for name in known.values() if name not in lines]):
            warn(
                f"No example has {', '.join(map(quoted, unlabelled))}, so all such mentions count as wrong. "
                f"If they were not labelled, name the types to score: {option}."
            )


def _first_lines(examples: Sequence[Example], section: str) -> dict[str, int]:
    return {label.type: one.line for one in reversed(examples) for label in getattr(one, section) or ()}
