"""Printing helpers that the commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from rich.console import Console
from rich.table import Column, Table

from clozetag.services.terminal import out, plain

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T", bound="BaseModel")


def show(result: T, as_json: bool, print_text: Callable[[T], None], **dump_options: Any) -> None:
    if as_json:
        print(result.model_dump_json(**dump_options))
    else:
        print_text(result)


def say(text: str, style: str | None = None, console: Console = out) -> None:
    """Print text that may quote a user's, with its control characters escaped."""
    console.print(plain(text), style=style)


def number_table(first: str, *numbers: str) -> Table:
    columns = (Column(heading, justify="right", no_wrap=True) for heading in numbers)
    return Table(Column(first, overflow="fold"), *columns, box=None, pad_edge=False)
