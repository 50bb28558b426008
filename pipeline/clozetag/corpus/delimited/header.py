"""Finding the header of a CSV or TSV file, and with it the separator."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.decoding import BAD_BYTE, LongLine, undecodable
from clozetag.corpus.fields import MissingFieldError, fold_case, required_fields, used_fields
from clozetag.corpus.settings import ReadSettings

SEARCHED_LINES = 50
NO_SEPARATOR = "\udcfe"
"""For a table of one column, whose commas are text. No decoded line holds it."""
_SEPARATORS = ",;\t|"
_MAX_HEADER_CHARS = 100_000


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    """From 1."""
    separator: str
    names: list[str]
    quoted: bool
    spaced: bool
    """The file was typed with a space after each separator."""
    padded: bool
    """Spaces before each separator line its columns up."""


def find_header(lines: Sequence[str], source: str, settings: ReadSettings) -> Header:
    """The line that names the most fields in use, under any separator. A title may stand above it."""
    required = required_fields(settings)
    wanted = {fold_case(name) for name in used_fields(settings)}
    candidates = [
        _split(number, line, separator)
        for number, line in enumerate(lines, 1)
        if len(line) <= _MAX_HEADER_CHARS and type(line) is not LongLine
        for separator in [mark for mark in _SEPARATORS if mark in line] or [NO_SEPARATOR]
    ]

    def named(header: Header) -> int:
        return len(wanted.intersection(map(fold_case, header.names)))

    def plausible(header: Header) -> bool:
        # A row of data may hold the one word "text". Rows as full as it then stand above it.
        above = (c for c in candidates if c.line < header.line and c.separator == header.separator)
        return named(header) > 1 or all(_filled(c) < max(_filled(header), 2) for c in above)

    found = [header for header in candidates if named(header) and plausible(header)]
    if found:  # Below a header, a line within quotes is part of a text.
        quotes = list(accumulate((line.count('"') for line in lines), initial=0))
        found = [header for header in found if (quotes[header.line - 1] - quotes[found[0].line - 1]) % 2 == 0]
    best = max(found, key=lambda header: (named(header), -header.line, _filled(header)), default=None)
    best = best or _likeliest(candidates)
    names = best.names if best else []
    for field, setting in required.items():
        if fold_case(field) not in map(fold_case, names):
            if any(BAD_BYTE in name for name in names):
                raise RejectError(undecodable(settings))
            raise MissingFieldError.of(source, setting, field, filter(None, names))
    assert best is not None
    for field in used_fields(settings):
        if names.count(field) > 1:
            raise RejectError(Cause.REPEATED_COLUMN.reason(line=best.line, name=field))
    return best


def _split(number: int, line: str, separator: str) -> Header:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:  # A cell under no name is then noticed, as the spill of a text.
        names.pop()
    if names:
        names[0] = names[0].removeprefix("#").strip() or names[0]
    return Header(number, separator, names, '"' in line, separator + " " in line, " " + separator in line)


def _filled(header: Header) -> int:
    return sum(map(bool, header.names))


def _likeliest(candidates: Sequence[Header]) -> Header | None:
    """For the message alone: the first line of several cells near the top, else the first line."""
    filled = [header for header in candidates if _filled(header)]
    top = [header for header in filled if header.line < filled[0].line + 5]
    tidy = [h for h in top if _filled(h) > 1 and not h.spaced and all(len(name) < 40 for name in h.names)]
    return min(tidy or top, key=lambda header: (header.line, -_filled(header)), default=None)
