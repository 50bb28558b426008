"""The ontology's YAML file, in its long and short forms."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from clozetag.errors import UsageError
from clozetag.labels.ontology import EntityType, EventType, Kind, Ontology, name_key, name_words
from clozetag.labels.problems import Problems, quoted, suggestion
from clozetag.services.yaml_files import KeyPath, YamlFile, read_yaml
from clozetag.text.languages.identification import language_code, language_names

_SECTIONS: dict[str, type[EventType | EntityType]] = {"events": EventType, "entities": EntityType}
_KINDS = {name_key(spelling): kind for kind in get_args(Kind) for spelling in (kind, kind[:-1])}
_MAX_NAME_CHARS = 100


def load_ontology(path: str | Path) -> Ontology:
    """Read a YAML file or URL. A UsageError lists all that is wrong with it."""
    file = read_yaml(path)
    ontology = OntologyReader(file, problems := Problems(file.name)).ontology()
    problems.raise_any()
    return ontology


class OntologyReader:
    def __init__(self, file: YamlFile, problems: Problems) -> None:
        self.file, self.problems = file, problems

    def report(self, at: KeyPath, message: str) -> None:
        self.problems.add(self.file.line(at), message)

    def ontology(self) -> Ontology:
        """As much as could be read."""
        if not isinstance(self.file.data, dict | None):
            self.report((), "an ontology has the keys `events:` and `entities:`. Put the types under one.")
            return Ontology()
        values = {
            key: self.types(value, at, _SECTIONS[key]) if key in _SECTIONS else self.language(value, at)
            for key, value, at in self.known_keys(self.file.data or {}, (), [*_SECTIONS, "language"])
        }
        if not self.problems.found and not any(map(values.get, _SECTIONS)):
            example = "`entities: [drug, disease]`"
            raise UsageError(f"{self.file.name} names no type. Write, for example, {example}.")
        return Ontology.model_validate(values)

    def language(self, value: Any, at: KeyPath) -> str:
        if not isinstance(value, str | None):
            self.report(at, "a model has one language. Write, for example, `language: de`.")
        elif code := "en" if value is None else language_code(value):
            return code
        else:
            close = get_close_matches(str(value)[:100].title(), language_names(), n=1)
            advice = f"Did you mean {close[0]}?" if close else "Give its ISO 639-1 code, such as en or de."
            self.report(at, f"unknown language {quoted(value)}. {advice}")
        return "en"

    def known_keys(
        self, mapping: dict[str, Any], at: KeyPath, known: list[str]
    ) -> Iterator[tuple[str, Any, KeyPath]]:
        seen = set()
        for written, value in mapping.items():
            key = written.strip().lower()
            if key not in known:
                self.report((*at, written), f"unknown key {quoted(written)}. {suggestion(key, known)}")
            elif key in seen:
                self.report((*at, written), f"`{key}` is given twice. Keep one.")
            else:
                seen.add(key)
                yield key, value, (*at, written)

    def types(self, section: Any, at: KeyPath, model: type[EventType | EntityType]) -> dict[str, Any]:
        types: dict[str, Any] = {}
        spellings: dict[str, str] = {}
        for written, value, place in self.entries(section, at):
            name = written.strip()
            if not name_words(name) or not name.isprintable() or len(name) > _MAX_NAME_CHARS:
                self.report(place, f"{quoted(name)} cannot be a type's name. Use a word or a few.")
            elif name.lower() in {*model.model_fields, *_SECTIONS} and value is not None:
                # `description` or `threshold` alone may well be a type; with a value it has slipped.
                self.report(place, f"`{name}` stands where a type's name should. Check its indentation.")
            elif name_key(name) in spellings:
                self.report(place, f"{quoted(name)} repeats {quoted(spellings[name_key(name)])}. Keep one.")
            else:
                spellings[name_key(name)] = name
                types[name] = self.fields(value, place, model)
        return types

    def entries(self, section: Any, at: KeyPath) -> Iterator[tuple[str, Any, KeyPath]]:
        """Each type's name and definition, from a mapping, a list of names or a list of mappings."""
        if isinstance(section, dict):
            yield from ((name, value, (*at, name)) for name, value in section.items())
        elif isinstance(section, list):
            for index, item in enumerate(section):
                if isinstance(item, dict) and isinstance(item.get("name"), str):
                    yield item["name"], {key: item[key] for key in item if key != "name"}, (*at, index)
                else:
                    yield from self.entries(item, (*at, index))
        else:
            yield from ((name, None, at) for name in self.strings(section, at))

    def fields(self, value: Any, at: KeyPath, model: type[EventType | EntityType]) -> dict[str, Any]:
        if not isinstance(value, dict):
            return {"words": self.words(value, at)}
        readers = {
            "words": self.words,
            "description": self.description,
            "threshold": self.threshold,
            "candidates": self.kinds,
        }
        return {
            key: readers.get(key, self.strings)(item, place)
            for key, item, place in self.known_keys(value, at, list(model.model_fields))
            if item is not None
        }

    def strings(self, value: Any, at: KeyPath) -> list[str]:
        """A list, or one text with its items apart by commas, semicolons or lines."""
        items = re.split(r"[,;\n]", value) if isinstance(value, str) else value or []
        if isinstance(items, dict) or not all(isinstance(item, str | None) for item in items):
            self.report(at, "expected a list such as [first, second]. Quote an item that holds `: `.")
            return []
        return list(dict.fromkeys(" ".join(item.split()) for item in items if item and item.strip()))

    def words(self, value: Any, at: KeyPath) -> list[str]:
        words = self.strings(value, at)
        for word in words:
            if word.count(" ") > 3 or (" " in word and word.endswith(".")):
                self.report(at, f"{quoted(word)} is a sentence, not a word. Put it under `description:`.")
        return words

    def description(self, value: Any, at: KeyPath) -> str:
        if not isinstance(value, str):
            self.report(at, "a description is plain text. Put it in quotes.")
        return " ".join(str(value).split())

    def threshold(self, value: Any, at: KeyPath) -> float | None:
        if number := re.fullmatch(r"(\d*[.,]?\d+(?:[eE]-?\d+)?)\s*(%?)", str(value).strip()):
            threshold = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
            if threshold <= 1:
                return threshold
        self.report(at, f"the threshold is {quoted(value)}. Give a number from 0 to 1, such as 0.7.")
        return None

    def kinds(self, value: Any, at: KeyPath) -> list[str]:
        kinds = []
        for name in self.strings(value, at):
            if name_key(name) in _KINDS:
                kinds.append(_KINDS[name_key(name)])
            else:
                self.report(at, f"unknown candidates {quoted(name)}. {suggestion(name, get_args(Kind))}")
        return list(dict.fromkeys(kinds))
