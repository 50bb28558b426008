"""Labelled examples, for training and for evaluation."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from clozetag.document import Mention, Span
from clozetag.errors import UsageError
from clozetag.labels.json_rows import json_rows
from clozetag.labels.ontology import Ontology, name_key
from clozetag.labels.problems import Problems, quoted, suggestion
from clozetag.labels.spans import LabelError, locate
from clozetag.services.files import json_line, read_file
from clozetag.text.cleaning import clean
from clozetag.text.sentences import split_sentences

SECTIONS = ("events", "entities")
MAX_BYTES = 200_000_000
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Label:
    type: str
    start: int
    end: int

    @classmethod
    def of(cls, mention: Mention) -> "Label":
        return cls(mention.type, mention.start_char, mention.end_char)

    def as_json(self, text: str) -> dict[str, Any]:
        return {"type": self.type, "text": text[self.start : self.end], "start": self.start, "end": self.end}


@dataclass(frozen=True, slots=True)
class Example:
    """None means not annotated for this; an empty tuple, that there are none.

    Labels are distinct and in the order of the text. They may overlap.
    """

    text: str
    events: tuple[Label, ...] | None = None
    entities: tuple[Label, ...] | None = None
    line: int = field(default=0, compare=False)
    """Where it starts in its file."""

    @property
    def sections(self) -> dict[str, tuple[Label, ...]]:
        """The labels of each section that it is annotated for."""
        return {section: labels for section in SECTIONS if (labels := getattr(self, section)) is not None}

    @property
    def labels(self) -> tuple[Label, ...]:
        return (*(self.events or ()), *(self.entities or ()))

    def json_line(self, **extra: str) -> str:
        """As a line of an examples file."""
        labels = {name: [one.as_json(self.text) for one in some] for name, some in self.sections.items()}
        return json_line({"text": self.text, **labels, **extra})

    def part(self, start: int, end: int) -> "Example":
        """`text[start:end]`, with the labels that lie wholly in it."""

        def within(labels: tuple[Label, ...] | None) -> tuple[Label, ...] | None:
            if labels is None:
                return None
            first, last = (bisect_left(labels, at, key=lambda label: label.start) for at in (start, end))
            inside = (label for label in labels[first:last] if label.end <= end)
            return tuple(Label(label.type, label.start - start, label.end - start) for label in inside)

        return Example(self.text[start:end], within(self.events), within(self.entities), self.line)


def in_order(labels: Iterable[Label]) -> tuple[Label, ...]:
    return tuple(sorted(set(labels), key=lambda label: (label.start, label.end, label.type)))


def count_labels(examples: Iterable[Example]) -> Counter[tuple[str, str]]:
    """By section and type."""
    return Counter((s, label.type) for one in examples for s, some in one.sections.items() for label in some)


def load_examples(
    path: str | Path, ontology: Ontology | None = None, *, keep_unknown: bool = False
) -> list[Example]:
    """Read a JSON Lines file or URL. A UsageError lists all that is wrong with it.

    With an ontology, types take its spelling, and a section that it does not have counts as not annotated.
    A type that it does not have is a problem, unless `keep_unknown`.
    """
    name, content = read_file(path, MAX_BYTES)
    reader = ExampleReader(Problems(name), ontology, keep_unknown=keep_unknown)
    examples = reader.examples(content)
    reader.problems.raise_any()
    reader.require_labels(examples)
    return examples


class ExampleReader:
    """Reads on past a mistake. A label with no place is left out, and one of no known type has type ""."""

    def __init__(self, problems: Problems, ontology: Ontology | None, *, keep_unknown: bool = False) -> None:
        self.problems = problems
        self.is_closed = ontology is not None and not keep_unknown
        self.skipped_sections: dict[str, int] = {}
        """For a section that the ontology does not have, the first line that has labels in it."""
        self.spellings = (ontology or Ontology()).spellings()
        self.sections = [section for section in SECTIONS if self.spellings[section]] or list(SECTIONS)

    def examples(self, content: bytes) -> list[Example]:
        return [self.example(row, line) for line, row in json_rows(content, self.problems)]

    def require_labels(self, examples: Iterable[Example]) -> None:
        if not any(example.sections for example in examples):
            keys = " or ".join(f"`{section}`" for section in self.sections)
            raise UsageError(
                f"{self.problems.file} has no example with {keys}. A line reads: "
                f'{{"text": "...", "{self.sections[0]}": [{{"type": "...", "text": "..."}}]}}'
            )

    def example(self, row: dict[str, Any], line: int) -> Example:
        text = row.get("text")
        if not isinstance(text, str):
            keys = ", ".join(map(quoted, list(row)[:10])) or "none"
            self.problems.add(line, f"an example needs a `text`, in quotes. Its keys are: {keys}.")
            return Example("")
        # Other keys are the user's own, but a misspelt section would pass for "not annotated".
        for key in row.keys() - {"text", *SECTIONS}:
            meant = get_close_matches(key, SECTIONS, 1, 0.7) if isinstance(row[key], list | dict) else []
            if meant and meant[0] not in row:
                self.problems.add(line, f"unknown key {quoted(key)}. Did you mean {meant[0]!r}?")
        for section in SECTIONS:
            if section not in self.sections and row.get(section):
                self.skipped_sections.setdefault(section, line)
        text = _LONE_SURROGATE.sub("\ufffd", text)
        labels = {section: self.labels(text, row.get(section), section, line) for section in self.sections}
        return Example(text, labels.get("events"), labels.get("entities"), line)

    def labels(self, text: str, items: Any, section: str, line: int) -> tuple[Label, ...] | None:
        if items is None:
            return None
        labels = set()
        for item in items if isinstance(items, list) else [items]:
            if not isinstance(item, dict):
                shape = '[{"type": "...", "text": "..."}]'
                self.problems.add(line, f"`{section}` holds {quoted(item)}. Write {shape}, or [] for none.")
                break
            name = self.type_name(item.get("type"), section, line)
            try:
                labels.add(Label(name, *locate(text, item)))
            except LabelError as error:
                self.problems.add(line, str(error))
        return in_order(labels)

    def type_name(self, written: Any, section: str, line: int) -> str:
        if not isinstance(written, str) or not written.strip() or not written.strip().isprintable():
            self.problems.add(line, f"a label in `{section}` has no `type`. Give the type's name, in quotes.")
            return ""
        key, known = name_key(written), self.spellings[section]
        if key not in known and self.is_closed:
            homes = [other for other in SECTIONS if key in self.spellings[other]]
            remedy = f"Move it to `{homes[0]}`." if homes else suggestion(written, known.values())
            self.problems.add(line, f"{quoted(written)} is not among the ontology's {section}. {remedy}")
            return ""
        return known.setdefault(key, written.strip())


def sentence_examples(examples: Iterable[Example], language: str) -> list[Example]:
    """An example for each sentence, with offsets into it. Sentences that a label spans stay together."""
    return [one.part(start, end) for one in examples for start, end in _uncut_sentences(one, language)]


def _uncut_sentences(example: Example, language: str) -> list[Span]:
    inside = {offset for label in example.labels for offset in range(label.start + 1, label.end)}
    sentences: list[Span] = []
    cleaned = clean(example.text)
    for start, end in cleaned.stored_sentences(split_sentences(cleaned.text, language)):
        sentences.append((sentences.pop()[0] if start in inside and sentences else start, end))
    return sentences
