"""YAML as people save it, with the line of every value.

Every scalar is read as the text that was typed, so `007`, `no` and `1e3` reach the validating model
unchanged, and that model decides what is a number. Only an empty value, `null` and `~` are None.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from clozetag.errors import UsageError
from clozetag.services.files import decode, error_line, read_file

MAX_BYTES = 20_000_000
MAX_VALUES = 1_000_000
MAX_DEPTH = 20
NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_SAVE_AS_TEXT = "Save the file as UTF-8 text."
_COMMON_SLIPS = {
    r" *\t": "YAML does not allow a tab in indentation. Indent with spaces",
    r" *```": "``` belongs to the page that this was copied from. Remove the line",
}
# Web pages and word processors leave these. They look like spaces, but YAML takes them for letters.
_ODD = "[\xa0\u2000-\u200a\u202f\u205f\u3000]"
_ODD_SPACE = re.compile(_ODD)
# In indentation, after a dash or a key, and before a comment, a bracket or a quote.
_ODD_SPACE_AS_SYNTAX = re.compile(
    rf"""^[ -]*+({_ODD})|^[^:#'"]*+:({_ODD})|({_ODD})#|[:,\[] *+({_ODD}) *+[\[{{'"|>&*]"""
)
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class YamlFile:
    """`data` is made of dicts with string keys, lists, strings and None."""

    name: str
    data: Any
    lines: dict[KeyPath, int]

    def line(self, keys: Sequence[str | int] = ()) -> int:
        """The line of a key or list item or, if there is none such, of the nearest that would hold it."""
        path = tuple(keys)
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def where(self, keys: Sequence[str | int] = ()) -> str:
        """The start of a message: `news.yaml, line 3`."""
        return f"{self.name}, line {self.line(keys)}"


def read_yaml(path: str | Path) -> YamlFile:
    """`path` may be a URL."""
    name, content = read_file(path, MAX_BYTES)
    return parse_yaml(content, name)


def parse_yaml(content: bytes | str, name: str) -> YamlFile:
    try:
        text = decode(content) if isinstance(content, bytes) else content
    except UnicodeDecodeError as error:
        raise UsageError(f"{name}, line {error_line(error)}: {error.reason}. {_SAVE_AS_TEXT}") from None
    builder = _Builder(name, text)
    try:
        return YamlFile(name, builder.document(), builder.lines)
    except yaml.MarkedYAMLError as error:
        raise UsageError(_syntax_message(error, name, builder.text_lines)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise UsageError(f"{name}, line {line}: {error.reason}. {_SAVE_AS_TEXT}") from None


def _odd_space(space: str) -> str:
    kind = "no-break space" if "NO-BREAK" in unicodedata.name(space) else "special space"
    return f"there is a {kind} (U+{ord(space):04X}) where YAML needs a plain one. Type the space again"


def _syntax_message(error: yaml.MarkedYAMLError, name: str, lines: list[str]) -> str:
    # The library's own message may quote the line, which can hold a secret.
    line = error.problem_mark.line if error.problem_mark else 0
    began = error.context_mark.line if error.context_mark else line
    for number in (number for number in (line, began) if number < len(lines)):
        for pattern, cause in _COMMON_SLIPS.items():
            if re.match(pattern, lines[number]):
                return f"{name}, line {number + 1}: {cause}."
        if found := re.search(rf"""(?:^|[-:'"\]}}]) *({_ODD})""", lines[number]):
            return f"{name}, line {number + 1}: {_odd_space(found[1])}."
    context = f" ({error.context} from line {began + 1})" if began != line else ""
    return (
        f"{name}, line {line + 1}: {error.problem}{context}. Check the indentation, and put single quotes "
        "around a value that holds `: ` or a backslash, or starts with a punctuation mark."
    )


class _Builder:
    """Builds values from the parser's events, as the stock loaders drop lines and repeated keys."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.events: Iterator[yaml.Event] = yaml.parse(text, Loader=yaml.CBaseLoader)
        self.text_lines = _LINE_END.split(text)
        self.lines: dict[KeyPath, int] = {}
        self.anchors: dict[str, Any] = {}
        self.checked: set[int] = set()
        self.count = 0

    def document(self) -> Any:
        data = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, ())
                if value is not None and data is not None:
                    raise self._error(event, "a second YAML document starts here. Remove the `---` above it")
                data = data if value is None else value
        return data

    def _value(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._error(event, "a value that starts with `*` names no anchor. Put it in quotes")
            return self._copy(self.anchors[event.anchor], event, len(path))
        self._count(event, len(path))
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(event, "YAML tags are not supported. Quote a value that starts with `!`")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            text = self._scalar(event)
            value = None if event.implicit[0] and text in NULLS else text
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                self.lines[*path, len(value)] = _line(item)
                value.append(self._value(item, (*path, len(value))))
        else:
            value = self._mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _scalar(self, event: Any) -> str:
        """Without quotes, an odd space is text only within the value."""
        if event.style or not _ODD_SPACE.search(event.value):
            return event.value
        for number in range(event.start_mark.line, event.end_mark.line + 1):
            if number not in self.checked and (found := _ODD_SPACE_AS_SYNTAX.search(self.text_lines[number])):
                space = next(filter(None, found.groups()))
                raise UsageError(f"{self.name}, line {number + 1}: {_odd_space(space)}.")
            self.checked.add(number)
        return event.value.strip()

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be plain text. Quote a value that starts with `{`")
            key = self._scalar(event)
            if key in mapping:
                first = self.lines[*path, key]
                raise self._error(event, f"{key!r} is given twice, first on line {first}. Keep one")
            self.lines[*path, key] = _line(event)
            mapping[key] = self._value(next(self.events), (*path, key))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._error(event, "the `<<` above must name a mapping, as in `<<: *defaults`")
            mapping.update({key: value for key, value in defaults.items() if key not in mapping})
        return mapping

    def _copy(self, value: Any, alias: yaml.Event, depth: int) -> Any:
        """An alias counts in full towards the limits: a few lines of them can stand for billions."""
        self._count(alias, depth)
        if isinstance(value, dict):
            return {key: self._copy(item, alias, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(item, alias, depth + 1) for item in value]
        return value

    def _count(self, event: yaml.Event, depth: int) -> None:
        self.count += 1
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested over {MAX_DEPTH} levels deep, which is the limit")
        if self.count > MAX_VALUES:
            raise self._error(event, f"over {MAX_VALUES:,} values, counting aliases, which is the limit")

    def _error(self, event: yaml.Event, problem: str) -> UsageError:
        return UsageError(f"{self.name}, line {_line(event)}: {problem}.")


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
