"""Data augmentation: an example in capitals, Title Case or lower case keeps its labels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle

import regex

from clozetag.labels.examples import Example

_FIRST_LETTER = regex.compile(r"(?<!\S)\p{Ll}")


def _title_case(text: str) -> str:
    """Unlike `str.title`, this leaves "NATO" and "Kim's" as they are."""
    return _FIRST_LETTER.sub(lambda match: match[0].upper(), text)


def case_copies(examples: Iterable[Example]) -> Iterator[Example]:
    """One copy of each example, in the three cases by turns. Like headlines and chat, it has no full stop."""
    for example, recase in zip(examples, cycle([str.upper, _title_case, str.lower])):
        text = recase(example.text)
        # Offsets would shift where a letter grows, as ß does in capitals.
        if text != example.text and len(text) == len(example.text):
            end = max([len(text.removesuffix(".")), *(label.end for label in example.labels)])
            yield replace(example, text=text[:end])
