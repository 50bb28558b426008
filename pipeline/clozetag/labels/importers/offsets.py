"""From a tool's offsets to code points.

A browser counts UTF-16 units, so an emoji is two, and shows CR LF as one character. Label Studio has counted
both ways, by version, and doccano can be set to count graphemes. No export says which it did, so the counting
is the one that puts the spans on their own words or, without those, on the edges of words.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex
from pydantic import BaseModel

from clozetag.document import Span
from clozetag.labels.problems import quoted
from clozetag.labels.spans import LabelError, cuts_word, occurrences, same_words

_CHARACTER = regex.compile(r"\r\n|.", regex.DOTALL)
_GRAPHEME = regex.compile(r"\X")


class ToolSpan(BaseModel):
    """A span as a tool wrote it."""

    start: int
    end: int
    label: str
    text: str | None = None
    section: str | None = None


class AlignedSpan(NamedTuple):
    label: str
    start: int
    end: int
    section: str | None = None
    """`events` or `entities`, where the file says which."""


class _Convention:
    def __init__(self, pieces: Sequence[str], utf16: bool) -> None:
        widths: Iterable[int] = (1 + (utf16 and piece[0] > "\uffff") for piece in pieces)
        self._theirs = list(accumulate(widths, initial=0))
        self._ours = list(accumulate(map(len, pieces), initial=0))

    def span(self, given: ToolSpan) -> Span | None:
        first, last = (bisect_left(self._theirs, offset) for offset in (given.start, given.end))
        if given.start < 0 or not first < last < len(self._theirs):
            return None
        return self._ours[first], self._ours[last]


def align_spans(
    text: str, spans: Sequence[ToolSpan], notes: Counter[str], *, utf16: bool
) -> list[AlignedSpan]:
    """`utf16` is the tool's usual counting, which wins a tie."""
    if text.isascii() and "\r" not in text:
        candidates = [[(s.start, s.end) if 0 <= s.start < s.end <= len(text) else None for s in spans]]
    else:
        conventions = _conventions(text, utf16) if spans else []
        candidates = [[convention.span(given) for given in spans] for convention in conventions]
    candidates.sort(key=lambda reading: -sum(_fit(text, *pair) for pair in zip(spans, reading, strict=True)))
    aligned = []
    for given, *choices in zip(spans, *candidates, strict=True):
        start, end = _place(text, given, choices, notes)
        found = text[start:end]
        if not found.strip():
            raise LabelError(f"{given.start} to {given.end} is only white space. Remove the label.")
        start, end = end - len(found.lstrip()), start + len(found.rstrip())
        aligned.append(AlignedSpan(given.label, start, end, given.section))
    return aligned


def _conventions(text: str, utf16: bool) -> list[_Convention]:
    ways = [text, _CHARACTER.findall(text)] if "\r\n" in text else [text]
    conventions = [_Convention(pieces, units) for pieces in ways for units in (utf16, not utf16)]
    return [*conventions, _Convention(_GRAPHEME.findall(text), utf16=False)]


def _fit(text: str, given: ToolSpan, span: Span | None) -> int:
    if span is None:
        return -1
    found = text[slice(*span)]
    if given.text:
        return _same_text(given.text, found) + (given.text == found)
    return (not cuts_word(text, *span)) + (found == found.strip() and found[0].isalnum())


def _same_text(words: str, found: str) -> bool:
    """Label Studio writes a span's line break as a backslash and an n."""
    return same_words(words, found) or same_words(words.replace("\\n", "\n"), found)


def _place(text: str, given: ToolSpan, choices: Sequence[Span | None], notes: Counter[str]) -> Span:
    # One text may mix countings: a model's predictions, and the spans that a person added to them.
    for span in choices if given.text else choices[:1]:
        if span and (not given.text or _same_text(given.text, text[slice(*span)])):
            return span
    if given.text and given.text.strip() and len(found := occurrences(text, given.text)) == 1:
        notes["Labels with wrong offsets, placed by their words"] += 1
        return found[0]
    offsets = f"{given.start} to {given.end}"
    if choices[0] is None:
        raise LabelError(f"{offsets} is no span of a text of {len(text)} characters. Label it again.")
    raise LabelError(
        f"{offsets} is {quoted(text[slice(*choices[0])])}, not {quoted(given.text)}. Label it again."
    )
