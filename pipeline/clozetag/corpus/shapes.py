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
        """Whether a line's first separator is punctuation: before a space, or within a number."""
        if len(cells) < 2:
            return False
        return cells[1].startswith(" ") or (
            " " in cells[0] and bool(_THOUSANDS.match(cells[0][-1] + self._columns.separator + cells[1][:3]))
        )

    @functools.cached_property
    def _by_column(self) -> list[set[tuple[bool, bool, bool]]]:
        width, texts = self._columns.width, self._columns.texts
        whole = [cells for cells in self._sample if len(cells) == width and not self.is_prose(cells)]
        whole = [cells for cells in whole if any(cells[index].strip() for index in texts)]
        return [{shape(cells[index]) for cells in whole if cells[index].strip()} for index in range(width)]
