"""`clozetag import`."""

import sys
from collections.abc import Sequence

from pydantic import BaseModel

from clozetag.errors import UsageError
from clozetag.labels.examples import MAX_BYTES, Example, count_labels
from clozetag.labels.importers.annotations import Export, select_annotations
from clozetag.labels.importers.formats import read_export
from clozetag.labels.importers.label_mapping import LabelMapper
from clozetag.labels.importers.options import Format, Options
from clozetag.labels.ontology_file import load_ontology
from clozetag.labels.problems import MAX_SHOWN
from clozetag.labels.spans import cuts_word
from clozetag.services.files import display_name, is_same_file, read_file, read_start, write_file


class ImportedFile(BaseModel):
    file: str
    format: Format
    examples: int
    left_out: dict[str, int]
    notes: dict[str, int]
    problems: list[str]
    """With `--skip-bad`, why texts were left out."""


class ImportSummary(BaseModel):
    output: str | None
    examples: int
    events: dict[str, int] | None
    """Labels by type. None if no example is annotated for events."""
    entities: dict[str, int] | None
    files: list[ImportedFile]
    warnings: list[str]


def import_files(paths: Sequence[str], output: str | None, options: Options, *, force: bool) -> ImportSummary:
    """Writes all the examples or, if anything is wrong, nothing. With no `output`, to standard output."""
    if output:
        _check_output(output, paths, force)
    mapper = LabelMapper(options, load_ontology(options.ontology) if options.ontology else None)
    examples, files, errors = [], [], []
    for path in paths:
        try:
            some, file = _import_file(path, mapper, options)
        except UsageError as error:
            errors.append(str(error))
        else:
            examples += some
            files.append(file)
    if errors := errors or mapper.unused(options.events, "--events"):
        raise UsageError("\n".join(errors))
    content = "".join(example.json_line() for example in examples)
    if output:
        write_file(output, content)
    else:  # As UTF-8, whatever the locale.
        sys.stdout.buffer.write(content.encode())
    counts: dict[str, dict[str, int]] = {section: {} for one in examples for section in one.sections}
    for (section, name), count in count_labels(examples).most_common():
        counts[section][name] = count
    return ImportSummary(
        output=output and display_name(output),
        examples=len(examples),
        events=counts.get("events"),
        entities=counts.get("entities"),
        files=files,
        warnings=mapper.unused(options.rename, "--rename") + mapper.unused(options.drop, "--drop"),
    )


def _import_file(path: str, mapper: LabelMapper, options: Options) -> tuple[list[Example], ImportedFile]:
    name, content = read_file(path, MAX_BYTES)
    export = Export(name, options)
    format_ = read_export(content, export)
    annotations = select_annotations(export)
    examples = mapper.examples(annotations, export)
    problems = list(map(str, export.problems.found))
    errors = list(map(str, export.fatal.found))
    if problems and not (options.skip_bad and examples):
        hint = ["Mend these, or leave their texts out with --skip-bad."] if examples else []
        errors = [*problems[:MAX_SHOWN], *hint, *errors]
    if not errors and not examples:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in (+export.left_out).items())
        left_out = f"Texts left out: {reasons}." if reasons else "Label some, and export it again."
        errors = [f"{name} ({format_}) holds no labelled span. {left_out}"]
    if errors:
        raise UsageError("\n".join(errors))
    export.notes["Labels that cut a word, kept (`clozetag check` lists them)"] += sum(
        cuts_word(annotation.text, span.start, span.end)
        for annotation in annotations
        for span in annotation.spans
    )
    return examples, ImportedFile(
        file=name,
        format=format_,
        examples=len(examples),
        left_out=+export.left_out,
        notes=+export.notes,
        problems=problems,
    )


def _check_output(output: str, paths: Sequence[str], force: bool) -> None:
    name = display_name(output)
    if any(is_same_file(output, path) for path in paths):
        raise UsageError(f"{name} is one of the files to import. Give --output another name.")
    if read_start(output) and not force:
        raise UsageError(f"{name} exists. Give --output another name, or add --force to replace it.")
