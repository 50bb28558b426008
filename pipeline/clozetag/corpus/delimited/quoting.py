"""Quotes that the csv module would misread: literal ones in a TSV file, and Spark's backslash escapes."""

import re
from collections.abc import Collection

_QUOTED = re.compile(r' *"(?:[^"]|"")*+" *')
# For each of these, some program quotes a cell although tabs separate them. Excel does for a comma.
_QUOTED_FOR = frozenset(",;|#'\\")
_ESCAPE = re.compile(r'\\(["\\])')


class TabQuotes:
    """Learns, row by row, whether quotes are text. Spreadsheets quote cells, and most programs do not."""

    def __init__(self, text_columns: Collection[int]) -> None:
        self._text_columns = text_columns
        self.never_quotes = self._does_quote = False
        self._bare: set[str] | None = None
        """The risky characters that texts without quotes have held. None until there has been such a text."""

    def cells(self, unquoted: list[str], plain: list[str]) -> list[str]:
        """Chooses between a row as the csv module reads it, and as split at its tabs."""
        if len(plain) != len(unquoted) or any("\n" in cell or "\r" in cell for cell in unquoted):
            self._does_quote = True
            return unquoted
        for column, cell in enumerate(plain):
            if '"' in cell:
                self._learn(cell)
            elif cell and column in self._text_columns:
                self._bare = (self._bare or set()) | {mark for mark in _QUOTED_FOR if mark in cell}
        if self.never_quotes:
            return plain
        pairs = enumerate(zip(unquoted, plain, strict=True))
        return [whole if self._needs_no_quotes(column, inner) else inner for column, (inner, whole) in pairs]

    def _learn(self, cell: str) -> None:
        if _QUOTED.fullmatch(cell):
            self._does_quote |= cell.count('"') > 2
        else:  # A program that quotes would have doubled them, unless this opens a cell of several lines.
            self.never_quotes |= not cell.lstrip().startswith('"') or cell.count('"') % 2 == 0

    def _needs_no_quotes(self, column: int, text: str) -> bool:
        """Whether the file has left such a text bare, so that quotes around this one are its author's."""
        if self._does_quote or self._bare is None or column not in self._text_columns:
            return False
        return (
            bool(text) and text == text.strip() and all(mark not in text for mark in _QUOTED_FOR - self._bare)
        )


def doubled_quotes(line: str, separator: str, *, within: bool = False) -> str:
    r"""A line of Spark's, with \" and \\ in its quoted cells, as standard CSV. It may start `within` one.

    The csv module's `escapechar` would also drop the backslashes of other cells, as in C:\news.
    """
    if "\\" not in line:
        return line
    quoted = rf'(?<![^{re.escape(separator)}]) *+"(?:[^"\\]++|""|\\.)*+"?'
    line = re.sub(quoted, lambda cell: _ESCAPE.sub(_unescaped, cell[0]), '"' * within + line, flags=re.DOTALL)
    return line[within:]


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"
