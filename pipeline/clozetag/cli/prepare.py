"""The `init`, `import` and `check` commands."""

import functools
import json
import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from clozetag.cli.arguments import (
    Config,
    Corpus,
    Examples,
    Json,
    argument,
    at_most_one,
    comma_separated,
    option,
    split_arguments,
)
from clozetag.cli.output import say
from clozetag.errors import UsageError
from clozetag.labels.importers.options import Empty, Format, Options
from clozetag.labels.problems import counted
from clozetag.services.terminal import err, out, plain, warn

if TYPE_CHECKING:
    from clozetag.labels.checks.run import CheckReport
    from clozetag.labels.importers.run import ImportSummary

NEXT_COMMANDS = (
    "clozetag check --config conf/train.yaml",
    "clozetag train --config conf/train.yaml",
    "clozetag evaluate held-out.jsonl --model models/business",
    "clozetag annotate --config conf/annotate.yaml",
)
_SKIPPED_SHOWN = 10


def init(
    folder: Annotated[str, argument("DIR", "A new folder, or one of yours.")] = ".",
    as_json: Json = False,
) -> None:
    """Start a project that runs as it is.

    It has an ontology, examples, a sample corpus and settings.

    \b
    Example:
      clozetag init my-project
    """
    from clozetag.labels.project import write_project

    files = write_project(folder)
    if as_json:
        print(json.dumps({"folder": folder, "files": files, "next": NEXT_COMMANDS}))
        return
    say(f"Wrote a project that runs as it is, in {folder}:")
    for file in files:
        out.print(f"  {file}")
    out.print("\nNext:")
    for command in (*([f"cd {shlex.quote(folder)}"] if folder != "." else []), *NEXT_COMMANDS):
        say(f"  {command}")
    out.print("\nThen put your own types in ontology.yaml, and your own text in corpus/.")
    out.print("With no labels of your own, delete the `examples` line of conf/train.yaml.")


def import_(
    files: Annotated[list[str], argument("FILE...", "Exports, as paths or URLs.")],
    output: Annotated[str | None, option("FILE", "Where to write. Default: standard output.")] = None,
    ontology: Annotated[
        str | None, option("FILE", "Its types say which labels are events, and how they are spelled.")
    ] = None,
    events: Annotated[
        list[str] | None, option("LABELS", "The labels that are events, such as Attack,Die or '*'.")
    ] = None,
    rename: Annotated[list[str] | None, option("OLD=NEW", "Give a label another name. Repeatable.")] = None,
    drop: Annotated[list[str] | None, option("LABELS", "Leave these labels out.")] = None,
    format_: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="Default: told by the content.")
    ] = None,
    annotator: Annotated[str | None, option("NAME", "Take only this annotator's labels.")] = None,
    empty: Annotated[
        Empty | None,
        typer.Option(case_sensitive=False, help="Whether a text with no label holds none, or is skipped."),
    ] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Take partly labelled texts as whole.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Leave out texts with a mistake.")] = False,
    text_field: Annotated[str | None, option("NAME", "The key or column that holds the text.")] = None,
    tag_column: Annotated[int | None, option("N", "CoNLL's column of tags, from 1.", min=2)] = None,
    spans_key: Annotated[str | None, option("KEY", "A DocBin's group of spans, or `ents`.")] = None,
    encoding: Annotated[str, option("NAME", "The encoding of a CoNLL, CSV or TSV file.")] = "utf-8",
    force: Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Turn other tools' labels into examples.

    It reads Label Studio, doccano, Prodigy, CoNLL, spaCy and spreadsheets.

    \b
    Examples:
      clozetag import export.json --ontology ontology.yaml --output examples.jsonl
      clozetag import train.conll --rename PER=person --drop MISC > examples.jsonl
    """
    from clozetag.corpus.settings import ReadSettings
    from clozetag.labels.importers.run import import_files
    from clozetag.settings import load_settings

    output = None if output == "-" else output
    if as_json and not output:
        raise UsageError("--json prints a summary, so the examples need a file. Add --output FILE.")
    pairs = [pair.partition("=") for pair in comma_separated(rename)]
    if wrong := ["".join(pair) for pair in pairs if not (pair[0].strip() and pair[2].strip())]:
        raise UsageError(f"--rename {wrong[0]!r} is not OLD=NEW. Write, for example, --rename PER=person.")
    options = Options(
        format=format_,
        ontology=ontology,
        events=comma_separated(events),
        rename={old.strip(): new for old, _, new in pairs},
        drop=comma_separated(drop),
        annotator=annotator,
        empty=empty,
        partial=partial,
        skip_bad=skip_bad,
        text_field=text_field,
        tag_column=tag_column,
        spans_key=spans_key,
        encoding=load_settings(ReadSettings, flags={"encoding": encoding}).encoding,
    )
    summary = import_files(files, output, options, force=force)
    if as_json:
        print(json.dumps(summary.model_dump()))
    else:
        print_import(summary, ontology)


def check(
    arguments: Annotated[
        list[str] | None, argument("ONTOLOGY [KEY=VALUE]...", "The types; then any of train's settings.")
    ] = None,
    examples: Examples = None,
    corpus: Corpus = None,
    dev: Annotated[str | None, option("FILE", "Labelled running text, as for train.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit status 2 for a warning too.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the problems of an ontology, examples and a corpus.

    It also suggests words for the types, and loads no model.

    \b
    Examples:
      clozetag check ontology.yaml --examples examples.jsonl --corpus corpus/
      clozetag check ontology.yaml --corpus feed.csv text_field=title,body
      clozetag check --config conf/train.yaml
    """
    from clozetag.labels.checks import run
    from clozetag.labels.checks.inputs import CheckedInputs
    from clozetag.settings import load_settings
    from clozetag.train.recipes import check_language
    from clozetag.train.settings import TrainSettings

    paths, overrides = split_arguments(arguments)
    files = {"ontology": at_most_one(paths, "ontology"), "examples": examples, "corpus": corpus or None}
    given = load_settings(TrainSettings, config, overrides, {**files, "dev": dev, "output": "not written"})
    inputs = CheckedInputs(given.ontology, given.examples, given.dev, given.corpus, given)
    checked = run.check(inputs, functools.partial(check_language, given))
    if as_json:
        print(json.dumps(checked.model_dump()))
    else:
        print_check(checked)
    raise typer.Exit(UsageError.exit_status if checked.errors or (strict and checked.warnings) else 0)


def print_import(summary: "ImportSummary", ontology: str | None) -> None:
    from clozetag.services.files import display_name

    console = out if summary.output else err  # Standard output may hold the examples.
    for file in summary.files:
        say(f"{file.file} ({file.format}): {counted(file.examples, 'example')}", console=console)
        for reason, count in file.left_out.items():
            say(f"  Left out, texts {reason}: {count:,}", console=console)
        for note, count in file.notes.items():
            say(f"  {note}: {count:,}", console=console)
        if file.problems:
            console.print(f"  Mistakes whose texts were left out: {len(file.problems):,}")
        for problem in file.problems[:_SKIPPED_SHOWN]:
            say(f"    {problem}", console=console)
    for heading, counts in (("Events", summary.events), ("Entities", summary.entities)):
        say(f"{heading}: {'not annotated' if counts is None else _by_type(counts)}", console=console)
    if summary.output:
        say(f"Wrote {summary.output}.", console=console)
        types = display_name(ontology) if ontology else "ONTOLOGY"
        say(f"Next: clozetag check {shlex.join([types, '--examples', summary.output])}", console=console)
    for warning in summary.warnings:
        warn(warning)


def print_check(checked: "CheckReport") -> None:
    from clozetag.labels.checks.findings import error_lines, warning_lines

    for heading, counts in (("Events", checked.events), ("Entities", checked.entities)):
        if counts:
            say(f"{heading}: {_by_type(counts) if checked.examples else ', '.join(counts)}")
    corpus = f"{counted(checked.documents, 'document')}, {counted(checked.words, 'word')}"
    none = "none read" if checked.errors else "none"
    out.print(f"Examples: {checked.examples or none}. Corpus: {corpus if checked.documents else none}.")
    if checked.suggestions:
        out.print("\nWords to consider, with how often each was seen:")
    for one in checked.suggestions:
        say(f"  {one.type}, `{one.key}`, from the {one.source}: {_by_type(one.words)}")
    out.print()
    for line in warning_lines(checked.warnings):
        out.print(Text.assemble(("Warning: ", "yellow"), plain(line)))
    for line in error_lines(checked.errors):
        out.print(Text.assemble(("Error: ", "bold red"), plain(line)))
    verdict = f"{counted(len(checked.errors), 'error')}, {counted(len(checked.warnings), 'warning')}."
    out.print(verdict, "Mend the errors before training." if checked.errors else "Ready to train.")


def _by_type(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"
