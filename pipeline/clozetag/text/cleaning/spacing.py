"""Joining words that a line break split, and separating words that lack a space between them."""

import re
from collections.abc import Container, Iterator

import regex

from clozetag.document import Span
from clozetag.text.cleaning.offsets import Edit
from clozetag.text.lines import MIN_WRAP_WIDTH

_LINE_END_HYPHEN = re.compile(r"-(?<=[^\W_]-)[ ]?(?:\r\n?|\n)(?:\r?\n(?=[a-z]))?[ \t]*+(?=[^\W_])")
_LEFT_PART = regex.compile(r"(?r)[\w-]{1,40}")
_RIGHT_PART = re.compile(r"(?P<word>\w{1,40})(?P<rest>\S{0,40})(?P<space> (?=\S))?")
_WORD = re.compile(r"\w++(?:-\w++)*+")
# After a suspended hyphen: "pre- and post-war", "Ein- und Ausfuhr".
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "sowie")
# These follow a name and a hyphen, and are hardly ever a word's last syllable.
_COMPOUND_ENDINGS = ("based", "backed", "owned", "linked", "related")

# Also arrows, geometric shapes, dingbats, and the private-use characters of Word's symbol fonts.
_BULLETS = r"•‣∙\u2190-\u21ff\u25a0-\u27bf\uf020-\uf0ff"
_PUNCTUATION = re.compile(rf"[-.,;:!?)”*+–—>#·{_BULLETS}](?=[^\W\d_])(?<!\w-)")
_NEEDS_SPACE = regex.compile(
    r"""
      (?<=\p{Ll}{2}|\p{Lu}{2}|\.\p{Lu}|[\d)%"”“]) [.!?] (?=\p{Lu}\p{Ll}) (?!(?:Com|Net|Org)\b)
    | (?<=\p{Ll}{3}|\d) [.!?] (?=\p{Lu}{2}|[AI][ ]\p{Ll}) (?!(?:COM|NET|ORG|AI|IO|TV|PDF)\b)
    | (?<=\p{LC}{2}|[.)]) [,;] (?=\p{LC})
    | (?<=\p{LC}{2}|\d) [,;:] (?=\p{Lu})                             # not Lehrer:innen
    | (?<=[.,!?]) ”
    | (?<=^[ \t]{0,8}) (?: · | [-*+–—>] (?=\p{Lu}) )                 # a list item's marker
    | (?<=^[ \t]{0,8} \(? (?:\d{1,2}|[a-z]) ) \)
    """
    f"| [{_BULLETS}]",
    regex.VERBOSE | regex.MULTILINE,
)
_HASHTAG = regex.compile(r"(?<=(?P<previous>\#\w{1,40}[ ])|^|[\s(])\#")


def line_end_hyphens(text: str) -> Iterator[Edit]:
    words: set[str] = set()
    for match in _LINE_END_HYPHEN.finditer(text):
        start, end = match.span()
        left, right = _LEFT_PART.match(text, max(start - 40, 0), start), _RIGHT_PART.match(text, end)
        if not left or not right or right["word"] in _CONJUNCTIONS:
            continue
        words = words or set(_WORD.findall(_LINE_END_HYPHEN.sub("_", text).lower()))
        yield start + _is_compound(left[0], right["word"], words), end, ""
        # The break moves behind the word, as sentence splitting tells wrapped lines by their widths.
        line = text[max(start - MIN_WRAP_WIDTH, 0) : start]
        if right["space"] and len(line) == MIN_WRAP_WIDTH and "\n" not in line and right["rest"][-1:] != "-":
            yield *right.span("space"), "\n"


def _is_compound(left: str, right: str, words: Container[str]) -> bool:
    """Whether the hyphen belongs to the word. `words` are the text's others, in lower case."""
    if (left + right).lower() in words:
        return False
    if left.isupper() and right.isupper():
        return left.lower() in words or right.lower() in words or len(left + right) < 6  # US-EU
    if not (left[-1].islower() or len(left) == 1) or not right[0].islower():
        return True  # NATO-led, Anne-Marie, COVID-19
    left = left.lower()
    return right in _COMPOUND_ENDINGS or f"{left}-{right}" in words or (left in words and right in words)


def missing_spaces(text: str, within: Span) -> Iterator[Edit]:
    """Also reads a hashtag as its word."""
    for mark in _PUNCTUATION.finditer(text, *within):
        start, end = mark.span()
        if _NEEDS_SPACE.match(text, start):
            yield end, end, " "
        elif hashtag := _HASHTAG.match(text, start):
            yield start, end, ", " if hashtag["previous"] else ""
