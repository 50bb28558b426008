"""Options and argument parsing that the commands and jobs share."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from clozetag.errors import UsageError

if TYPE_CHECKING:
    from clozetag.settings import SettingsT


def option(metavar: str, help_: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help_, **more)


def argument(metavar: str, help_: str) -> Any:
    return typer.Argument(metavar=metavar, help=help_)


Config = Annotated[str | None, option("FILE", "A YAML file of settings.")]
Corpus = Annotated[list[str] | None, option("PATH", "Raw text like what you will tag. Repeatable.")]
Examples = Annotated[str | None, option("FILE", "Labelled JSON Lines.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Model = Annotated[
    str | None, option("MODEL", "A folder, URL or MLflow URI. Default: the starter model.", "--model")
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


def job_settings(cls: "type[SettingsT]", default_config_name: str, argv: Sequence[str]) -> "SettingsT":
    """Settings from conf/`default_config_name` ("train.yaml") or `config=FILE`, then `argv` (sys.argv[1:]).

    conf/ is the one beside the script's folder, wherever the job runs.
    """
    from clozetag.settings import load_settings

    default = Path(sys.argv[0]).absolute().parent.parent / "conf" / default_config_name
    return load_settings(cls, default, argv)
