"""Tags on words, such as B-PER, and the spans that they spell."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clozetag.document import Span
from clozetag.labels.examples import Label

OUTSIDE = "O"
_OPENING, _CLOSING = ("B", "S", "U"), ("E", "L", "S", "U")


class Tag(NamedTuple):
    """Of any usual scheme: IO, BIO, BIOES or BILOU."""

    prefix: str
    label: str
    """Empty outside a name."""

    @classmethod
    def parse(cls, tag: str) -> "Tag":
        if tag[1:2] in ("-", "_") and tag[0] in "BIESLU":
            return cls(tag[0], tag[2:])
        return cls("I", "" if tag == OUTSIDE else tag)


def bio_names(labels: Iterable[str]) -> list[str]:
    return [OUTSIDE, *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def bio_tags(words: Sequence[Span], labels: Iterable[Label]) -> list[str]:
    """A tag for each word. Of labels that overlap, the longest counts."""
    tags = [OUTSIDE] * len(words)
    for label in sorted(labels, key=lambda label: label.start - label.end):
        inside = [n for n, (start, end) in enumerate(words) if start < label.end and label.start < end]
        if all(tags[n] == OUTSIDE for n in inside):
            for n in inside:
                tags[n] = f"{'B' if n == inside[0] else 'I'}-{label.type}"
    return tags


def tagged_spans(tags: Sequence[Tag]) -> Iterator[tuple[int, int, str]]:
    """Half-open ranges of words, with their labels. An I with nothing to go on from opens a name."""
    first = 0
    for last, tag in enumerate(tags, start=1):
        after = tags[last] if last < len(tags) else None
        if after is None or after.label != tag.label or after.prefix in _OPENING or tag.prefix in _CLOSING:
            if tag.label:
                yield first, last, tag.label
            first = last
