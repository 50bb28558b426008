"""Gathering a file's mistakes, so that the user can mend them all at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from clozetag.errors import UsageError

MAX_SHOWN = 50


@dataclass(frozen=True, slots=True)
class Problem:
    """`message` gives the cause and the remedy. Without a line, it names the file too."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.message}" if self.line else self.message


class TooManyProblemsError(UsageError):
    """The reading of a file was given up."""


class Problems:
    def __init__(self, file: str, limit: int | None = MAX_SHOWN) -> None:
        self.file = file
        self.found: list[Problem] = []
        self._limit = limit

    def add(self, line: int | None, message: str) -> None:
        self.found.append(Problem(self.file, line, message))
        if len(self.found) == self._limit:
            stopped = f"Stopped reading {self.file} after {self._limit} problems."
            self.found.append(Problem(self.file, None, stopped))
            raise TooManyProblemsError("\n".join(map(str, self.found)))

    def raise_any(self) -> None:
        if self.found:
            raise UsageError("\n".join(map(str, self.found)))


def quoted(value: object) -> str:
    """The user's value, short and with control characters escaped."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def listed(values: Iterable[object], limit: int = 12) -> str:
    shown = [quoted(value) for value in values]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The name that is spelled most like `word`, else one that it is short for: ORG, organization."""
    by_lower, word = {name.lower(): name for name in known}, word[:100].lower()
    close = get_close_matches(word, by_lower, n=1) or [name for name in by_lower if name[:3] == word]
    return by_lower[close[0]] if close else None


def suggestion(word: str, known: Iterable[str]) -> str:
    known = list(known)
    meant = nearest(word, known)
    return f"Did you mean {quoted(meant)}?" if meant else f"Use one of {listed(known)}."
