"""Applying edits to a text, and mapping spans between the text before and after."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from io import StringIO

from clozetag.document import Span

Edit = tuple[int, int, str]
"""A span of the source, and its replacement."""

_Edges = tuple[Sequence[int], Sequence[int]]


class OffsetMap:
    """A span grows to cover any edit that it cuts, and leaves out deletions and insertions at its edges."""

    def __init__(self, source: _Edges, target: _Edges) -> None:
        """Each is the starts and the ends of the edits."""
        self._source, self._target = source, target

    def forward(self, start: int, end: int) -> Span:
        return _project(start, end, self._source, self._target)

    def backward(self, start: int, end: int) -> Span:
        return _project(start, end, self._target, self._source)


def apply_edits(text: str, edits: Iterable[Edit]) -> tuple[str, OffsetMap | None]:
    """`edits` are in order, and do not overlap. There is no map if they change nothing."""
    starts, ends, new_starts, new_ends = array("q"), array("q"), array("q"), array("q")
    edited, copied, length = StringIO(), 0, 0
    for start, end, replacement in edits:
        if replacement != text[start:end]:
            starts.append(start)
            ends.append(end)
            new_starts.append(length := length + edited.write(text[copied:start]))
            new_ends.append(length := length + edited.write(replacement))
            copied = end
    if not starts:
        return text, None
    edited.write(text[copied:])
    return edited.getvalue(), OffsetMap((starts, ends), (new_starts, new_ends))


def _project(start: int, end: int, origin: _Edges, image: _Edges) -> Span:
    first = _image_of(start, origin, image)[0]
    return first, _image_of(end - 1, origin, image)[1] if start < end else first


def _image_of(offset: int, origin: _Edges, image: _Edges) -> Span:
    """What the character at `offset` corresponds to."""
    edit = bisect_right(origin[0], offset) - 1
    if edit >= 0:
        if offset < origin[1][edit]:
            return image[0][edit], image[1][edit]
        offset += image[1][edit] - origin[1][edit]
    return offset, offset + 1
