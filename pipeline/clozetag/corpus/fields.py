"""Finding a field in a row, and writing its value as a string."""

import datetime
import functools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.records import replace_surrogates
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError

ABSENT: Any = object()


class JsonNumber(str):
    """A JSON number as it was written: the id 1.50 is not 1.5."""


class MissingFieldError(UsageError):
    """A file lacks a field that the settings name."""

    @classmethod
    def of(cls, source: str, setting: str, name: str, found: Iterable[str]) -> "MissingFieldError":
        names = list(found)
        listed = ", ".join(map(repr, names[:40])) + (", …" if len(names) > 40 else "")
        # In a table with no header these are a row of the corpus, which must stay out of logs.
        if any(len(one) > 60 or len(one.split()) > 3 for one in names):
            listed = "not shown, as they look like a row of text"
        return cls(
            Cause.MISSING_FIELD.reason(source=source, name=name, fields=listed or "none", setting=setting)
        )


def required_fields(settings: ReadSettings) -> dict[str, str]:
    """Each field that a file must have, with the setting that names it."""
    named = {settings.id_field: "id_field", settings.date_field: "date_field"}
    return dict.fromkeys(settings.text_field, "text_field") | {f: s for f, s in named.items() if f}


def used_fields(settings: ReadSettings) -> list[str]:
    return list(dict.fromkeys([*required_fields(settings), settings.id_field or "id", *settings.keep_fields]))


def fold_case(name: str) -> str:
    return name.strip().casefold()


def lookup(row: Any, name: str) -> Any:
    """The value, or ABSENT. The exact name wins, then another letter case, then a path through dots."""
    if isinstance(row, list):
        row = {str(index): value for index, value in enumerate(row)}
    if not isinstance(row, dict):
        return ABSENT
    if name in row:
        return row[name]
    for key, rest in _routes(tuple(row), name):
        value = lookup(row[key], rest) if rest else row[key]
        if value is not ABSENT:
            return value
    return ABSENT


@functools.lru_cache(maxsize=256)
def _routes(keys: tuple[Any, ...], name: str) -> list[tuple[Any, str]]:
    wanted = fold_case(name)
    whole = [(key, "") for key in keys if fold_case(str(key)) == wanted]
    if len(whole) > 1:
        raise RejectError(Cause.AMBIGUOUS_FIELD.reason(name=name))
    splits = [(name[:dot], name[dot + 1 :]) for dot, char in enumerate(name) if char == "."]
    return whole + [
        (key, rest) for head, rest in splits for key in keys if fold_case(str(key)) == fold_case(head)
    ]


def field_names(row: Mapping[str, Any], depth: int = 3) -> Iterator[str]:
    for key, value in row.items():
        if isinstance(value, dict) and value and depth > 1:
            yield from (f"{key}.{name}" for name in field_names(value, depth - 1))
        else:
            yield str(key)


def as_string(value: Any) -> str | None:
    """None for no value. Lists and objects become JSON."""
    if isinstance(value, str):
        return replace_surrogates(str(value))
    if value is None or value is ABSENT or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, bool | list | dict):
        return replace_surrogates(_as_json(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return str(value)


def _as_json(value: Any) -> str:
    if isinstance(value, JsonNumber):
        return value
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_json(str(key))}: {_as_json(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=as_string)
