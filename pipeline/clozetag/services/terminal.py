"""The two consoles. Results go to `out`; progress, warnings and errors to `err`.

Neither reads markup or emoji codes in a string, so what users wrote stays text. Style with
`rich.text.Text` or `style=`.
"""

import contextlib
import re
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.text import Text

DEBUG = "CLOZETAG_DEBUG"
"""The variable that lets the libraries' logs through."""

out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

# Control characters (but tab and line feed), overrides of writing direction, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """`text` with whatever would steer a terminal written out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text).replace("\r\n", "\n"))


def warn(message: str) -> None:
    err.print(Text.assemble(("Warning: ", "yellow"), plain(message)))


@contextlib.contextmanager
def working(message: str) -> Iterator[Callable[[str], None]]:
    """A spinner, and the function that changes its text. A log gets the first text alone."""
    if not err.is_terminal:
        err.print(f"{message}...")
    with err.status(message) as status:
        yield status.update


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
