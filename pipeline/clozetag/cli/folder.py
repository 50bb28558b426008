"""The commands that look into an output folder's mentions. Each imports its work late."""

from typing import Annotated

import typer

from clozetag.cli.annotate import Output
from clozetag.cli.arguments import Json
from clozetag.cli.display import inspections


def report(
    folder: Output,
    output: Annotated[str, typer.Option(metavar="FILE", help="The page: a file or URL.")] = "report.html",
    as_json: Json = False,
) -> None:
    """Write an HTML page on an output folder.

    It has counts, trends, scores, rejects and samples.

    \b
    Example:
      clozetag report out/news --output news.html
    """
    from clozetag.pages.report import write_report

    written = write_report(folder, output)
    if as_json:
        print(written.model_dump_json())
    else:
        inspections.print_report(written)


def review(
    folder: Output,
    examples: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Examples that you have, to leave out. Repeatable."),
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many sentences.")] = 100,
    output: Annotated[str, typer.Option(metavar="DIR", help="Where to write them.")] = "review",
    as_json: Json = False,
) -> None:
    """Pick the sentences most worth labelling.

    They come with the model's tags, to correct.

    \b
    Example:
      clozetag review out/news --examples examples.jsonl --output round-1
    """
    from clozetag.train.review import run

    written = run.review(folder, output, count, examples or ())
    if as_json:
        print(written.model_dump_json())
    else:
        inspections.print_review(written, count)
