"""Whether the quotes in a TSV file are text. Spreadsheets quote cells, and most programs do not."""

import re
from collections.abc import Collection

_QUOTED = re.compile(r' *"(?:[^"]|"")*+" *')
# For each of these, some program quotes a cell although tabs separate them. Excel does for a comma.
_RISKY = frozenset(",;|#'\\")


class TabQuotes:
    """Learns from every row that it is shown."""

    def __init__(self, text_columns: Collection[int]) -> None:
        self._text_columns = text_columns
        self.never_quotes = self._surely_quotes = False
        self._bare: set[str] | None = None
        """The risky characters that texts without quotes have held. None until there has been such a text."""

    def cells(self, unquoted: list[str], plain: list[str]) -> list[str]:
        """Chooses between a row as the csv module reads it, and as split at its tabs."""
        if len(plain) != len(unquoted) or any("\n" in cell or "\r" in cell for cell in unquoted):
            self._surely_quotes = True
            return unquoted
        for column, cell in enumerate(plain):
            if '"' in cell:
                self._learn(cell)
            elif cell and column in self._text_columns:
                self._bare = (self._bare or set()) | {mark for mark in _RISKY if mark in cell}
        if self.never_quotes:
            return plain
        pairs = enumerate(zip(unquoted, plain, strict=True))
        return [whole if self._needs_no_quotes(column, inner) else inner for column, (inner, whole) in pairs]

    def _learn(self, cell: str) -> None:
        if _QUOTED.fullmatch(cell):
            self._surely_quotes |= cell.count('"') > 2
        else:  # A program that quotes would have doubled them, unless this opens a cell of several lines.
            self.never_quotes |= not cell.lstrip().startswith('"') or cell.count('"') % 2 == 0

    def _needs_no_quotes(self, column: int, text: str) -> bool:
        """Whether the file has left such a text bare, so that quotes around this one are its author's."""
        if self._surely_quotes or self._bare is None or column not in self._text_columns:
            return False
        return bool(text) and text == text.strip() and all(mark not in text for mark in _RISKY - self._bare)
