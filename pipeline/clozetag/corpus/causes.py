"""Every reason for a reject, with a stable code for its cause.

The rejects table stores only the reason, so the templates that write reasons also recognise them. A reason
is `cause; remedy`. The remedy may be reworded freely. When a cause is, its old wording goes in `_RETIRED`.
"""

import enum
import re
import string

OTHER = "other"
"""The code of a reason that this release does not know."""


class Reason(str):
    """A message made by `Cause.reason`, and so sure to have a code."""

    def over_lines(self, first: int, last: int) -> "Reason":
        return Reason(f"lines {first} to {last}: {self}") if last > first else self


class RejectError(Exception):
    """Rejects the row that is being read or, raised between rows, the rest of the file."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


_AGAIN = "it is tried again when its source or the model changes"


@enum.unique
class Cause(enum.Enum):
    # Files
    DAMAGED = "damaged-file", "the file could not be read to its end: {error}; mend it, or copy it again"
    CUT_IN_ROW = "cut-short", "the file ends in the middle of a row ({reason})"
    CUT_IN_CELL = "cut-short", "the file ends within a quoted cell, so it may be cut short ({reason})"
    CUT_IN_JSON = "cut-short", "the file ends within a JSON value, on line {line}; copy it again, or mend it"
    EMPTIED = (
        "emptied-file",
        "the file holds no document now, so those that it held are kept as they were; "
        "restore it, or delete it to let them go",
    )
    UNDECODABLE = (
        "encoding",
        "bytes that are not valid {encoding} text; "
        "set `encoding` to that of the file, such as cp1252 or utf-16",
    )
    TOO_LONG = "too-long", "longer than {limit:,} characters; split it, or raise `max_document_chars`"

    # JSON
    JSON_LAYOUT = (
        "json-layout",
        "the file is one JSON table, and not a list of objects; save it from pandas with "
        "`orient=\"records\", lines=True`, or take the rows out of it, as with `jq -c '.data[]'`",
    )
    BAD_JSON_FILE = (
        "invalid-json",
        "not valid JSON from line {line}, column {column}, so the rest is not read; "
        "mend the commas, quotes or brackets there",
    )
    BAD_JSON = "invalid-json", "not valid JSON: {error} at {place}; mend the line"
    TRAILING_COMMA = "invalid-json", "not valid JSON: a comma before {place}; remove it"
    COMMENT = "invalid-json", "a comment or a code fence, which JSON Lines cannot hold; remove it"
    EXTRA_JSON = "invalid-json", "more follows the JSON value, at column {column}; write one object a line"
    NOT_AN_OBJECT = "not-an-object", 'not a JSON object; write the row as {{"id": …, "text": …}}'
    TOO_DEEP = "too-deep", "nested more than {limit} levels deep; flatten the row"

    # CSV, TSV and Parquet
    NO_HEADER = "header", "no header in the first {lines} lines; remove the empty lines"
    REPEATED_COLUMN = "header", "the header, line {line}, has two columns {name!r}; rename one"
    CELL_COUNT = (
        "cell-count",
        "{cells:d} cells, but the header has {width}; "
        "put quotes around a cell that holds the separator or a line break",
    )
    BROKEN_ROW = (
        "line-break",
        "a row is broken over these lines; put quotes around a cell that holds a line break",
    )
    BAD_QUOTE = (
        "quotes",
        'a quote is not closed, or not doubled; write "" for each " within a quoted cell, '
        "or set `quotes=literal` if no cell is quoted",
    )
    STRAY_QUOTES = (
        "quotes",
        "lines {first} to {last} lie within one pair of quotes, yet each looks like a row; "
        "double the stray quotes, or set `quotes=standard` if they are one cell",
    )
    OUT_OF_RANGE = "out-of-range", "a value is out of range for its column's type; mend the row"

    # Dates
    BAD_DATE = (
        "invalid-date",
        "the date is not a whole, real date; write it as 2026-03-31, or leave out `date_field`",
    )
    SERIAL_DATE = (
        "spreadsheet-date",
        "the date is a spreadsheet's count of days; format the column as dates, and save again",
    )
    AMBIGUOUS_DATE = "date-order", "the date {date} is ambiguous; set `date_order` to dmy, mdy or ymd"
    WRONG_DATE_ORDER = (
        "date-order",
        "the date is not in the order {order}; set `date_order`, or write it as 2026-03-31",
    )

    # Fields
    MISSING_FIELD = (
        "missing-field",
        "{source} has no field {name!r}. Its fields are: {fields}. "
        "Set `{setting}` to one of them, or add the field (in a table, a header that names it).",
    )
    AMBIGUOUS_FIELD = (
        "ambiguous-field",
        "several fields are called {name!r} but for letter case; name one exactly",
    )
    BAD_ID = "invalid-id", "{name!r} is not a string or a number; set `id_field` to one that is"
    BAD_TEXT = "invalid-text", "{name!r} is not a string; make it one, or set `text_field` to one that is"
    MISSING_TEXT = "no-text", "{name!r} is missing; give the row a text, or remove the row"
    NULL_TEXT = "no-text", "{name!r} is null; give the row a text, or remove the row"
    SUPERSEDED = "duplicate-id", "superseded by the row at position {position}, which has the same id"

    # Tagging
    CRASHED = (
        "tagging-crashed",
        "tagging it crashed an actor, or ran past `hang_seconds`, {times} times; " + _AGAIN,
    )
    RAISED = "tagging-failed", "tagging it raised {error}; " + _AGAIN
    TOO_DENSE = (
        "too-many-mentions",
        "its mentions, each with its sentence or its id, come to over {limit:,} characters; split it",
    )

    def __init__(self, code: str, template: str) -> None:
        self.code, self.template = code, template

    def reason(self, **values: object) -> Reason:
        return Reason(self.template.format(**values))


# Wordings that only stored folders hold.
_RETIRED = [
    ("json-layout", "the file is JSON, but not JSON Lines;"),
    ("too-many-mentions", "its mentions with their sentences come to over {limit} characters;"),
]


def _pattern(template: str) -> re.Pattern[str]:
    cause = "".join(template.partition(";")[:2])
    pattern = r"(?:lines \d+ to \d+: )?"
    for text, name, number_format, _ in string.Formatter().parse(cause):
        pattern += re.escape(text) + (r"[\d,]+" if number_format else ".*?" if name else "")
    return re.compile(pattern, re.DOTALL)


# A template that opens with a value could match within another's values, so it is tried last.
_PATTERNS = [
    (code, _pattern(template))
    for code, template in sorted(
        [*(cause.value for cause in Cause), *_RETIRED], key=lambda pair: pair[1].startswith("{")
    )
]


def cause_code(reason: str) -> str:
    """The code of a reason that any release wrote, such as `date-order`."""
    return next((code for code, pattern in _PATTERNS if pattern.match(reason)), OTHER)
