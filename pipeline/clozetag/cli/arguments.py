"""Arguments that several commands share."""

import os
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from clozetag.errors import UsageError

Config = Annotated[str | None, typer.Option("--config", metavar="FILE", help="A YAML file of settings.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="A folder, URL or MLflow URI. Default: the starter model."),
]
Runtime = Annotated[
    Literal["auto", "fp32", "bf16", "int8"] | None,
    typer.Option(
        case_sensitive=False, help="The encoder's arithmetic. Default: auto, the fastest that holds."
    ),
]


def split_arguments(arguments: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """The paths and the `key=value` overrides. A path that exists, such as `dt=2024-05-01`, is a path."""
    from clozetag.settings import OVERRIDE

    paths: list[str] = []
    overrides: list[str] = []
    for argument in arguments or ():
        is_override = OVERRIDE.fullmatch(argument) and not os.path.exists(argument)
        (overrides if is_override else paths).append(argument)
    return paths, overrides


def at_most_one(paths: Sequence[str], what: str) -> str | None:
    if len(paths) > 1:
        raise UsageError(
            f"Expected one {what}, but got {len(paths)}: {', '.join(paths)}. Quote a path that holds spaces, "
            "and write settings as key=value."
        )
    return paths[0] if paths else None


def comma_separated(values: Sequence[str] | None) -> tuple[str, ...]:
    return tuple(name.strip() for value in values or () for name in value.split(",") if name.strip())
