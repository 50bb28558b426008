"""What tagging returns. Offsets are half-open, in code points of the text as given."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from html import escape
from typing import Literal

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Mention:
    """An event's trigger or an entity's name. It lies within one sentence."""

    type: str
    text: str
    start_char: int
    end_char: int
    score: float


@dataclass(frozen=True, slots=True)
class Document:
    """A tagged text. Sentences and mentions are in the order of the text."""

    text: str
    sentences: list[Span]
    events: list[Mention]
    entities: list[Mention]

    @property
    def word_count(self) -> int:
        """Runs of characters between white space: the unit of every speed that we report."""
        return len(self.text.split())

    def _repr_html_(self) -> str:
        return _notebook_html(self)


_MAX_HTML_CHARS = 50_000
# Translucent, so that they suit dark themes, and so that an overlap shows both.
_COLOURS = {"events": "rgba(214,51,132,.25)", "entities": "rgba(13,160,210,.25)"}
# Without these classes, Jupyter would typeset what stands between two dollar signs.
_OPENING = '<div class="tex2jax_ignore mathjax_ignore" dir="{}" style="white-space:pre-wrap;line-height:1.9">'


def base_direction(text: str) -> Literal["ltr", "rtl"]:
    """That of most of its letters. HTML's `dir="auto"` goes by the first, which may be a foreign name's."""
    classes = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "ltr"


def _notebook_html(document: Document) -> str:
    """The text is cut wherever a mention starts or ends, so mentions may nest or cross."""
    text = document.text[:_MAX_HTML_CHARS]
    starting: defaultdict[int, list[tuple[Mention, str]]] = defaultdict(list)
    edges = {0, len(text)}
    for section, colour in _COLOURS.items():
        for mention in getattr(document, section):
            if mention.end_char <= len(text):
                starting[mention.start_char].append((mention, colour))
                edges |= {mention.start_char, mention.end_char}
    parts, at = [_OPENING.format(base_direction(text))], 0
    current: list[tuple[Mention, str]] = []
    for edge in sorted(edges):
        marks = "".join(_mark(*one) for one in current)
        parts.append(marks + escape(text[at:edge]) + "</mark>" * len(current))
        parts += [_label(*one) for one in reversed(current) if one[0].end_char == edge]
        current = [one for one in current if one[0].end_char > edge] + starting[edge]
        at = edge
    if left := len(document.text) - len(text):
        parts.append(f"<i> … and {left:,} more characters</i>")
    # A lone surrogate would keep the notebook from being saved.
    return "".join([*parts, "</div>"]).encode(errors="replace").decode()


def _mark(mention: Mention, colour: str) -> str:
    title = escape(f"{mention.type} {mention.score:.2f}")
    return f'<mark title="{title}" style="background:{colour};color:inherit;padding:.15em 0">'


def _label(mention: Mention, colour: str) -> str:
    style = f"background:{colour};font-size:.7em;font-weight:bold;padding:.15em .35em;border-radius:.3em"
    return f'<sup dir="auto" style="{style}">{escape(mention.type)}</sup>'
