"""Settings from defaults, then a YAML file, then `dotted.key=value` overrides, then flags."""

import collections.abc
import difflib
import re
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from clozetag.errors import UsageError
from clozetag.services.yaml_files import NULLS, KeyPath, YamlFile, parse_yaml, read_yaml

SettingsT = TypeVar("SettingsT", bound=BaseModel)

OVERRIDE = re.compile(r"([A-Za-z_][\w.-]*)=(.*)", re.DOTALL)
COMMAND_LINE = "On the command line"
# `[TOKEN] is a [MASK]` and `[ab]*.[ch]` are no lists: their first bracket closes before the end.
_CLOSES_EARLY = re.compile(r"""\[[^][,'"]*\].""")
_LISTS = (list, tuple, set, frozenset, collections.abc.Sequence)
_LIST_WANTED = ("list_type", "tuple_type", "set_type", "frozen_set_type", "sequence_str")
_MAPPINGS = (dict, collections.abc.Mapping)


class Settings(BaseModel):
    """Immutable, with no unknown keys. The string under a field is its documentation."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def load_settings(
    cls: type[SettingsT],
    config: str | Path | None = None,
    overrides: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> SettingsT:
    """A flag of None was not given. A `config=FILE` among the overrides stands in for `config`."""
    pairs = [_split_override(override) for override in overrides]
    config = dict(pairs).get("config", config)
    tree = _Tree(cls)
    if config:
        tree.add_file(read_yaml(config))
    for key, text in pairs:
        if key != "config":
            tree.add_override(key, text)
    for key, value in (flags or {}).items():
        if value is not None:
            tree.add(tuple(key.split(".")), value, COMMAND_LINE)
    tree.wrap_single_values()
    try:
        return cls.model_validate(tree.values)
    except ValidationError as error:
        raise UsageError("\n".join(dict.fromkeys(map(tree.explain, error.errors())))) from None


def setting_names(cls: type[BaseModel]) -> Iterator[str]:
    """Every dotted key."""
    for name, field in cls.model_fields.items():
        group = _group(field.annotation)
        yield from [f"{name}.{inner}" for inner in setting_names(group)] if group else [name]


def _split_override(override: str) -> tuple[str, str]:
    if not (match := OVERRIDE.fullmatch(override)):
        raise UsageError(f"{override!r} is not a setting. Write key=value, with no space around the `=`.")
    return match[1], match[2]


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The plain types that an annotation admits: `list` and `NoneType` for `list[str] | None`."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType, typing.Annotated):
        for argument in arguments[:1] if origin is typing.Annotated else arguments:
            yield from _alternatives(argument)
    else:
        yield origin or annotation


def _admits(annotation: Any, kinds: Sequence[Any]) -> bool:
    return any(kind in kinds for kind in _alternatives(annotation))


def _group(annotation: Any) -> type[BaseModel] | None:
    kinds = _alternatives(annotation)
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


class _Tree:
    """The values given so far, and where each came from."""

    def __init__(self, cls: type[BaseModel]) -> None:
        self.cls = cls
        self.values: dict[str, Any] = {}
        self.origins: dict[KeyPath, str] = {}

    def add_file(self, file: YamlFile) -> None:
        if file.data is not None and not isinstance(file.data, dict):
            raise UsageError(f"{file.name}: expected `key: value` lines, with a space after each colon.")
        self._add_lines(file, file.data or {}, (), ())

    def _add_lines(
        self, file: YamlFile, mapping: dict[str, Any], at: KeyPath, group: tuple[str, ...]
    ) -> None:
        for key, value in mapping.items():
            where = file.where((*at, key))
            keys, annotation = self._find((*group, *key.split(".")), where)
            if _group(annotation) and isinstance(value, dict):
                self._add_lines(file, value, (*at, key), keys)
            elif keys in self.origins:
                raise UsageError(f"{where}: {'.'.join(keys)} is also set in {self.origins[keys]}. Keep one.")
            else:
                self.add(keys, value, where)

    def add_override(self, key: str, text: str) -> None:
        """The value is taken as typed. Brackets make a list or mapping only where the setting is one."""
        keys, annotation = self._find(tuple(key.split(".")), COMMAND_LINE)
        value: Any = text
        bracketed = text[:1] + text[-1:] in ("[]", "{}") and not _CLOSES_EARLY.match(text)
        if text in NULLS and text != "~" and _admits(annotation, [types.NoneType, *_LISTS]):
            value = None
        elif bracketed and _admits(annotation, _LISTS + _MAPPINGS):
            value = parse_yaml(text, f"The value of {key}").data
        self.add(keys, value, COMMAND_LINE)

    def add(self, keys: tuple[str, ...], value: Any, origin: str) -> None:
        keys, annotation = self._find(keys, origin)
        if value is None and _group(annotation):
            return  # A heading whose lines are all commented out.
        if value is None and not _admits(annotation, [types.NoneType]):
            value = [] if _admits(annotation, _LISTS) else {} if _admits(annotation, _MAPPINGS) else None
        parent = self.values
        for key in keys[:-1]:
            if parent.get(key) is None:
                parent[key] = {}
            parent = parent[key]
            if not isinstance(parent, dict):
                raise UsageError(f"{origin}: {key} is also given as one value. Give it by its keys alone.")
        parent[keys[-1]] = value
        self.origins[keys] = origin

    def wrap_single_values(self) -> None:
        """One value does for a list of one, unless the setting has its own way to read it."""
        try:
            self.cls.model_validate(self.values)
        except ValidationError as error:
            for problem in error.errors():
                keys, value = tuple(map(str, problem["loc"])), problem["input"]
                if problem["type"] in _LIST_WANTED and isinstance(value, str) and keys in self.origins:
                    self.add(keys, [value], self.origins[keys])

    def _find(self, keys: tuple[str, ...], origin: str) -> tuple[tuple[str, ...], Any]:
        """The setting's own spelling of `keys`, and its type."""
        annotation: Any = self.cls
        found: tuple[str, ...] = ()
        for index, key in enumerate(keys):
            if _admits(annotation, _MAPPINGS):
                return (*found, ".".join(keys[index:])), Any
            name = re.sub(r"[- ]", "_", key.lower())
            group = _group(annotation)
            if group is None or name not in group.model_fields:
                raise self._unknown(".".join(keys), origin)
            found, annotation = (*found, name), group.model_fields[name].annotation
        return found, annotation

    def _unknown(self, key: str, origin: str) -> UsageError:
        names = list(setting_names(self.cls))
        spellings = {name.rpartition(".")[2]: name for name in names} | {name: name for name in names}
        nearest = difflib.get_close_matches(key.lower(), spellings, n=1)
        known = ", ".join(self.cls.model_fields)
        advice = f"Did you mean {spellings[nearest[0]]}?" if nearest else f"There are: {known}."
        return UsageError(f"{origin}: there is no setting {key!r}. {advice}")

    def explain(self, error: ErrorDetails) -> str:
        # The value itself is left out: a URL may hold a secret.
        place, problem = error["loc"], error["msg"].removeprefix("Value error, ").rstrip(".")
        name = ".".join(map(str, place))
        if error["type"] == "missing":
            return (
                f"No {name} was given. Add {name}=... to the command, or name a --config file that sets it."
            )
        for length in range(len(place), 0, -1):
            if origin := self.origins.get(place[:length]):
                problem = "it has no value" if error["input"] is None else problem.replace("Input ", "", 1)
                return f"{origin}: {'.'.join(map(str, place[:length]))}: {problem}."
        return f"{name}: {problem}." if name else f"{problem}."
