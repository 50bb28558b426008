"""The objects of a JSON Lines file, each with its line. They may also be indented, or stand in an array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from clozetag.labels.problems import Problems, quoted
from clozetag.services.files import error_line

JsonRow = dict[str, Any]
JsonRows = list[tuple[int, JsonRow]]
_VALUE = re.compile(r"[^\s,\[\]\ufeff]")
_NEXT_ROW = re.compile(r"\n\{|\Z")
_LINE_END = re.compile(r"\r\n?")


def json_rows(content: bytes, problems: Problems, *, fold_keys: bool = True) -> Iterator[tuple[int, JsonRow]]:
    """With `fold_keys`, keys come in lower case."""
    try:
        text = _LINE_END.sub("\n", content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        problems.add(error_line(error), "this is not UTF-8. Save the file as UTF-8.")
        return
    decoder = json.JSONDecoder(object_pairs_hook=_lower_case_keys if fold_keys else None)
    line, start, end = 1, 0, 0
    while found := _VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            if found[0] != "{":
                raise ValueError("it does not start with `{`")
            row, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            problems.add(
                line, f'not a JSON object: {_cause(error, line)}. Write one a line: {{"text": "..."}}.'
            )
            end = _NEXT_ROW.search(text, start).start()  # type: ignore[union-attr]
        else:
            yield line, row


def _cause(error: Exception, line: int) -> str:
    if isinstance(error, json.JSONDecodeError):
        place = f"column {error.colno}" if error.lineno == line else f"line {error.lineno}"
        return f"{error.msg.removesuffix(' at')} at {place}"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)


def _lower_case_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for written, value in pairs:
        key = written.strip().lower()
        if key in row:
            raise ValueError(f"the key {quoted(written)} is given twice")
        row[key] = value
    return row
