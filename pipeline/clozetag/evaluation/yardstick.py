"""Examples to score on, read in the terms of the models that are to be scored."""

from collections.abc import Iterable, Sequence

from clozetag.errors import UsageError
from clozetag.examples.labelled import SECTIONS, Example, load_examples
from clozetag.examples.ontology import Ontology, name_key
from clozetag.examples.problems import quoted, suggestion
from clozetag.model.manifest import Manifest
from clozetag.reporting.terminal import warn


def spellings(manifests: Sequence[Manifest]) -> dict[str, dict[str, str]]:
    """By section and `name_key`, each type as the first model that has it spells it."""
    names: dict[str, dict[str, str]] = {section: {} for section in SECTIONS}
    for manifest in manifests:
        for section, types in zip(SECTIONS, (manifest.event_types, manifest.entity_types), strict=True):
            for name in types:
                names[section].setdefault(name_key(name), name)
    return names


def load_yardstick(
    path: str, manifests: Sequence[Manifest], asked: Iterable[str] = ()
) -> tuple[list[Example], set[str]]:
    """The examples, and the `asked` types as the models spell them."""
    names = spellings(manifests)
    types = _chosen_types(list(asked), [name for known in names.values() for name in known.values()])
    ontology = Ontology.model_validate(
        {
            section: {name: {} for name in known.values() if not types or name in types}
            for section, known in names.items()
        }
    )
    examples = load_examples(path, ontology, keep_unknown=True)
    if not types:
        _check_types(ontology, examples)
    return examples, types


def _chosen_types(asked: Iterable[str], known: list[str]) -> set[str]:
    for name in asked:
        if name_key(name) not in map(name_key, known):
            raise UsageError(f"`types`: the model has no type {quoted(name)}. {suggestion(name, known)}")
    return {name for name in known if name_key(name) in map(name_key, asked)}


def _check_types(ontology: Ontology, examples: list[Example]) -> None:
    """Types that only one side knows lower the scores, so the user hears of them."""
    for section in SECTIONS:
        known = getattr(ontology, section)
        lines: dict[str, int] = {}
        for example in examples:
            for label in getattr(example, section) or ():
                lines.setdefault(label.type, example.line)
        for name in sorted(lines.keys() - known):
            warn(
                f"The model has no type {quoted(name)} among its {section} (line {lines[name]}), "
                f"so those labels count as missed. {suggestion(name, known)}"
            )
        if lines and (unlabelled := [name for name in known if name not in lines]):
            warn(
                f"No example has {', '.join(map(quoted, unlabelled))}, so all such mentions count as wrong. "
                "If they were not labelled, name the types to score: types=[first,second]."
            )
