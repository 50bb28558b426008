"""Reading what training would read, and going on past every mistake."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.labels.checks.corpus_sample import CorpusSample
from clozetag.labels.checks.findings import Finding
from clozetag.labels.cleaning import clean_example, find_address_types
from clozetag.labels.examples import (
    MAX_BYTES,
    SECTIONS,
    Example,
    ExampleReader,
    count_labels,
    sentence_examples,
)
from clozetag.labels.ontology import EntityType, EventType, Ontology
from clozetag.labels.ontology_file import OntologyReader
from clozetag.labels.problems import Problems, TooManyProblemsError, quoted
from clozetag.services.files import display_name, read_file
from clozetag.services.yaml_files import KeyPath, YamlFile, read_yaml

_MAX_PROBLEMS = 1000


@dataclass
class ExamplesFile:
    """A file of examples."""

    file: str = ""
    examples: list[Example] = field(default_factory=list)
    bad_lines: set[int | None] = field(default_factory=set)
    """The lines with an error, where labels may be missing."""
    language: str = "en"

    @cached_property
    def sentences(self) -> list[Example]:
        return sentence_examples(self.examples, self.language)

    @cached_property
    def label_counts(self) -> Counter[tuple[str, str]]:
        """An example that is given twice counts once."""
        return count_labels(set(self.examples))

    @cached_property
    def valid_sentences(self) -> list[Example]:
        return [one for one in self.sentences if one.line not in self.bad_lines]


class CheckedInputs:
    """As much as could be read. Where there are no `errors`, that is what the loaders give, cleaned."""

    def __init__(
        self, ontology: str, examples: str | None, dev: str | None, corpus: Sequence[str], read: ReadSettings
    ) -> None:
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []
        self._yaml = YamlFile("", None, {})
        self.ontology = self._read_ontology(ontology)
        self.examples, self.dev = self._read_examples(examples), self._read_examples(dev)
        terms = {name: type_.terms for name, type_ in self.ontology.entities.items()}
        self.address_types = find_address_types(self.examples.examples, terms)
        for file in (self.examples, self.dev):
            file.examples = [self._cleaned(one, file.file) for one in file.examples]
        self.corpus = CorpusSample(corpus, read, self.ontology.language, self.address_types)
        self.errors += self.corpus.errors
        self.warnings += self.corpus.warnings

    def types(self) -> Iterator[tuple[str, str, EventType | EntityType]]:
        """Each with its section and name."""
        for section in SECTIONS:
            yield from ((section, name, type_) for name, type_ in getattr(self.ontology, section).items())

    def in_ontology(self, check: str, message: str, *keys: str) -> Finding:
        """`keys` lead to the line, as a section, a type and one of its words do."""
        paths: list[KeyPath] = [()]
        for key in keys:
            within = (
                path for path in self._paths.get(key.lower(), ()) if path[: len(paths[-1])] == paths[-1]
            )
            path = min(within, key=len, default=paths[-1])
            paths.append(path[:-1] if path[-1:] == ("name",) else path)
        return Finding(self._yaml.name, self._yaml.line(paths[-1]), message, check)

    @cached_property
    def _paths(self) -> dict[str, list[KeyPath]]:
        paths: dict[str, list[KeyPath]] = {}
        for text, path in _texts_in(self._yaml.data, ()):
            paths.setdefault(text.strip().lower(), []).append(path)
        return paths

    @contextlib.contextmanager
    def _collecting(self, check: str, problems: Problems) -> Iterator[None]:
        try:
            yield
        except TooManyProblemsError:
            pass
        except UsageError as error:
            problems.add(None, str(error))
        in_order = sorted(problems.found, key=lambda problem: (problem.line is None, problem.line))
        self.errors += [Finding(one.file, one.line, one.message, check) for one in in_order]

    def _read_ontology(self, path: str) -> Ontology:
        problems = Problems(display_name(path), _MAX_PROBLEMS)
        with self._collecting("ontology", problems):
            self._yaml = read_yaml(path)
            if isinstance(self._yaml.data, dict) and isinstance(self._yaml.data.get("ontology"), str):
                raise UsageError(f"{problems.file} holds settings, not types. Put --config before it.")
            return OntologyReader(self._yaml, problems).ontology()
        return Ontology()

    def _read_examples(self, path: str | None) -> ExamplesFile:
        if not path:
            return ExamplesFile()
        problems = Problems(display_name(path), _MAX_PROBLEMS)
        file = ExamplesFile(problems.file, language=self.ontology.language)
        reader = ExampleReader(problems, self.ontology if any(self.types()) else None)
        with self._collecting("examples", problems):
            file.examples = reader.examples(read_file(path, MAX_BYTES)[1])
            if not problems.found:
                reader.require_labels(file.examples)
        file.bad_lines = {problem.line for problem in problems.found}
        for section, line in reader.skipped_sections.items():
            message = (
                f"the ontology has no `{section}`, so these labels and all like them are passed over. "
                "Add their types to the ontology if you want them."
            )
            self.warnings.append(Finding(file.file, line, message, "unused-section"))
        return file

    def _cleaned(self, example: Example, file: str) -> Example:
        cleaned, lost = clean_example(example, self.address_types)
        for label in lost:
            message = (
                f"{quoted(example.text[label.start : label.end])} is in markup or an address, where it "
                "cannot be tagged, so its label is ignored. Remove the label."
            )
            self.warnings.append(Finding(file, example.line, message, "hidden-label"))
        return cleaned


def _texts_in(data: Any, at: KeyPath) -> Iterator[tuple[str, KeyPath]]:
    """Every key and value."""
    if isinstance(data, str):
        yield data, at
    elif data:
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            if isinstance(key, str):
                yield key, (*at, key)
            yield from _texts_in(value, (*at, key))
