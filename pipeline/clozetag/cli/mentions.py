"""Sentences with their mentions marked: `[Siemens: organization] [bought: acquisition] it.`"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from rich.text import Text

from clozetag.document import Document, Mention
from clozetag.services.terminal import err, out, plain

EVENT_STYLE = "magenta"
ENTITY_STYLE = "cyan"


def print_document(document: Document) -> None:
    """A sentence a line."""
    for line in marked_sentences(document):
        out.print(line)
    if not document.events and not document.entities:
        err.print("No events or entities found.", style="dim")


def marked_sentences(document: Document) -> Iterator[Text]:
    def within(mentions: list[Mention], start: int, end: int) -> list[Mention]:
        first, last = (bisect_left(mentions, at, key=lambda item: item.start_char) for at in (start, end))
        return mentions[first:last]

    for start, end in document.sentences:
        events, entities = within(document.events, start, end), within(document.entities, start, end)
        yield marked(document.text[start:end], start, events, entities)


def marked(sentence: str, offset: int, events: Sequence[Mention], entities: Sequence[Mention]) -> Text:
    """`offset` is where the sentence starts in its document. An event may lie within an entity."""
    spans = [(mention, EVENT_STYLE) for mention in events] + [(mention, ENTITY_STYLE) for mention in entities]
    spans.sort(key=lambda span: (span[0].start_char, -span[0].end_char))
    # At one position, brackets close before others open, and the last opened closes first.
    marks = sorted(
        [(mention.start_char - offset, True, index) for index, (mention, _) in enumerate(spans)]
        + [(mention.end_char - offset, False, -index) for index, (mention, _) in enumerate(spans)]
    )
    line, written = Text(), 0
    styles: list[str] = []
    for position, opens, index in marks:
        mention, style = spans[abs(index)]
        line.append(one_line(sentence[written:position]), f"bold {styles[-1]}" if styles else None)
        line.append("[" if opens else f": {one_line(mention.type)}]", style)
        if opens:
            styles.append(style)
        else:
            styles.remove(style)
        written = position
    return line.append(one_line(sentence[written:]))


def one_line(text: str) -> str:
    return plain(re.sub(r"\s+", " ", text))
