"""From a command's outcome to the process's exit status."""

import sys
from collections.abc import Callable
from typing import NoReturn

from rich.text import Text

from clozetag.errors import ClozetagError
from clozetag.reporting.terminal import err, plain


def run_command(function: Callable[[], object]) -> NoReturn:
    """Run `function` and exit: with its result if that is an int, else 0, or with its error's status."""
    try:
        result = function()
    except ClozetagError as error:
        err.print(Text.assemble(("Error: ", "bold red"), plain(error)))
        sys.exit(error.exit_status)
    sys.exit(result if isinstance(result, int) else 0)
