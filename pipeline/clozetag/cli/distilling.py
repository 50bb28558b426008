"""The command that makes a fast model of a trained one."""

from typing import Annotated

import typer

from clozetag.cli.arguments import Config, Json, Model, split_arguments
from clozetag.cli.display.models import print_distillation
from clozetag.errors import UsageError


def distill(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Any settings.")
    ] = None,
    model: Model = None,
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Raw text like what you will tag. Repeatable.")
    ] = None,
    examples: Annotated[str | None, typer.Option(metavar="FILE", help="Labelled JSON Lines.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The random seed.")] = None,
    output: Annotated[str | None, typer.Option(metavar="DIR", help="Where to write the student.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Teach a model's types to a small, fast one.

    \b
    Example:
      clozetag distill --model models/news --corpus corpus/ --output models/news-fast
    """
    from clozetag.settings import load_settings
    from clozetag.train.distill.settings import DistillSettings

    paths, overrides = split_arguments(arguments)
    if paths:
        raise UsageError(f"What is {paths[0]}? Put --model, --corpus or --output before each path.")
    flags = {"model": model, "corpus": corpus or None, "examples": examples, "seed": seed, "output": output}
    settings = load_settings(DistillSettings, config, overrides, flags)

    from clozetag.train.distill import run

    summary = run.distill(settings)
    if as_json:
        print(summary.model_dump_json())
    else:
        print_distillation(summary.model_dump())
