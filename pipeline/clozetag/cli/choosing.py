"""The commands that choose between models."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
