"""Warnings about the examples: of one label, and of one example against another."""

from collections.abc import Iterator
from itertools import pairwise

from clozetag.labels.checks.findings import Finding
from clozetag.labels.checks.inputs import CheckedInputs, ExamplesFile
from clozetag.labels.examples import Example, Label
from clozetag.labels.problems import counted, quoted
from clozetag.labels.spans import cuts_word
from clozetag.text.sentences import split_sentences
from clozetag.text.terms import Terms

_MAX_TRIGGER_WORDS = 4


def example_warnings(inputs: CheckedInputs) -> Iterator[Finding]:
    for file in (inputs.examples, inputs.dev):
        for find in (duplicates, suspect_labels, missed_names, unannotated):
            yield from find(file)
    yield from leaks(inputs)


def suspect_labels(file: ExamplesFile) -> Iterator[Finding]:
    for one in file.sentences:
        for section, labels in one.sections.items():
            typed = [label for label in labels if label.type]
            found = *_misplaced(one.text, typed, section, file.language), *_overlapping(one, typed)
            yield from (Finding(file.file, one.line, message, check) for check, message in found)


def _misplaced(text: str, labels: list[Label], section: str, language: str) -> Iterator[tuple[str, str]]:
    starts = [start for start, _ in split_sentences(text, language)[1:]] if labels else []
    for label in labels:
        words = text[label.start : label.end]
        shown = quoted(words)
        if cuts_word(text, label.start, label.end):
            yield "cuts-word", f"{shown} cuts a word, and only whole words are tagged. Widen it."
        elif len(words) > 1 and (words[0] in ",;:" or words[-1] in ",;:"):
            yield "punctuation", f"{shown} takes in a punctuation mark. Leave that out of the label."
        elif any(label.start < start < label.end for start in starts):
            message = f"{shown} runs over a sentence's end, so it cannot be tagged whole. Shorten it."
            yield "spans-sentences", message
        elif section == "events" and len(words.split()) > _MAX_TRIGGER_WORDS:
            message = f"the trigger {shown} is long. Label just the word or two that say what happened."
            yield "long-trigger", message


def _overlapping(example: Example, labels: list[Label]) -> Iterator[tuple[str, str]]:
    """One word may be the trigger of two events, but of two names only one is ever tagged."""
    for first, second in pairwise(labels):
        if second.start < first.end and (first.type == second.type or first in (example.entities or ())):
            pair = " and ".join(_described(example, label) for label in (first, second))
            yield "overlap", f"{pair} overlap, and only one of them can be tagged. Keep one."


def _described(example: Example, label: Label) -> str:
    return f"{quoted(example.text[label.start : label.end])} ({label.type})"


def duplicates(file: ExamplesFile) -> Iterator[Finding]:
    """Conflicts are sought among sentences, as documents can share one."""
    first_seen: dict[tuple[str, str], tuple[Example, set[str]]] = {}
    reported = set(file.bad_lines)
    for one in file.valid_sentences:
        for section, labels in one.sections.items():
            spans = {" ".join(_described(one, label).split()) for label in labels}
            other, spans_there = first_seen.setdefault((section, " ".join(one.text.split())), (one, spans))
            if spans != spans_there:
                reported.add(one.line)
                here, there = (
                    ", ".join(sorted(some)[:3]) for some in (spans - spans_there, spans_there - spans)
                )
                message = (
                    f"{quoted(one.text)} is on line {other.line} too, with other {section}: "
                    f"{there or 'none'} there, {here or 'none'} here. Keep the right one."
                )
                yield Finding(file.file, one.line, message, "conflict")
    lines: dict[Example, int] = {}
    for one in file.examples:
        if one in lines and one.labels and one.line not in reported:
            message = f"this repeats line {lines[one]}, so it counts twice. Remove it."
            yield Finding(file.file, one.line, message, "duplicate")
        lines.setdefault(one, one.line)


def missed_names(file: ExamplesFile) -> Iterator[Finding]:
    """Triggers are left alone: their other senses are just what the examples should show."""
    labelled: dict[str, list[tuple[str, int]]] = {}
    for one in file.sentences:
        for label in one.entities or ():
            if label.type and len(name := one.text[label.start : label.end]) > 2:
                labelled.setdefault(name, []).append((label.type, one.line))
    names = list(labelled)
    terms = Terms([[name] for name in names]) if names else None
    bare: dict[str, list[int]] = {}
    for one in file.valid_sentences:
        if terms and one.entities is not None:
            taken = {at for label in one.labels for at in range(label.start, label.end)}
            for (start, end), index in terms.find(one.text):
                if one.text[start:end] == names[index] and taken.isdisjoint(range(start, end)):
                    bare.setdefault(names[index], []).append(one.line)
    for name, lines in bare.items():
        if len(lines) <= len(labelled[name]):  # Otherwise it is an ordinary word that is sometimes a name.
            type_, line = labelled[name][0]
            message = (
                f"{quoted(name)} has no label here, but is {quoted(type_)} on line {line}. "
                'Label it if it is one: all that has no label is learned as "none".'
            )
            yield Finding(file.file, lines[0], message, "missed-name")


def unannotated(file: ExamplesFile) -> Iterator[Finding]:
    empty = [one for one in file.examples if not one.sections and one.line not in file.bad_lines]
    if 0 < len(empty) < len(file.examples):
        others = f", like {counted(len(empty) - 1, 'other')}" if len(empty) > 1 else ""
        message = (
            f"this example is annotated for nothing in the ontology{others}. Add its labels, or an empty "
            "list, which says that there are none."
        )
        yield Finding(file.file, empty[0].line, message, "unannotated")


def leaks(inputs: CheckedInputs) -> Iterator[Finding]:
    learned = {one.text for one in inputs.examples.sentences if one.labels}
    if shared := [one for one in inputs.dev.sentences if one.text in learned]:
        message = (
            f"this is among the examples too ({counted(len(shared), 'such sentence')}), which makes "
            "scores look better than they are. Keep each in one file."
        )
        yield Finding(inputs.dev.file, shared[0].line, message, "dev-overlap")
