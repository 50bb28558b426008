"""Normalising typographic variants of characters, and removing invisible ones and footnote marks."""

import re
import unicodedata
from collections.abc import Iterator

import regex
from ftfy.fixes import fix_c1_controls

from clozetag.text.cleaning.offsets import Edit

# Ligatures, and full-width and mathematical letters and digits. NFKC of all else would also change ½ and ™.
_COMPATIBILITY = r"\ufb00-\ufb06\u0132\u0133\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff"
_SPACES = r"\xa0\u2000-\u200a\u202f\u205f"
_HYPHENS = r"\u2010\u2011\u2043\ufe63"
_INVISIBLE = r"\xad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
_DASHES = r"\u2012\u2212\uff0d"  # Hyphens only between letters.
_C1 = r"\x80-\x84\x86-\x9f"
_ACCENTS = r"\u0300-\u034e"
_ANY_VARIANT = re.compile(f"[{_COMPATIBILITY}{_SPACES}{_HYPHENS}{_DASHES}{_INVISIBLE}{_C1}{_ACCENTS}¬]")
_VARIANT = regex.compile(
    rf"""(?P<compatibility>[{_COMPATIBILITY}{_SPACES}])
       | (?P<hyphen>[{_HYPHENS}] | (?<=\p{{LC}})[{_DASHES}](?=\p{{LC}}) | [\xad¬](?=[ ]?[\r\n]))  # ¬ is OCR's
       | (?P<invisible>[{_INVISIBLE}]+) | (?P<c1>[{_C1}]) | (?P<accents>[{_ACCENTS}]{{1,4}})""",
    regex.VERBOSE,
)
_JOINERS = ("\u200c", "\u200d")
# Arabic, Indic and South-East Asian scripts and emoji, where joiners and zero-width spaces carry meaning.
_COMPLEX_SCRIPT = re.compile(r"[\u0600-\u109f\u1780-\u17ff\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]")
_APOSTROPHE = re.compile(r"[`´ʼʹ′‵‘‛＇](?<=[^\W\d_].)(?:(?=[^\W\d_])|(?<=s[´ʼ]))")

_ANY_FOOTNOTE = re.compile(r"[¹²³⁰⁴-⁹†‡§¶™®ᵃᵇᶜᵈᵉᶠ*\[]")
_FOOTNOTE = regex.compile(
    r"""
      (?: (?<=\p{L}{3}|\p{Lu}{2}|\d{4}|[.,;:!?)"”’“])    # not km², 10³ or A*
          (?: [¹²³⁰⁴-⁹]++ (?:[,˒⁻–-][¹²³⁰⁴-⁹]++)*+ | [†‡™®]++ | [*§¶ᵃᵇᶜᵈᵉᶠ]{1,3}+(?![\w*])
            | \[ \^? \d{1,3} (?:[,–-][ ]?\d{1,3})*+ \] )++
        | (?<=[.!?]["”’“)]?|\d\]) (?: \[\w{1,3}\] | \[[a-z ]{1,24}\] )++    # [a], [citation needed]
        | (?<!\S) [¹²³⁰⁴-⁹†‡]++ (?=\p{Lu}\p{Ll}{2}) )    # before the note itself
    """,
    regex.VERBOSE,
)


def variants(text: str) -> Iterator[Edit]:
    if not text.isascii():
        for match in _matches_at(_ANY_VARIANT, _VARIANT, text):
            start = match.start()
            if match.lastgroup == "accents":
                start -= text[start - 1 : start].isalpha() and not _ANY_VARIANT.match(text, start - 1)
                yield start, match.end(), unicodedata.normalize("NFC", text[start : match.end()])
            else:
                yield start, match.end(), _normalised(match)


def _normalised(match: regex.Match[str]) -> str:
    if match.lastgroup == "hyphen":
        return "-"
    if match.lastgroup == "c1":
        return fix_c1_controls(match[0])
    if match.lastgroup == "compatibility":
        return unicodedata.normalize("NFKC", match[0])
    start, end = match.span()
    before, after = match.string[start - 1 : start], match.string[end : end + 1]
    is_complex = _COMPLEX_SCRIPT.match(before)
    if is_complex and match[0] in _JOINERS:
        return match[0]
    separates_words = "\u200b" in match[0] and (is_complex or (before.islower() and after.isupper()))
    return " " if separates_words else ""


def apostrophes(text: str) -> Iterator[Edit]:
    if not text.isascii() or "`" in text:
        for match in _APOSTROPHE.finditer(text):
            yield *match.span(), "'"


def footnote_marks(text: str) -> Iterator[Edit]:
    """Trademark signs too."""
    for match in _matches_at(_ANY_FOOTNOTE, _FOOTNOTE, text):
        start, end = match.span()
        yield start, end, " " if text[end : end + 1].isalnum() else ""


def _matches_at(first: re.Pattern[str], pattern: regex.Pattern[str], text: str) -> Iterator[regex.Match[str]]:
    """A faster `pattern.finditer`, which scans only for the class of its `first` character."""
    position = 0
    for mark in first.finditer(text):
        if mark.start() >= position and (match := pattern.match(text, mark.start())):
            position = match.end()
            yield match
