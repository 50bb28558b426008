"""How the cells of each column usually look, which tells a row from a line of prose."""

import functools
import re
from collections.abc import Sequence

from clozetag.corpus.columns import Columns

_DIGIT = re.compile(r"\d")
_THOUSANDS = re.compile(r"\d,\d{3}")
_SENTENCE_END = re.compile(r'[.!?。]["”)]?$')


def shape(cell: str) -> tuple[bool, bool, bool]:
    """Whether it has a digit, has a space, and ends as a sentence does."""
    cell = cell.strip()
    return bool(_DIGIT.search(cell)), " " in cell, bool(_SENTENCE_END.search(cell[-2:]))


def is_numbered(cell: str) -> bool:
    """As most ids and dates are."""
    return shape(cell) == (True, False, False)


class Shapes:
    def __init__(self, columns: Columns, sample: Sequence[list[str]]) -> None:
        self._columns, self._sample = columns, sample

    def is_known(self, column: int) -> bool:
        return bool(self._by_column[column])

    def is_usual(self, cell: str, column: int) -> bool:
        return bool(cell.strip()) and shape(cell) in self._by_column[column]

    def is_unusual(self, cell: str, column: int) -> bool:
        return self.is_known(column) and not self.is_usual(cell, column)

    def is_prose(self, cells: Sequence[str]) -> bool:
        return self._is_punctuated(cells) and self._punctuation_tells

    @functools.cached_property
    def _punctuation_tells(self) -> bool:
        """Only beside a column of ids or the like, and not if the rows have a space after the separator."""
        width = self._columns.width
        key = width - 1 if 0 in self._columns.texts else 0
        lines = [cells for cells in self._sample if len(cells) == width and self._is_punctuated(cells)]
        if not self.is_known(key) or 4 * sum(self.is_usual(cells[key], key) for cells in lines) > len(lines):
            return False
        if key == self._columns.id_column or all(is_numbered(cells[key]) for cells in self._whole):
            return True
        return len(self._whole) >= len(lines) and not any(" " in cells[key].strip() for cells in self._whole)

    def _is_punctuated(self, cells: Sequence[str]) -> bool:
        """Whether a line's first separator stands before a space, or within a number."""
        if len(cells) < 2 or self._columns.separator not in ",;":
            return False
        return cells[1].startswith(" ") or (
            " " in cells[0] and bool(_THOUSANDS.match(cells[0][-1] + self._columns.separator + cells[1][:3]))
        )

    @functools.cached_property
    def _whole(self) -> list[list[str]]:
        """The rows of the sample that leave no doubt."""
        width, texts = self._columns.width, self._columns.texts
        rows = (cells for cells in self._sample if len(cells) == width and not self._is_punctuated(cells))
        return [cells for cells in rows if any(cells[index].strip() for index in texts)]

    @functools.cached_property
    def _by_column(self) -> list[set[tuple[bool, bool, bool]]]:
        columns = range(self._columns.width)
        return [{shape(cells[index]) for cells in self._whole if cells[index].strip()} for index in columns]
