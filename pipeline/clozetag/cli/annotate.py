"""The `annotate` command."""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from clozetag.cli.arguments import Config, Json, Runtime, argument, option, split_arguments
from clozetag.cli.output import say
from clozetag.labels.problems import counted
from clozetag.services.terminal import duration, err

if TYPE_CHECKING:
    from clozetag.annotate.settings import AnnotateSettings
    from clozetag.annotate.summary import RunSummary

SHOWN_TYPES = 8
_MODEL_HELP = "A folder, URL or MLflow URI. Default: the output folder's last model, else the starter."


def annotate(
    arguments: Annotated[
        list[str] | None, argument("INPUT... [KEY=VALUE]...", "Files, folders or globs; then any settings.")
    ] = None,
    output: Annotated[str | None, option("DIR", "The folder of tables, or an S3 URL.")] = None,
    model: Annotated[str | None, option("MODEL", _MODEL_HELP, "--model")] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Remove documents that left the inputs.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Prune even more than 10% of them.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and stop.")] = False,
    reread: Annotated[
        bool, typer.Option("--reread", help="Read even the sources that seem unchanged.")
    ] = False,
    retag: Annotated[bool, typer.Option("--retag", help="Tag the stored documents again.")] = False,
    runtime: Runtime = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Tag what is new or changed in a corpus, into Parquet.

    \b
    Examples:
      clozetag annotate corpus/ --model models/news --output out/news
      clozetag annotate 'feed/*.csv' --output out/feed text_field=title,body id_field=url
    """
    from clozetag.annotate.settings import AnnotateSettings
    from clozetag.settings import load_settings

    paths, overrides = split_arguments(arguments)
    given = {"prune": prune, "force": force, "dry_run": dry_run, "reread": reread, "retag": retag}
    switches = {name: True for name, on in given.items() if on}
    flags = {"input": paths or None, "output": output, "model": model, "runtime": runtime, **switches}
    raise typer.Exit(annotate_and_report(load_settings(AnnotateSettings, config, overrides, flags), as_json))


def annotate_and_report(settings: "AnnotateSettings", as_json: bool = False) -> int:
    """Returns the exit status."""
    from clozetag.annotate import run

    with contextlib.redirect_stdout(sys.stderr):  # Ray reports lost actors and nodes on standard output.
        summary = run.annotate(settings)
    if as_json:
        print(json.dumps(summary.as_json()))
        print_warnings(summary)
    else:
        print_summary(summary)
    return summary.exit_status


def print_summary(summary: "RunSummary") -> None:
    for line in _plan_lines(summary) if summary.dry_run else _result_lines(summary):
        say(line)
    print_warnings(summary)


def print_warnings(summary: "RunSummary") -> None:
    """To standard error, so that they are seen beside `--json` too."""
    for line in _warning_lines(summary):
        say(line, "yellow", console=err)
    for failure in summary.failures:
        say(f"Exit status {summary.exit_status}: {failure}", "red", console=err)


def _plan_lines(summary: "RunSummary") -> Iterator[str]:
    documents = summary.documents
    yield f"Dry run: nothing was written to {summary.output}."
    yield f"Would read {summary.sources.read:,} of {counted(summary.sources.listed, 'source')}."
    retagged = f", {summary.retagged:,} of them unchanged" if summary.retagged else ""
    yield f"Would tag {counted(documents.tagged, 'document')} ({counted(summary.words, 'word')}){retagged}."
    yield f"Would remove {documents.removed:,}, and leave {documents.unchanged:,} unchanged."
    if summary.moved:
        yield f"Would keep the tags of {counted(summary.moved, 'moved document')}."
    yield f"It would take roughly {duration(summary.estimated_seconds or 0)}."


def _result_lines(summary: "RunSummary") -> Iterator[str]:
    documents = summary.documents
    yield (
        f"Tagged {counted(documents.tagged, 'document')} in {duration(summary.seconds)}: "
        f"{documents.unchanged:,} unchanged, {documents.removed:,} removed, {documents.rejected:,} rejected."
    )
    if summary.words_per_second is not None:
        yield (
            f"Speed: {counted(summary.words, 'word')} at {summary.words_per_second:,.0f} a second, after "
            f"{duration(summary.startup_seconds)} of start-up; {counted(summary.actors, 'actor')}, "
            f"at most {summary.actor_peak_memory / 1e9:.2f} GB each."
        )
    for table, types in summary.by_type.items():
        if documents.tagged and types:
            found = sorted((name for name in types if types[name]), key=lambda name: -types[name])
            shown = [f"{name} {types[name]:,}" for name in found[:SHOWN_TYPES]]
            shown += [f"and {len(found) - SHOWN_TYPES} more types"] if len(found) > SHOWN_TYPES else []
            commonest = f" ({', '.join(shown)})" if shown else ""
            yield f"{table.capitalize()}: {sum(types.values()):,}{commonest}."
            if unseen := [name for name in types if not types[name]]:
                yield f"  No mention of: {', '.join(unseen)}."
    if summary.moved:
        yield f"Moved to another source or id, with their tags: {counted(summary.moved, 'document')}."
    if summary.resumed:
        yield f"Taken over from a run that was cut short: {counted(summary.resumed, 'document')}."
    if summary.sources.outdated:
        yield f"Still to be tagged again with this model: {counted(summary.sources.outdated, 'source')}."
    yield f"Tables: {summary.output}"
    if summary.mlflow_hint:
        yield summary.mlflow_hint


def _warning_lines(summary: "RunSummary") -> Iterator[str]:
    yield from summary.problems
    yield from (f"Unusual rate: {flag}" for flag in summary.flags)
    if summary.skipped_files:
        kinds = ", ".join(f"{files:,} {suffix}" for suffix, files in sorted(summary.skipped_files.items()))
        yield f"Skipped files of other kinds: {kinds}."
    if summary.departed:
        yield f"Left their source, and stay until --prune: {counted(summary.departed, 'document')}."
    if summary.spared:
        yield (
            f"--prune spares {summary.spared:,} of those: they may be rejected rows of their source, "
            "or of one that its documents moved to. Mend or delete those rows."
        )
    if summary.forgotten:
        yield f"Passed over for a forgotten id or text: {counted(summary.forgotten, 'row')}."
    if summary.documents.rejected:
        yield f"Rejected: {counted(summary.documents.rejected, 'row')}, all in {summary.output}/rejects."
        yield from (f"  {source}: {reason}" for source, reason in summary.first_rejects.items())
    if summary.undecodable:
        yield (
            f"{summary.undecodable:,} of the rejects did not decode. If the files are in another encoding, "
            "name it, as in encoding=cp1252."
        )
