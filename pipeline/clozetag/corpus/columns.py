"""The columns of a CSV or TSV file: what fits them, and what looks like one of their rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clozetag.corpus.causes import Cause
from clozetag.corpus.fields import Record, fold
from clozetag.corpus.header import Header
from clozetag.corpus.lines import BOM, reject, well_formed
from clozetag.corpus.records import Reject
from clozetag.corpus.settings import ReadSettings
from clozetag.corpus.tab_quotes import TabQuotes

_DIGIT = re.compile(r"\d")


class Columns:
    def __init__(self, header: Header, settings: ReadSettings) -> None:
        self._header, self._names, self._width = header, header.names, len(header.names)
        self._quoting: Any = csv.QUOTE_NONE if settings.quotes == "literal" else csv.QUOTE_MINIMAL
        self.quotes_may_be_text = header.separator == "\t" and settings.quotes == "auto"
        """Spreadsheets quote the cells of a TSV file, but most programs write them as they are."""
        folded, texts = list(map(fold, header.names)), set(map(fold, settings.text_field))
        self._last_text = max(index for index, name in enumerate(folded) if name in texts)
        id_name = fold(settings.id_field or "id")
        self._id = folded.index(id_name) if id_name in folded else None
        # The column whose look tells a row from a line of prose.
        others = (index for index, name in enumerate(folded) if name not in texts)
        self._key = next(others, None) if self._id is None else self._id
        self._tab_quotes = None
        if self.quotes_may_be_text and not header.quoted:
            self._tab_quotes = TabQuotes([index for index, name in enumerate(folded) if name in texts])
        self._last_whole: list[str] | None = None

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        header = self._header
        return csv.reader(
            lines,
            delimiter=header.separator,
            skipinitialspace=header.spaced,
            quoting=self._quoting,
            strict=strict,
        )

    def start_over(self) -> None:
        """Keeps what the rows so far have shown of the file's quotes."""
        self._last_whole = None

    def fits(self, cells: list[str]) -> bool:
        if len(cells) >= self._width:
            return len(cells) == self._width or not "".join(cells[self._width :]).strip()
        # Some programs drop empty cells at the end. The rest of a text that broke its line is short too.
        return len(cells) > self._last_text and self._akin(cells, self._last_whole or cells)

    def record(self, position: int, cells: list[str], raw: str) -> Record | Reject | None:
        """None for an empty row, and for the header again, as in files joined with `cat`."""
        if self._tab_quotes and cells:
            cells = self._tab_quotes.cells(cells, self._plain(raw))
        if self._header.padded:
            cells = [cell.strip(" ") for cell in cells]
        if not (cells and cells[0].strip("\x1a").strip()) and not "".join(cells).strip("\x1a").strip():
            return None
        if cells[0].lstrip(BOM) == self._names[0] and list(map(str.strip, cells[1:])) == self._names[1:]:
            return None
        if len(cells) == self._width:
            self._last_whole = cells
        elif not self.fits(cells):
            reason = Cause.CELL_COUNT.reason(cells=len(cells), width=self._width)
            return reject(position, reason, raw, self.doc_id(raw) if len(cells) > 1 else None)
        return Record(position, dict(zip(self._names, cells, strict=False)), raw)

    def line_by_line(self, lines: Sequence[str], start: int) -> Iterator[Record | Reject]:
        """Takes each line as a row, so that a quote can spoil no line but its own."""
        for position, line in enumerate(lines, start):
            cells = self._alone(line)
            if cells is None:
                yield reject(position, Cause.BAD_QUOTE.reason(), line, self.doc_id(line))
            elif record := self.record(position, cells, line):
                yield record

    def doc_id(self, line: str) -> str | None:
        """The id of a broken row, where no text comes before it to shift the cells."""
        cells = self._plain(line)
        if self._id is None or self._id > self._last_text or self._id >= len(cells) - 1:
            return None
        return well_formed(cells[self._id].strip('" ')) or None

    def opens_quote(self, line: str) -> bool:
        return self._quoting != csv.QUOTE_NONE and any(c.lstrip().startswith('"') for c in self._plain(line))

    def starts_row(self, line: str, known: str) -> bool:
        """Whether a line looks like the start of a row, given the first line of one."""
        cells = self._plain(line)
        return len(cells) > self._last_text and self._akin(cells, self._plain(known))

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
            if len(first) < self._width or len(cells) != self._width or not self._akin(cells, first):
                return False
            key = cells[self._key]
            numbered = _DIGIT.search(key) and abs(len(key) - len(first[self._key])) <= 1
            prose = not self._header.spaced and any(cell.startswith(" ") for cell in cells)
            if not self.quotes_may_be_text and (prose or not (numbered or len(lines) + self._width > 4)):
                return False
        return True

    def _alone(self, line: str) -> list[str] | None:
        try:
            return next(self.reader([line]), [])
        except csv.Error:
            pass
        # Spaces after a closing quote are no part of the cell.
        mark = re.escape(self._header.separator)
        cell = rf' *(?:"(?:[^"]|"")*+"|[^"{mark}]*+) *+'
        if re.fullmatch(rf"{cell}(?:{mark}{cell})*+", line.rstrip("\r\n")):
            quoted = re.sub(r'("(?:[^"]|"")*+") *', r"\1", line)
            return next(self.reader([quoted], strict=False))
        cells = self._plain(line)
        if self.quotes_may_be_text and not (self._id is not None and '"' in "".join(cells[self._id :][:1])):
            return cells
        return None

    def _plain(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._header.separator)

    def _akin(self, cells: list[str], known: list[str]) -> bool:
        """Whether the key cells are alike: both with or without digits, and with or without spaces."""
        if self._key is None:
            return True
        # A text before the key may hold separators, so the key is then counted from the end.
        index = self._key if self._key < self._last_text else self._key - self._width
        try:
            pair = cells[index].strip(), known[index].strip()
        except IndexError:
            return False
        return len({(bool(_DIGIT.search(key)), " " in key) for key in pair}) == 1
