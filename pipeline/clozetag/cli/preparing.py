"""The commands that come before training."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
