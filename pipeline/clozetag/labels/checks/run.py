"""`clozetag check`, and the same checks before training."""

from collections.abc import Callable

from pydantic import BaseModel

from clozetag.errors import UsageError
from clozetag.labels.checks.examples import example_warnings
from clozetag.labels.checks.findings import Finding, error_lines, warning_lines
from clozetag.labels.checks.inputs import CheckedInputs
from clozetag.labels.checks.ontology import ontology_warnings
from clozetag.labels.checks.suggestions import Suggestion, suggestions
from clozetag.labels.examples import SECTIONS
from clozetag.labels.ontology import Ontology
from clozetag.services import terminal
from clozetag.services.storage import redact


class CheckReport(BaseModel):
    errors: list[Finding]
    warnings: list[Finding]
    suggestions: list[Suggestion]
    language: str
    events: dict[str, int]
    """For each type, its mentions in the examples."""
    entities: dict[str, int]
    examples: int
    documents: int
    """Those of the corpus that were read."""
    words: int


def check(inputs: CheckedInputs, check_settings: Callable[[Ontology], None] = lambda _: None) -> CheckReport:
    """`check_settings` raises a UsageError if training's settings do not suit the ontology."""
    try:
        check_settings(inputs.ontology)
    except UsageError as error:
        inputs.errors.append(inputs.in_ontology("settings", str(error), "language"))
    counts = inputs.examples.label_counts
    events, entities = ({name: counts[s, name] for name in getattr(inputs.ontology, s)} for s in SECTIONS)
    return CheckReport(
        errors=inputs.errors,
        warnings=_warnings(inputs),
        suggestions=suggestions(inputs),
        language=inputs.ontology.language,
        events=events,
        entities=entities,
        examples=len(inputs.examples.examples),
        documents=inputs.corpus.documents,
        words=inputs.corpus.words.total(),
    )


def check_for_training(inputs: CheckedInputs, *, warn: bool = True) -> None:
    """Raises a UsageError with all the errors, else prints the warnings."""
    if inputs.errors:
        raise UsageError("\n".join(error_lines(inputs.errors)))
    for line in warning_lines(_warnings(inputs)) if warn else ():
        terminal.warn(redact(line))


def _warnings(inputs: CheckedInputs) -> list[Finding]:
    return list(dict.fromkeys([*ontology_warnings(inputs), *example_warnings(inputs), *inputs.warnings]))
