"""`clozetag check`, and the same checks before training."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.labels.checks import examples as example_checks
from clozetag.labels.checks import ontology as ontology_checks
from clozetag.labels.checks.corpus_sample import CorpusForms
from clozetag.labels.checks.findings import Finding, error_lines, warning_lines
from clozetag.labels.checks.inputs import CheckedInputs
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


def check(
    ontology: str,
    examples: str | None,
    dev: str | None,
    corpus: Sequence[str],
    reading: ReadSettings,
    check_settings: Callable[[Ontology], None] = lambda _: None,
) -> CheckReport:
    """`check_settings` raises a UsageError if training's settings do not suit the ontology."""
    inputs = CheckedInputs(ontology, examples, dev, corpus, reading)
    try:
        check_settings(inputs.ontology)
    except UsageError as error:
        inputs.errors.append(inputs.in_ontology("settings", str(error), "language"))
    corpus_forms, counts = (
        CorpusForms(inputs.corpus, inputs.ontology.language),
        ontology_checks.mention_counts(inputs),
    )
    events, entities = ({name: counts[s, name] for name in getattr(inputs.ontology, s)} for s in SECTIONS)
    return CheckReport(
        errors=inputs.errors,
        warnings=_warnings(inputs, corpus_forms),
        suggestions=suggestions(inputs, corpus_forms),
        language=inputs.ontology.language,
        events=events,
        entities=entities,
        examples=len(inputs.examples.examples),
        documents=inputs.corpus.documents,
        words=inputs.corpus.words.total(),
    )


def check_for_training(
    ontology: str,
    examples: str | None,
    dev: str | None,
    corpus: Sequence[str],
    reading: ReadSettings,
    *,
    warn: bool = True,
) -> CheckedInputs:
    """Raises a UsageError with all the errors, else prints the warnings and returns what it has read."""
    inputs = CheckedInputs(ontology, examples, dev, corpus, reading)
    if inputs.errors:
        raise UsageError("\n".join(error_lines(inputs.errors)))
    if warn:
        for line in warning_lines(_warnings(inputs, CorpusForms(inputs.corpus, inputs.ontology.language))):
            terminal.warn(redact(line))
    return inputs


def _warnings(inputs: CheckedInputs, corpus_forms: CorpusForms) -> list[Finding]:
    has_types = any(inputs.types())  # Else the ontology could not be read, nor its language.
    foreign = list(ontology_checks.other_language(inputs, of_corpus=True)) if has_types else []
    found = [
        *foreign,
        *(ontology_checks.other_language(inputs, of_corpus=False) if has_types else ()),
        *ontology_checks.shared_words(inputs, corpus_forms),
        *ontology_checks.suspect_types(inputs),
        *ontology_checks.few_examples(inputs),
        *(() if foreign else ontology_checks.absent_words(inputs, corpus_forms)),
    ]
    for file in (inputs.examples, inputs.dev):
        for find in (
            example_checks.duplicates,
            example_checks.suspect_labels,
            example_checks.missed_names,
            example_checks.unannotated,
        ):
            found += find(file)
    return list(dict.fromkeys([*found, *example_checks.leaks(inputs), *inputs.warnings]))
