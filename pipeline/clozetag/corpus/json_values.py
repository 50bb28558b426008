"""Cuts a JSON array, or a run of indented objects, into the texts of its rows, in flat memory.

The json module then parses each row alone. A streaming parser would stop for good at the first bad
string, NaN or oversized row, where this costs that row only.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from clozetag.corpus.causes import Cause
from clozetag.corpus.lines import EXCERPT_CHARS, LongLine, UnreadableError

_IN_STRING = r'(?:[^"\\]++|\\.)*+'
_STRING_REST = re.compile(_IN_STRING, re.DOTALL)
_TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|"{_IN_STRING}")*+', re.DOTALL)
_SCALAR = re.compile(r'[^\s,"\[\]{}]*+')
# Files joined with `cat` keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
_SPACE = re.compile(r"[\s\ufeff\x1a]*+")


class Value(NamedTuple):
    text: str
    """A `LongLine` if it is over the limit."""
    line: int
    column: int


def json_values(chunks: Iterator[str], limit: int) -> Iterator[Value]:
    """Raises UnreadableError where the brackets stop making sense, as later rows could be nested ones."""
    scanner = _Scanner(chunks, limit)
    in_array = after_value = False
    while char := scanner.next_char():
        if char == "," and after_value:
            after_value = False
        elif char == ("]" if in_array else "["):
            in_array, after_value = not in_array, False
        elif char in ",:]}" or (after_value if in_array else char != "{"):
            raise UnreadableError(Cause.BAD_JSON_FILE.reason(line=scanner.line, column=scanner.column))
        else:
            yield scanner.value()
            after_value = True
            continue
        scanner.take(1)
    if in_array:
        raise UnreadableError(Cause.CUT_IN_JSON.reason(line=scanner.line))


class _Scanner:
    def __init__(self, chunks: Iterator[str], limit: int) -> None:
        self._chunks, self._limit = chunks, limit
        self._text, self._at = "", 0
        self.line = self.column = 1

    def next_char(self) -> str:
        """The next that is no space, without taking it. Empty at the end."""
        return self._skip(_SPACE, len)

    def take(self, count: int) -> str:
        piece = self._text[self._at : self._at + count]
        self._at += count
        self.line += piece.count("\n")
        self.column = count - piece.rfind("\n") if "\n" in piece else self.column + count
        return piece

    def value(self) -> Value:
        line, column, size = self.line, self.column, 0
        pieces: list[str] = []

        def keep(piece: str) -> None:
            nonlocal size
            if size <= self._limit:
                pieces.append(piece)
            size += len(piece)

        char, depth = self._text[self._at], 0
        if char not in '"[{':
            self._skip(_SCALAR, keep)
        while depth or not size:
            if not (char := self._skip(_TO_BRACKET, keep) if depth else char):
                raise UnreadableError(Cause.CUT_IN_JSON.reason(line=self.line))
            keep(self.take(1))
            if char != '"':
                depth += 1 if char in "[{" else -1
            elif self._skip(_STRING_REST, keep):
                keep(self.take(1))
        text = "".join(pieces)
        return Value(LongLine(text[:EXCERPT_CHARS]) if size > self._limit else text, line, column)

    def _skip(self, pattern: re.Pattern[str], keep: Callable[[str], object]) -> str:
        """Takes what the pattern matches, across chunks, and returns the character after it."""
        while True:
            if (match := pattern.match(self._text, self._at)) and match.end() > self._at:
                keep(self.take(match.end() - self._at))
            rest = self._text[self._at : self._at + 2]
            if rest not in ("", "\\"):  # An escape may be cut in two.
                return rest[0]
            if not (chunk := next(self._chunks, "")):
                return ""
            self._text, self._at = rest + chunk, 0
