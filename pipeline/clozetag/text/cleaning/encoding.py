"""Decoding what was left encoded: string escapes, HTML entities and mojibake."""

import html
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5

import ftfy
from ftfy.chardata import UTF8_CLUES

from clozetag.text.cleaning.offsets import Edit

_ESCAPE = re.compile(
    r"""\\\\? (?: (?P<space>[nrt]) | (?P<literal>["'/]) | x(?P<byte>[a-f][0-9a-f])
                | (?P<unicode>(?i:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4})) )""",
    re.VERBOSE | re.ASCII,
)
# In a text with Windows paths or TeX, "\n" before a lower-case letter is part of a name: C:\new, \nabla.
_OTHER_BACKSLASH = re.compile(r"\\(?:(?![nrtux])[A-Za-z]|(?<=\b[A-Z]:\\)(?![nrt][^a-z]))")
_SPACES = {"n": "\n", "r": "\r", "t": "\t"}
_OOXML_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
# Feeds often escape twice: &amp;#39;
_ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7};|#[xX][0-9A-Fa-f]{1,6};|\w{2,32};|nbsp)|&amp;", re.ASCII)
# The last byte of a closing quote is undefined in Windows-1252, so it is usually lost.
_CUT_QUOTE = re.compile("â€(?:\ufffd|(?![^\x00-\x7f]))")
# ftfy's UTF8_DETECTOR_RE, made possessive: that one keeps 100 bytes for each character of a run.
_MOJIBAKE = re.compile(
    "(?<![{utf8_continuation_strict}])(?:[{utf8_first_of_2}][{utf8_continuation}]"
    "|[{utf8_first_of_3}][{utf8_continuation}]{{2}}|[{utf8_first_of_4}][{utf8_continuation}]{{3}})++".format(
        **UTF8_CLUES
    )
)
_MAX_MOJIBAKE_LAYERS = 3


def backslash_escapes(text: str) -> Iterator[Edit]:
    if "\\" not in text:
        return
    has_paths = bool(_OTHER_BACKSLASH.search(text))
    for match in _ESCAPE.finditer(text):
        start, end = match.span()
        if match["space"]:
            if not (has_paths and text[end : end + 1].islower()):
                yield start, end, _SPACES[match["space"]]
        elif match["byte"]:
            yield start, end, chr(int(match["byte"], 16))
        else:
            yield start, end, match["literal"] or json.loads(f'"\\{match["unicode"].lower()}"')


def spreadsheet_escapes(text: str) -> Iterator[Edit]:
    """Excel stores a carriage return as _x000D_."""
    for match in _OOXML_ESCAPE.finditer(text):
        yield *match.span(), chr(int(match[1], 16))


def html_entities(text: str) -> Iterator[Edit]:
    for match in _ENTITY.finditer(text):
        name = match[1] or "amp;"
        # `html.unescape` alone would also decode a known prefix of an unknown name.
        if name[0] == "#" or name in html5:
            yield *match.span(), html.unescape("&" + name)
        elif match[0].startswith("&amp;"):
            yield match.start(), match.start(1), "&"


def cut_quotes(text: str) -> Iterator[Edit]:
    for match in _CUT_QUOTE.finditer(text):
        yield *match.span(), "”"


def mojibake(text: str) -> Iterator[Edit]:
    """UTF-8 that was read as a single-byte encoding. ftfy judges each run, with its ASCII neighbours."""
    if text.isascii():
        return
    for match in _MOJIBAKE.finditer(text):
        start, end = match.span()
        before, after = (c if c.isascii() else "" for c in (text[start - 1 : start], text[end : end + 1]))
        decoded = _decoded(before, match[0], after)
        if decoded != match[0]:
            yield from _by_character(start, end, decoded)


def _decoded(before: str, run: str, after: str) -> str:
    # Only short runs repeat, and a cache of long ones would hold on to their memory.
    fix = _cached_fix if len(run) < 32 else ftfy.fix_encoding
    fixed = fix(before + run + after)
    is_local = fixed.startswith(before) and fixed.endswith(after)
    return fixed[len(before) : len(fixed) - len(after)] if is_local else run


_cached_fix = lru_cache(maxsize=10_000)(ftfy.fix_encoding)


def _by_character(start: int, end: int, decoded: str) -> Iterator[Edit]:
    """An edit for each character where their lengths add up, so that a mention can end inside the run."""
    for layers in range(1, _MAX_MOJIBAKE_LAYERS + 1):
        lengths = [_garbled_length(character, layers) for character in decoded]
        if sum(lengths) == end - start:
            for character, length in zip(decoded, lengths, strict=True):
                yield start, (start := start + length), character
            return
    yield start, end, decoded


@lru_cache(maxsize=10_000)
def _garbled_length(character: str, layers: int) -> int:
    for _ in range(layers):
        character = character.encode(errors="replace").decode("sloppy-windows-1252")
    return len(character)
