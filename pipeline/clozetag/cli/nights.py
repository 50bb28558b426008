"""The commands that write and look after an output folder. Each imports its work late."""

import contextlib
import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from clozetag.cli.arguments import Config, Json, Runtime, split_arguments
from clozetag.reporting import nights

if TYPE_CHECKING:
    from clozetag.annotation.settings import AnnotateSettings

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
    from clozetag.annotation.settings import AnnotateSettings
    from clozetag.settings.loading import load_settings

    paths, overrides = split_arguments(arguments)
    switches = {name: True for name, on in {"prune": prune, "force": force, "dry_run": dry_run}.items() if on}
    flags = {"input": paths or None, "output": output, "model": model, "runtime": runtime, **switches}
    raise typer.Exit(annotate_and_report(load_settings(AnnotateSettings, config, overrides, flags), as_json))


def annotate_and_report(settings: "AnnotateSettings", as_json: bool = False) -> int:
    """Returns the exit status."""
    from clozetag.annotation import run
    from clozetag.reporting.progress import ShownProgress

    with contextlib.redirect_stdout(sys.stderr):  # Ray tells of lost actors and nodes on standard output.
        summary = run.annotate(settings, ShownProgress())
    if as_json:
        print(json.dumps(summary.as_json()))
        nights.print_troubles(summary)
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
    from clozetag.output.status import read_status

    found = read_status(output)
    if as_json:
        print(found.model_dump_json())
    else:
        nights.print_status(found)


def verify(
    output: Output,
    sources: Annotated[bool, typer.Option(help="Read the sources again, to check offsets.")] = True,
    as_json: Json = False,
) -> None:
    """Check an output folder's schemas, keys and offsets. Exit status 1 if it has a problem.

    \b
    Example:
      clozetag verify out/news
    """
    from clozetag.output import verify as checks

    verdict = checks.verify(output, sources=sources)
    if as_json:
        print(verdict.model_dump_json())
    else:
        nights.print_verdict(verdict)
    raise typer.Exit(1 if verdict.problems else 0)


def forget(
    output: Output,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Values of `doc_id`, in any source.")],
    as_json: Json = False,
) -> None:
    """Remove documents from an output folder for good.

    They leave every file, and their ids are never tagged again.

    \b
    Example:
      clozetag forget out/news article-17 article-40
    """
    from clozetag.output import removal

    removed = removal.forget(output, ids)
    if as_json:
        print(json.dumps({"removed": removed}))
    else:
        nights.print_forgotten(removed)
