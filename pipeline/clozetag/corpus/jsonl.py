"""JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from clozetag.corpus.causes import Cause
from clozetag.corpus.fields import Number, Record, RowError
from clozetag.corpus.lines import (
    BAD_BYTE,
    BOM,
    LongLine,
    UnreadableError,
    read_lines,
    reject,
    too_long,
    undecodable,
)
from clozetag.corpus.records import Reject
from clozetag.corpus.settings import ReadSettings

MAX_NESTING = 100

_TOO_DEEP = Cause.TOO_DEEP.reason(limit=MAX_NESTING)
_WHOLE_FILE_JSON = re.compile(r"\s*(?:[\[{]\s*$|\[\s*\{)")
_ROW = re.compile(r"\{.*\}\s*")
_LEADING_ID = re.compile(r'\s*\{\s*"([^"\\]*)"\s*:\s*(?:"([^"\\\udcff]+)"|(\d+)\s*,)')
# Python and pandas write NaN for a missing value. `strict=False` lets a typed tab stand in a string.
_decode = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
).raw_decode


def read_jsonl(stream: IO[bytes], settings: ReadSettings) -> Iterator[Record | Reject]:
    lines = enumerate(read_lines(stream, settings), 1)
    waiting: list[tuple[int, str]] = []
    first = True
    while pair := waiting.pop() if waiting else next(lines, None):
        position, line = pair
        try:
            if type(line) is LongLine:
                raise RowError(too_long(settings))
            # Files joined with `cat` keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
            if not (content := line.strip().strip(BOM + "\x1a")):
                continue
            yield Record(position, _parse(content), line)
        except RowError as error:
            if first and _WHOLE_FILE_JSON.match(line):
                # One odd first row is only a reject: the next line tells.
                following = next((pair for pair in lines if pair[1].strip()), None)
                if following is None or not _ROW.fullmatch(following[1]):
                    raise UnreadableError(Cause.NOT_JSON_LINES.reason()) from None
                waiting.append(following)
            reason = undecodable(settings) if BAD_BYTE in line else error.reason
            # A file that stops within a row is still being written, or was cut: rows may be missing.
            cut = isinstance(error, _SyntaxError) and line[-1] not in "\r\n" and content[0] == "{"
            if cut:
                reason = Cause.CUT_IN_ROW.reason(reason=reason)
            yield reject(position, reason, line, _leading_id(line, settings), ends_source=cut)
        first = False


class _SyntaxError(RowError):
    pass


def _parse(content: str) -> dict[str, Any]:
    try:
        value, end = _decode(content)
    except json.JSONDecodeError as error:
        if content.startswith(("#", "//", "```")):
            raise RowError(Cause.COMMENT.reason()) from None
        if error.msg.startswith("Expecting property") and content[error.pos :].startswith("}"):
            raise RowError(Cause.TRAILING_COMMA.reason(column=error.pos + 1)) from None
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise _SyntaxError(Cause.BAD_JSON.reason(error=cause, column=error.pos + 1)) from None
    except RecursionError:
        raise RowError(_TOO_DEEP) from None
    if end < len(content) and content[end:].strip() != ",":
        raise RowError(Cause.EXTRA_JSON.reason(column=end + 1))
    if type(value) is not dict:
        raise RowError(Cause.NOT_AN_OBJECT.reason())
    if content.count("{") + content.count("[") > MAX_NESTING and _too_deep(value):
        raise RowError(_TOO_DEEP)
    return value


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
