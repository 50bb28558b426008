"""Gathering a file's mistakes, so that the user can mend them all at once."""

from collections.abc import Iterable
from difflib import get_close_matches

from clozetag.errors import UsageError

_MOST = 50


class Problems:
    def __init__(self, file: str) -> None:
        self.file = file
        self._messages: list[str] = []

    def add(self, line: int, message: str) -> None:
        self._messages.append(f"{self.file}, line {line}: {message}")
        if len(self._messages) == _MOST:
            self._messages.append(f"Stopped reading after {_MOST} problems.")
            self.raise_any()

    def raise_any(self) -> None:
        if self._messages:
            raise UsageError("\n".join(self._messages))


def quoted(value: object) -> str:
    """The user's value, short and with control characters escaped."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    if nearest := get_close_matches(word[:100].lower(), by_lower, n=1):
        return f"Did you mean {quoted(by_lower[nearest[0]])}?"
    names = [quoted(name) for name in by_lower.values()]
    return f"Use one of {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
