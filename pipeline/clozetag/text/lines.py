"""Telling a line break that ends a headline, item or paragraph from one that only wraps a sentence."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from clozetag.document import Span

_LIST_ITEM = re.compile(
    r"[-*+–—>]+\s|[•·▪◦‣●■|]|#+\s|={2,}|-{3,}|\(?(?:\d{1,2}|[a-z])[.)]\s|[A-Z][\w-]{1,14}:\s"
)
# Text is wrapped at a width within these bounds. A longer line is a paragraph; shorter ones are a list.
MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 30, 132
# Proportional type and ragged wrapping leave a line somewhat short of its paragraph's widest.
_MIN_FILL = 0.8


def blocks(text: str, unfinished: Container[str]) -> Iterator[Span]:
    """Paragraphs, headlines and list items, which no sentence crosses. They omit only white space.

    A line that ends in one of the `unfinished` words continues on the next.
    """
    for paragraph in _paragraphs(text):
        start = paragraph[0][0]
        lines = [line for _, line in paragraph]
        for index, ((offset, line), (next_offset, _)) in enumerate(pairwise(paragraph)):
            if not _is_soft_wrap(lines, index, unfinished):
                yield start, offset + len(line)
                start = next_offset
        offset, line = paragraph[-1]
        yield start, offset + len(line)


def _paragraphs(text: str) -> Iterator[list[tuple[int, str]]]:
    """Runs of lines that are not blank, each line with its offset and without its trailing space."""
    paragraph: list[tuple[int, str]] = []
    offset = 0
    for whole in text.splitlines(keepends=True):
        if line := whole.rstrip():
            paragraph.append((offset, line))
        if paragraph and (not line or whole[-1] in "\f\u2029"):
            yield paragraph
            paragraph = []
        offset += len(whole)
    if paragraph:
        yield paragraph


def _is_soft_wrap(lines: list[str], index: int, unfinished: Container[str]) -> bool:
    """Whether the sentence may continue from this line on the next. Its punctuation is judged later."""
    line, following = lines[index], lines[index + 1].lstrip()
    if _LIST_ITEM.match(following) or line[-1] == ":" or line[0] == "#" or "\t" in line.lstrip():
        return False
    last = line.rsplit(maxsplit=1)[-1]
    if line[-1] in ",(&" or (last in unfinished and len(line) > len(last)):
        return len(line) <= _MAX_WRAP_WIDTH or not following[0].isupper()
    nearby = lines[max(0, index - 2) : index + 4]
    width = max(map(len, nearby))
    if following[0].islower():
        # Short lines in lower case with no stop among them are a list: "aspirin", "metformin".
        return width >= MIN_WRAP_WIDTH or any(other[-1] in ".!?," for other in nearby)
    if not MIN_WRAP_WIDTH <= width <= _MAX_WRAP_WIDTH:
        return False
    # A line was wrapped only if the next word had no room on it.
    if len(line) + 1 + len(following.split(maxsplit=1)[0]) < _MIN_FILL * width:
        return False
    if index == 0 and _is_headline(line):
        return False
    # Headlines one below the other are as long as wrapped lines, but they have no final punctuation.
    ahead = lines[index + 1 : index + 8]
    return any(other[0].islower() or other.rstrip("\"'”’)")[-1:] in (".", "!", "?") for other in ahead)


def _is_headline(line: str) -> bool:
    words = [word for word in line.split() if len(word) > 3]
    return len(words) > 2 and "," not in line and not any(word[0].islower() for word in words)
