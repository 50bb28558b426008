"""The commands that come before training. Each imports its work late, to keep `--help` quick."""

import functools
import json
from typing import Annotated, Any

import typer

from clozetag.cli.arguments import Config, Json, at_most_one, comma_separated, split_arguments
from clozetag.cli.display import preparing
from clozetag.errors import UsageError
from clozetag.labels.importers.options import Empty, Format, Options


def init(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new folder, or one of yours.")] = ".",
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
        print(json.dumps({"folder": folder, "files": files, "next": preparing.NEXT_COMMANDS}))
    else:
        preparing.print_project(folder, files)


def _option(metavar: str, help_: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help_, **more)


def import_(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Exports, as paths or URLs.")],
    output: Annotated[str | None, _option("FILE", "Where to write. Default: standard output.")] = None,
    ontology: Annotated[
        str | None, _option("FILE", "Its types say which labels are events, and how they are spelled.")
    ] = None,
    events: Annotated[
        list[str] | None, _option("LABELS", "The labels that are events, such as Attack,Die or '*'.")
    ] = None,
    rename: Annotated[list[str] | None, _option("OLD=NEW", "Give a label another name. Repeatable.")] = None,
    drop: Annotated[list[str] | None, _option("LABELS", "Leave these labels out.")] = None,
    format_: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="Default: told by the content.")
    ] = None,
    annotator: Annotated[str | None, _option("NAME", "Take only this annotator's labels.")] = None,
    empty: Annotated[
        Empty | None,
        typer.Option(case_sensitive=False, help="Whether a text with no label holds none, or is skipped."),
    ] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Take partly labelled texts as whole.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Leave out texts with a mistake.")] = False,
    text_field: Annotated[str | None, _option("NAME", "The key or column that holds the text.")] = None,
    tag_column: Annotated[int | None, _option("N", "CoNLL's column of tags, from 1.", min=2)] = None,
    spans_key: Annotated[str | None, _option("KEY", "A DocBin's group of spans, or `ents`.")] = None,
    encoding: Annotated[str, _option("NAME", "The encoding of a CoNLL, CSV or TSV file.")] = "utf-8",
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
        preparing.print_import(summary, ontology)


def check(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="ONTOLOGY [KEY=VALUE]...", help="The types; then any of train's settings."),
    ] = None,
    examples: Annotated[str | None, _option("FILE", "Labelled JSON Lines.")] = None,
    corpus: Annotated[
        list[str] | None, _option("PATH", "Raw text like what you will tag. Repeatable.")
    ] = None,
    dev: Annotated[str | None, _option("FILE", "Labelled running text, as for train.")] = None,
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
    from clozetag.settings import load_settings
    from clozetag.train.recipes import check_language
    from clozetag.train.settings import TrainSettings

    paths, overrides = split_arguments(arguments)
    files = {"ontology": at_most_one(paths, "ontology"), "examples": examples, "corpus": corpus or None}
    given = load_settings(TrainSettings, config, overrides, {**files, "dev": dev, "output": "not written"})
    checked = run.check(
        given.ontology,
        given.examples,
        given.dev,
        given.corpus,
        given,
        functools.partial(check_language, given),
    )
    if as_json:
        print(json.dumps(checked.model_dump()))
    else:
        preparing.print_check(checked)
    raise typer.Exit(UsageError.exit_status if checked.errors or (strict and checked.warnings) else 0)
