"""Every wrong or missed mention, as rows for a person to read."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from clozetag.document import Document
from clozetag.evaluate.scores import Alignment, align
from clozetag.labels.examples import SECTIONS, Example, Label, in_order

CONTEXT_CHARS = 100


def mistakes(
    examples: Sequence[Example], documents: Sequence[Document], types: Collection[str] = ()
) -> Iterator[dict[str, Any]]:
    for section in SECTIONS:
        for row in align(examples, documents, section, types):
            text = row.example.text
            for label, found in sorted(_pairs(row), key=lambda pair: _place(*pair)):
                start, end = _place(label, found)
                yield {
                    "line": row.example.line,
                    "section": section,
                    "error": _kind(label, found),
                    "labelled": label and label.as_json(text),
                    "found": found and found.as_json(text) | {"score": round(row.scores[found], 4)},
                    "context": context(text, start, end),
                }


def context(text: str, start: int, end: int) -> str:
    return text[max(0, start - CONTEXT_CHARS) : end + CONTEXT_CHARS]


def _pairs(row: Alignment) -> Iterator[tuple[Label | None, Label | None]]:
    """A missed label goes with a wrong mention that overlaps it, so that one mistake is one row."""
    unpaired = dict.fromkeys(in_order(row.found - row.labelled))
    at_offset = defaultdict(list)
    for found in unpaired:
        for offset in range(found.start, found.end):
            at_offset[offset].append(found)
    for label in in_order(row.labelled - row.found):
        overlapping = (
            found for offset in range(label.start, label.end) for found in at_offset.get(offset, ())
        )
        partner = next((found for found in overlapping if found in unpaired), None)
        if partner:
            del unpaired[partner]
        yield label, partner
    yield from ((None, found) for found in unpaired)


def _place(*labels: Label | None) -> tuple[int, int]:
    return next((label.start, label.end) for label in labels if label)


def _kind(label: Label | None, found: Label | None) -> str:
    if label and found:
        return "wrong_type" if _place(label) == _place(found) else "wrong_span"
    return "missed" if label else "spurious"
