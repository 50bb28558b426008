"""JSON: an object a line, an array of objects, or indented objects one after another."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.decoding import BAD_BYTE, LongLine, TextStream, too_long, undecodable, without_bom
from clozetag.corpus.fields import ABSENT, JsonNumber, lookup
from clozetag.corpus.records import EXCERPT_CHARS, Record, Reject, reject
from clozetag.corpus.settings import ReadSettings
from clozetag.services.files import BOM

MAX_NESTING = 100

_TOO_DEEP = Cause.TOO_DEEP.reason(limit=MAX_NESTING)
_ARRAY = re.compile(r'\s*+\[\s*+(?:[\[\]{"]|null|\Z)')
_ODD_FIRST_LINE = re.compile(r"\s*+\[[^\r\n]*\][ \t]*+[\r\n]\s*+\{")
_INDENTED = re.compile(r'\s*+\{(?:[^\r\n]*[\[{,])?[ \t]*+[\r\n]\s*+["}]')
_LIST_OF_LISTS = re.compile(r"\s*+\[\s*+\[")
_TABLE_START = re.compile(r'\s*+\{\s*+"[^"]*+"\s*+:\s*+[\[{]')
_LEADING_ID = re.compile(r'\s*\{\s*"([^"\\]*)"\s*:\s*(?:"([^"\\\udcff]+)"|(\d+)\s*,)')
# Python and pandas write NaN for a missing value. `strict=False` lets a typed tab stand in a string.
_decode = json.JSONDecoder(
    parse_int=JsonNumber, parse_float=JsonNumber, parse_constant=lambda _: None, strict=False
).raw_decode
_IN_STRING = r'(?:[^"\\]++|\\.)*+'
_STRING_REST = re.compile(_IN_STRING, re.DOTALL)
_TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|"{_IN_STRING}")*+', re.DOTALL)
_SCALAR = re.compile(r'[^\s,"\[\]{}]*+')
# Files joined with `cat` keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
_SPACE = re.compile(r"[\s\ufeff\x1a]*+")


class _JsonText(NamedTuple):
    text: str
    """A `LongLine` if it is over the limit."""
    line: int
    column: int


def read_json(stream: TextStream, settings: ReadSettings) -> Iterator[Record | Reject]:
    start = without_bom(stream.start.decode(settings.encoding, "replace"), settings)
    is_array = _ARRAY.match(start) and not _ODD_FIRST_LINE.match(start)
    if is_array and _LIST_OF_LISTS.match(start):
        raise RejectError(Cause.JSON_LAYOUT.reason())
    rows = (_whole_file if is_array or _INDENTED.match(start) else _lines)(stream, settings)
    first = next(rows, None)
    if first and not is_array and _is_table(first, settings):
        if (second := next(rows, None)) is None:
            raise RejectError(Cause.JSON_LAYOUT.reason())
        rows = chain([second], rows)
    yield from chain([first] if first else [], rows)


def _lines(stream: TextStream, settings: ReadSettings) -> Iterator[Record | Reject]:
    for position, line in enumerate(stream.lines(), 1):
        try:
            if type(line) is LongLine:
                raise RejectError(too_long(settings))
            # Files joined with `cat` keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
            if content := line.strip().strip(BOM + "\x1a"):
                yield Record(position, _parse(content), line)
        except RejectError as error:
            # A file that stops within a row is still being written, or was cut: rows may be missing.
            cut = isinstance(error, _SyntaxError) and line[-1] not in "\r\n" and content[0] == "{"
            yield _reject(position, error, line, settings, cut=cut)


def _whole_file(stream: TextStream, settings: ReadSettings) -> Iterator[Record | Reject]:
    """A position counts rows, as they may all be on one line."""
    values = _split_values(stream.chunks(), settings.max_document_chars)
    for position, value in enumerate(values, 1):
        try:
            if type(value.text) is LongLine:
                raise RejectError(too_long(settings))
            yield Record(position, _parse(value.text, value), value.text)
        except RejectError as error:
            yield _reject(position, error, value.text, settings)


def _reject(
    position: int, error: RejectError, raw: str, settings: ReadSettings, *, cut: bool = False
) -> Reject:
    reason = undecodable(settings) if BAD_BYTE in raw else error.reason
    if cut:
        reason = Cause.CUT_IN_ROW.reason(reason=reason)
    start = _LEADING_ID.match(raw)
    joined = start is not None and raw.count(f'"{start[1]}"') > 1
    return reject(position, reason, raw, _leading_id(raw, settings), ends_source=cut, joined=joined)


def _is_table(row: Record | Reject, settings: ReadSettings) -> bool:
    """Whether one object holds many rows, as pandas and web services write them."""
    if isinstance(row, Reject):
        return row.reason == too_long(settings) and bool(_TABLE_START.match(row.excerpt))
    values, name = row.values, settings.text_field[0]
    try:
        if any(isinstance(lookup(values, field), str) for field in settings.text_field):
            return False
        if (column := lookup(values, name)) is not ABSENT:
            return isinstance(column, dict | list) and all(type(v) is type(column) for v in values.values())
        listed = [value[0] for value in values.values() if isinstance(value, list) and value]
        indexed = [value for key, value in values.items() if len(values) > 1 or key.isdigit()]
        return (
            {"columns", "data"} <= values.keys()
            or any(lookup(value, name) is not ABSENT for value in listed)
            or (bool(indexed) and all(lookup(value, name) is not ABSENT for value in indexed))
        )
    except RejectError:
        return False


class _SyntaxError(RejectError):
    pass


def _parse(content: str, origin: _JsonText | None = None) -> dict[str, Any]:
    try:
        value, end = _decode(content)
    except json.JSONDecodeError as error:
        if content.startswith(("#", "//", "```")):
            raise RejectError(Cause.COMMENT.reason()) from None
        if error.msg.startswith("Expecting property") and content[error.pos :].startswith("}"):
            raise RejectError(Cause.TRAILING_COMMA.reason(place=_place(error, origin))) from None
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise _SyntaxError(Cause.BAD_JSON.reason(error=cause, place=_place(error, origin))) from None
    except RecursionError:
        raise RejectError(_TOO_DEEP) from None
    if end < len(content) and content[end:].strip() != ",":
        raise RejectError(Cause.EXTRA_JSON.reason(column=end + 1))
    if type(value) is not dict:
        raise RejectError(Cause.NOT_AN_OBJECT.reason())
    if content.count("{") + content.count("[") > MAX_NESTING and _too_deep(value):
        raise RejectError(_TOO_DEEP)
    return value


def _place(error: json.JSONDecodeError, origin: _JsonText | None) -> str:
    if origin is None:
        return f"column {error.colno}"
    column = error.colno + (origin.column - 1 if error.lineno == 1 else 0)
    return f"line {origin.line + error.lineno - 1}, column {column}"


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        children = (child for item in level for child in (item.values() if type(item) is dict else item))
        level = [child for child in children if type(child) in (dict, list)]
    return bool(level)


def _leading_id(line: str, settings: ReadSettings) -> str | None:
    """A broken row often still shows its id, which tells the user which document it was."""
    match = _LEADING_ID.match(line)
    if match and match[1].casefold() == (settings.id_field or "id").casefold():
        return match[2] or match[3]
    return None


def _split_values(chunks: Iterator[str], limit: int) -> Iterator[_JsonText]:
    """Cuts an array, or a run of indented objects, into the texts of its rows, in flat memory.

    A streaming parser would stop for good at the first bad string, NaN or oversized row; here that costs one
    row. Raises RejectError where the brackets stop making sense, as later rows could be nested ones.
    """
    scanner = _JsonScanner(chunks, limit)
    in_array = after_value = False
    while char := scanner.next_char():
        if char == "," and after_value:
            after_value = False
        elif char == ("]" if in_array else "["):
            in_array, after_value = not in_array, False
        elif char in ",:]}" or (after_value if in_array else char != "{"):
            raise RejectError(Cause.BAD_JSON_FILE.reason(line=scanner.line, column=scanner.column))
        else:
            yield scanner.value()
            after_value = True
            continue
        scanner.take(1)
    if in_array:
        raise RejectError(Cause.CUT_IN_JSON.reason(line=scanner.line))


class _JsonScanner:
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

    def value(self) -> _JsonText:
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
                raise RejectError(Cause.CUT_IN_JSON.reason(line=self.line))
            keep(self.take(1))
            if char != '"':
                depth += 1 if char in "[{" else -1
            elif self._skip(_STRING_REST, keep):
                keep(self.take(1))
        text = "".join(pieces)
        return _JsonText(LongLine(text[:EXCERPT_CHARS]) if size > self._limit else text, line, column)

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
