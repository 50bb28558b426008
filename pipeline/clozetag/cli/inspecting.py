"""The commands that look into an output folder's mentions."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
