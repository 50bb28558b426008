"""CoNLL-2003 and CrossNER as their authors distribute them. A text is its tokens, joined by spaces."""

from itertools import accumulate, groupby
from pathlib import Path

from clozetag.errors import UsageError
from clozetag.labels.bio import Tag, tagged_spans
from clozetag.labels.examples import Example, Label


def columns(path: str) -> list[Example]:
    """A token a line, with its tag in the last column, and an empty line after each sentence."""
    rows = [line.split() for line in Path(path).read_text("utf-8-sig").split("\n")]
    for number, row in enumerate(rows, start=1):
        if row and (len(row) < 2 or (row[-1] != "O" and row[-1][1:2] != "-")):
            raise UsageError(f"{path}, line {number}: expected a token, then a tag such as O or B-PER.")
    sentences = (list(group) for filled, group in groupby(rows, key=bool) if filled)
    return [_example(sentence) for sentence in sentences if sentence[0][0] != "-DOCSTART-"]


def _example(rows: list[list[str]]) -> Example:
    starts = [0, *accumulate(len(row[0]) + 1 for row in rows)]
    names = tagged_spans([Tag.parse(row[-1]) for row in rows])
    labels = tuple(Label(name, starts[first], starts[last] - 1) for first, last, name in names)
    return Example(" ".join(row[0] for row in rows), entities=labels)
