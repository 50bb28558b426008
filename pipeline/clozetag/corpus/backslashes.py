r"""Spark's CSV, which writes \" and \\ within a quoted cell, and leaves other cells as they are.

The csv module's `escapechar` would also drop the backslashes of those, as in C:\news.
"""

import re

_ESCAPE = re.compile(r'\\(["\\])')


def doubled_quotes(line: str, separator: str, *, within: bool = False) -> str:
    """The line as standard CSV. `within` says that it starts inside a quoted cell."""
    if "\\" not in line:
        return line
    quoted = rf'(?<![^{re.escape(separator)}]) *+"(?:[^"\\]++|""|\\.)*+"?'
    line = re.sub(quoted, lambda cell: _ESCAPE.sub(_unescaped, cell[0]), '"' * within + line, flags=re.DOTALL)
    return line[within:]


def _unescaped(escape: re.Match[str]) -> str:
    return '""' if escape[1] == '"' else "\\"
