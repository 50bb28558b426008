"""The columns of a CSV or TSV file: which lines fit them, and how their cells usually look."""

import csv
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from clozetag.corpus.causes import Cause
from clozetag.corpus.delimited.header import Header
from clozetag.corpus.delimited.quoting import TabQuotes, doubled_quotes
from clozetag.corpus.fields import fold_case, used_fields
from clozetag.corpus.records import Record, Reject, reject, replace_surrogates
from clozetag.corpus.settings import ReadSettings
from clozetag.services.files import BOM

_DIGIT = re.compile(r"\d")
_DIGIT = re.compile(r"\d")
THOUSANDS = re.compile(r"\d{3}(?!\d)")
"""What follows the comma of 1,200."""
_SENTENCE_END = re.compile(r'[.!?。]["”)]?$')


class ParsedRow(NamedTuple):
    """The cells of a line, or of the lines that quotes join."""

    position: int
    last_line: int
    cells: list[str]
    raw: str
    bad_quote: bool = False


class Columns:
    def __init__(self, header: Header, settings: ReadSettings) -> None:
        self._header, self._names, self.width = header, header.names, len(header.names)
        self.separator, self.settings = header.separator, settings
        self._quoting: Any = csv.QUOTE_NONE if settings.quotes == "literal" else csv.QUOTE_MINIMAL
        self.quotes_may_be_text = header.separator == "\t" and settings.quotes == "auto"
        """Spreadsheets quote the cells of a TSV file, but most programs write them as they are."""
        folded, texts = list(map(fold_case, header.names)), set(map(fold_case, settings.text_field))
        self.texts = [index for index, name in enumerate(folded) if name in texts]
        self._last_text = self.texts[-1]
        self.uses_last = folded[-1] in map(fold_case, used_fields(settings))
        self.backslashes = False
        """The file escapes a quote as \\", as Spark does."""
        id_name = fold_case(settings.id_field or "id")
        self.id_column = folded.index(id_name) if id_name in folded else None
        # The column whose shape tells a row from a line of prose.
        others = (index for index, name in enumerate(folded) if name not in texts)
        self._key = next(others, None) if self.id_column is None else self.id_column
        self._tab_quotes = None
        if self.quotes_may_be_text and not header.quoted:
            self._tab_quotes = TabQuotes(self.texts)
        self._last_full_row: list[str] | None = None

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        header = self._header
        return csv.reader(
            lines,
            delimiter=header.separator,
            skipinitialspace=header.spaced,
            quoting=self._quoting,
            strict=strict,
        )

    def may_use_backslashes(self, lines: Sequence[str]) -> bool:
        if self.backslashes or self._quoting == csv.QUOTE_NONE:
            return False
        return not (self._tab_quotes and self._tab_quotes.never_quotes) and any(
            '\\"' in line for line in lines
        )

    def use_backslashes(self) -> None:
        self.backslashes, self.quotes_may_be_text, self._tab_quotes = True, False, None

    def fits(self, cells: list[str]) -> bool:
        if len(cells) >= self.width:
            return len(cells) == self.width or not "".join(cells[self.width :]).strip()
        # Some programs drop empty cells at the end. The rest of a text that broke its line is short too.
        return len(cells) > self._last_text and self._keys_match(cells, self._last_full_row or cells)

    def split(self, position: int, cells: list[str], lines: Sequence[str]) -> ParsedRow | None:
        """None for an empty row, and for the header again, as in files joined with `cat`."""
        raw = "".join(lines)
        if self._tab_quotes and cells:
            cells = self._tab_quotes.cells(cells, self._plain(raw))
        if self._header.padded:
            cells = [cell.strip(" ") for cell in cells]
        if not (cells and cells[0].strip("\x1a").strip()) and not "".join(cells).strip("\x1a").strip():
            return None
        if cells[0].lstrip(BOM) == self._names[0] and list(map(str.strip, cells[1:])) == self._names[1:]:
            return None
        return ParsedRow(position, position + len(lines) - 1, cells, raw)

    def record(self, row: ParsedRow) -> Record | Reject:
        position, _, cells, raw, bad_quote = row
        if bad_quote:
            return reject(position, Cause.BAD_QUOTE.reason(), raw, self.doc_id(raw), joined=True)
        if len(cells) == self.width:
            self._last_full_row = cells
        elif not self.fits(cells):
            reason = Cause.CELL_COUNT.reason(cells=len(cells), width=self.width)
            doc_id = self.doc_id(raw) if len(cells) > 1 else None
            return reject(position, reason, raw, doc_id, joined=len(cells) > self.width)
        return Record(position, dict(zip(self._names, cells, strict=False)), raw)

    def line_by_line(self, lines: Sequence[str], start: int) -> Iterator[ParsedRow]:
        """Takes each line as a row, so that a quote can spoil no line but its own."""
        for position, line in enumerate(lines, start):
            cells = self._parse_line(doubled_quotes(line, self.separator) if self.backslashes else line)
            if cells is None:
                yield ParsedRow(position, position, self._plain(line), line, bad_quote=True)
            elif row := self.split(position, cells, [line]):
                yield row

    def ends_quoted(self, row: ParsedRow) -> bool:
        """Whether quotes enclose its last cell, which then cannot go on in the next line."""
        return row.raw.rstrip().endswith('"') and row.cells[-1] != self._plain(row.raw)[-1]

    def doc_id(self, line: str) -> str | None:
        """The id of a broken row, where no text comes before it to shift the cells."""
        cells = self._plain(line)
        if self.id_column is None or self.id_column > self._last_text or self.id_column >= len(cells) - 1:
            return None
        return replace_surrogates(cells[self.id_column].strip('" ')) or None

    def opens_quote(self, line: str) -> bool:
        return self._quoting != csv.QUOTE_NONE and any(c.lstrip().startswith('"') for c in self._plain(line))

    def starts_row(self, line: str, known: str) -> bool:
        """Whether a line looks like the start of a row, given the first line of one."""
        cells = self._plain(line)
        return len(cells) > self._last_text and self._keys_match(cells, self._plain(known))

    def rows_follow(self, lines: Sequence[str]) -> bool:
        """Whether the lines after an open quote are mostly rows, and not the lines of one text."""
        later = [line for line in lines[1:1000] if line.strip()]
        return 2 * sum(self.starts_row(line, lines[0]) for line in later) >= len(later)

    def are_rows(self, lines: Sequence[str]) -> bool:
        """Whether every line of a well-formed row looks like a whole row. This must be rare in real text."""
        if self._key is None:
            return False
        first = self._plain(lines[0])
        for line in filter(str.strip, lines[1:]):
            cells = self._plain(line)
            if len(first) < self.width or len(cells) != self.width or not self._keys_match(cells, first):
                return False
            key = cells[self._key]
            numbered = _DIGIT.search(key) and abs(len(key) - len(first[self._key])) <= 1
            prose = not self._header.spaced and any(cell.startswith(" ") for cell in cells)
            if not self.quotes_may_be_text and (prose or not (numbered or len(lines) + self.width > 4)):
                return False
        return True

    def _parse_line(self, line: str) -> list[str] | None:
        try:
            return next(self.reader([line]), [])
        except csv.Error:
            pass
        # Spaces after a closing quote are no part of the cell.
        mark = re.escape(self.separator)
        cell = rf' *(?:"(?:[^"]|"")*+"|[^"{mark}]*+) *+'
        if re.fullmatch(rf"{cell}(?:{mark}{cell})*+", line.rstrip("\r\n")):
            quoted = re.sub(r'("(?:[^"]|"")*+") *', r"\1", line)
            return next(self.reader([quoted], strict=False))
        cells = self._plain(line)
        if self.quotes_may_be_text and not (
            self.id_column is not None and '"' in "".join(cells[self.id_column :][:1])
        ):
            return cells
        return None

    def _plain(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.separator)

    def _keys_match(self, cells: list[str], known: list[str]) -> bool:
        """Whether the key cells are alike: both with or without digits, and with or without spaces."""
        if self._key is None:
            return True
        # A text before the key may hold separators, so the key is then counted from the end.
        index = self._key if self._key < self._last_text else self._key - self.width
        try:
            return shape(cells[index])[:2] == shape(known[index])[:2]
        except IndexError:
            return False


def shape(cell: str) -> tuple[bool, bool, bool]:
    """Whether it has a digit, has a space, and ends as a sentence does."""
    cell = cell.strip()
    return bool(_DIGIT.search(cell)), " " in cell, bool(_SENTENCE_END.search(cell[-2:]))


def is_numbered(cell: str) -> bool:
    """As most ids and dates are."""
    return shape(cell) == (True, False, False)


class ColumnShapes:
    """How the cells of each column usually look, which tells a row from a line of prose."""

    def __init__(self, columns: Columns, sample: Sequence[list[str]]) -> None:
        self._columns, self._sample = columns, sample

    def is_known(self, column: int) -> bool:
        return bool(self._by_column[column])

    def is_usual(self, cell: str, column: int) -> bool:
        return bool(cell.strip()) and shape(cell) in self._by_column[column]

    def is_unusual(self, cell: str, column: int) -> bool:
        return self.is_known(column) and not self.is_usual(cell, column)

    def is_prose(self, cells: Sequence[str]) -> bool:
        return self._is_punctuated(cells) and self._punctuation_marks_prose

    @functools.cached_property
    def _punctuation_marks_prose(self) -> bool:
        """Only beside a column of ids or the like, and not if the rows have a space after the separator."""
        width = self._columns.width
        key = width - 1 if 0 in self._columns.texts else 0
        lines = [cells for cells in self._sample if len(cells) == width and self._is_punctuated(cells)]
        if not self.is_known(key) or 4 * sum(self.is_usual(cells[key], key) for cells in lines) > len(lines):
            return False
        if key == self._columns.id_column or all(is_numbered(cells[key]) for cells in self._clean_rows):
            return True
        return len(self._clean_rows) >= len(lines) and not any(
            " " in cells[key].strip() for cells in self._clean_rows
        )

    def _is_punctuated(self, cells: Sequence[str]) -> bool:
        """Whether a line's first separator stands before a space, or within a number."""
        if len(cells) < 2 or (separator := self._columns.separator) not in ",;":
            return False
        return cells[1].startswith(" ") or (
            " " in cells[0]
            and cells[0][-1].isdecimal()
            and separator == ","
            and bool(THOUSANDS.match(cells[1]))
        )

    @functools.cached_property
    def _clean_rows(self) -> list[list[str]]:
        """The rows of the sample that are certainly rows."""
        width, texts = self._columns.width, self._columns.texts
        rows = (cells for cells in self._sample if len(cells) == width and not self._is_punctuated(cells))
        return [cells for cells in rows if any(cells[index].strip() for index in texts)]

    @functools.cached_property
    def _by_column(self) -> list[set[tuple[bool, bool, bool]]]:
        columns = range(self._columns.width)
        return [
            {shape(cells[index]) for cells in self._clean_rows if cells[index].strip()} for index in columns
        ]
