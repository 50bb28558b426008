"""Rows that an unquoted line break has split. Their lines are rejected together: where the text ends and
the next cell begins would be a guess, and a piece alone would be tagged as if it were a document.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clozetag.corpus.causes import Cause
from clozetag.corpus.delimited.columns import THOUSANDS, Columns, ColumnShapes, ParsedRow, is_numbered, shape
from clozetag.corpus.records import Record, Reject, reject


@dataclass(slots=True)
class _Group:
    """Lines that seem to be one row."""

    first: ParsedRow
    last: ParsedRow
    width: int
    second: ParsedRow | None = None

    def add(self, row: ParsedRow) -> None:
        self.second, self.last = self.second or row, row
        self.width += len(row.cells) - 1


class LineBreakDetector:
    def __init__(self, columns: Columns, shapes: ColumnShapes, *, trust_width: bool) -> None:
        """With `trust_width`, a line that has a cell for each column is never taken for prose."""
        self._columns, self._shapes, self._trust_width = columns, shapes, trust_width
        self._width, self._text_first = columns.width, 0 in columns.texts

    def records(self, items: Iterable[ParsedRow | Reject]) -> Iterator[Record | Reject]:
        group: _Group | None = None
        try:
            for item in items:
                if group and isinstance(item, ParsedRow) and self._joins(group, item):
                    group.add(item)
                    continue
                yield from self._results(group)
                if isinstance(item, ParsedRow):
                    group = _Group(item, item, len(item.cells))
                else:
                    group = None
                    yield item
        except Exception:  # The row before a read error is still to be read.
            yield from self._results(group)
            raise
        yield from self._results(group)

    def _results(self, group: _Group | None) -> list[Record | Reject]:
        if group is None:
            return []
        first, second = group.first, group.second
        if second is None:
            return [self._columns.record(first)]
        reason = Cause.BROKEN_ROW.reason().over_lines(first.position, group.last.last_line)
        if self._only_an_unused_cell_broke(group):
            return [self._columns.record(first), reject(second.position, reason, second.raw)]
        return [reject(first.position, reason, first.raw, self._columns.doc_id(first.raw))]

    def _joins(self, group: _Group, row: ParsedRow) -> bool:
        width, last = self._width, group.last
        if width == 1:
            return False
        if self._text_first:
            joins = self._lacks_end(last) or (len(row.cells) == 1 and width - 1 in self._columns.texts)
        elif len(row.cells) < width or row.bad_quote or (self._is_prose(row) and self._continues(group, row)):
            joins = self._lacks_start(row, group)
        else:
            return False
        # Two short lines that add up to a row may also be two rows that left out their empty last cells.
        if not joins and group.width < width == group.width + len(row.cells) - 1:
            joins = self._fits_the_last_columns(row)
        if not joins or last.raw.startswith("# ") or row.raw.startswith("# "):
            return False
        return not self._columns.ends_quoted(last)

    def _lacks_start(self, row: ParsedRow, group: _Group) -> bool:
        cell = row.cells[0]
        if not cell.strip():
            return group.width < self._width
        if len(row.cells) == 1 and not is_numbered(cell):
            return True
        if self._shapes.is_known(0):
            return not self._shapes.is_usual(cell, 0)
        known = group.first.cells[0]
        has_ids = self._columns.id_column == 0 or is_numbered(known)
        return has_ids and shape(cell) != shape(known)

    def _continues(self, group: _Group, row: ParsedRow) -> bool:
        """Whether a line that looks like prose is no row whose text opens with a space."""
        key, *rest = row.cells
        if len(row.cells) > self._width:
            return True
        if row.raw.startswith(f'{key}{self._columns.separator}"') or (is_numbered(key) and not key.isdigit()):
            return False
        if group.width < self._width or any(cell.startswith(" ") for cell in group.last.cells[2:]):
            return True
        # After a full row only the last cell can go on, so every separator must be punctuation.
        return all(cell.startswith(" ") or THOUSANDS.match(cell) for cell in rest)

    def _lacks_end(self, row: ParsedRow) -> bool:
        if len(row.cells) == 1:
            return True
        column = min(len(row.cells), self._width) - 1
        return self._is_prose(row) and self._shapes.is_unusual(row.cells[-1], column)

    def _fits_the_last_columns(self, row: ParsedRow) -> bool:
        if len(row.cells) == self._width or (is_numbered(row.cells[0]) and not self._text_first):
            return False
        offset, is_usual = self._width - len(row.cells), self._shapes.is_usual
        cells = list(enumerate(row.cells))[1:]
        return sum(is_usual(cell, offset + index) - is_usual(cell, index) for index, cell in cells) > 0

    def _only_an_unused_cell_broke(self, group: _Group) -> bool:
        """Then the first line holds the whole document."""
        if self._text_first or self._columns.uses_last or len(group.first.cells) != self._width:
            return False
        cells = group.first.cells
        if any(cell.startswith(" ") for cell in cells[1:]):  # A comma of the text has filled the row up.
            return False
        return group.width == self._width or self._is_prose(group.last)

    def _is_prose(self, row: ParsedRow) -> bool:
        return self._shapes.is_prose(row.cells) and not (self._trust_width and len(row.cells) == self._width)
