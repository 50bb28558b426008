"""The `clozetag` command."""

from typing import Annotated, NoReturn

import typer

from clozetag.cli import annotate, compare, folder, prepare, tag, train
from clozetag.cli.exits import run_command

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(prepare.init, prepare.import_, prepare.check),
    *(tag.tag, train.train, train.evaluate, train.distill),
    annotate.annotate,
    *(folder.status, folder.verify, folder.forget, folder.report, folder.review),
    *(compare.compare, compare.promote),
):
    app.command(command.__name__.rstrip("_"))(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"clozetag {version('clozetag')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tag events and named entities of your own types, from a few examples a type.

    \b
    Examples:
      clozetag tag "Siemens bought Altair on Monday."
      clozetag train ontology.yaml --examples examples.jsonl --output models/news
      clozetag annotate corpus/ --model models/news --output out/news
    """


def main() -> NoReturn:
    run_command(lambda: app(prog_name="clozetag"))
