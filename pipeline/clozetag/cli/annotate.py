"""The commands that write and look after an output folder. Each imports its work late."""

import contextlib
import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from clozetag.cli.arguments import Config, Json, Runtime, split_arguments
from clozetag.cli.display import nights

if TYPE_CHECKING:
    from clozetag.annotate.settings import AnnotateSettings

Output = Annotated[str, typer.Argument(metavar="OUT", help="An output folder of `clozetag annotate`.")]


def annotate(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT... [KEY=VALUE]...", help="Files, folders or globs; then any settings."),
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder of tables, or an S3 URL.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="A folder, URL or MLflow URI. Default: the output folder's last model, else the starter.",
        ),
    ] = None,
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
    from clozetag.cli.display.progress import ShownProgress

    with contextlib.redirect_stdout(sys.stderr):  # Ray tells of lost actors and nodes on standard output.
        summary = run.annotate(settings, ShownProgress())
    if as_json:
        print(json.dumps(summary.as_json()))
        nights.print_warnings(summary)
    else:
        nights.print_summary(summary)
    return summary.exit_status


def status(output: Output, as_json: Json = False) -> None:
    """Show an output folder's counts, models and last runs.

    It also shows the work that is unfinished.

    \b
    Example:
      clozetag status out/news
    """
    from clozetag.tables.status import read_status

    found = read_status(output)
    if as_json:
        print(found.model_dump_json())
    else:
        nights.print_status(found)


def verify(
    output: Output,
    sources: Annotated[bool, typer.Option(help="Read the sources again, to check texts and offsets.")] = True,
    as_json: Json = False,
) -> None:
    """Check an output folder's schemas, keys and offsets. Exit status 1 if it has a problem.

    \b
    Example:
      clozetag verify out/news
    """
    from clozetag.tables import verify as checks

    result = checks.verify(output, sources=sources)
    if as_json:
        print(result.model_dump_json())
    else:
        nights.print_verify_result(result)
    raise typer.Exit(1 if result.problems else 0)


def forget(
    output: Output,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Values of `doc_id`.")],
    source: Annotated[
        list[str] | None,
        typer.Option("--source", metavar="SOURCE", help="The ids are those of this source. May be repeated."),
    ] = None,
    all_sources: Annotated[
        bool, typer.Option("--all-sources", help="Even if an id names different texts in several sources.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be removed, and stop.")] = False,
    as_json: Json = False,
) -> None:
    """Remove documents from an output folder for good.

    They leave every file, with all documents of the same text. Their ids and texts are never tagged again.
    Exit status 1 if an id matches nothing, and was not forgotten before.

    \b
    Examples:
      clozetag forget out/news article-17 article-40
      clozetag forget out/news 3 --source corpus/monday.csv --dry-run
    """
    from clozetag.tables.forget import forget as forget_documents

    removal = forget_documents(output, ids, sources=source or (), all_sources=all_sources, dry_run=dry_run)
    if as_json:
        print(removal.model_dump_json())
    else:
        nights.print_removal(removal)
    nights.print_unmatched(removal)
    raise typer.Exit(1 if removal.unmatched else 0)
