"""From a command's outcome to the process's exit status."""

import contextlib
import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import NoReturn

from rich.text import Text

from clozetag.errors import ClozetagError
from clozetag.services.process import sigterm_raises
from clozetag.services.storage import redact
from clozetag.services.terminal import DEBUG, err, plain


class _Terminated(ClozetagError):
    exit_status = 128 + signal.SIGTERM


def run_command(function: Callable[[], object]) -> NoReturn:
    """Run `function` and exit: with its result if that is an int, else 0, or with its error's status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A scheduler's locale may be ASCII.
        sys.stdout.reconfigure(errors="backslashreplace")
    # By default torch's idle threads spin for milliseconds. On a busy machine that makes training many
    # times slower, as they take the core from the thread that they wait for.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    try:
        with (
            contextlib.nullcontext() if os.environ.get(DEBUG) else _libraries_silenced(),
            sigterm_raises(_Terminated("Stopped by SIGTERM.")),
        ):
            result = function()
            sys.stdout.flush()
    except KeyboardInterrupt:
        _fail("Interrupted.", 128 + signal.SIGINT)
    except BrokenPipeError:  # As after `| head`. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except Exception as error:
        expected = isinstance(error, ClozetagError | OSError)
        if os.environ.get(DEBUG) or not expected:
            err.print(plain(redact(traceback.format_exc())))
        bug = f"This is a fault in clozetag. {DEBUG}=1 shows the libraries' logs."
        _fail(str(error) if expected else bug, getattr(error, "exit_status", 1))
    sys.exit(result if isinstance(result, int) else 0)


def _fail(message: str, status: int) -> NoReturn:
    err.print(Text.assemble(("Error: ", "bold red"), plain(redact(message))))
    sys.exit(status)


@contextlib.contextmanager
def _libraries_silenced() -> Iterator[None]:
    """Whatever ends a command arrives as an exception, so their logs only repeat it or distract.

    Levels would not do: Ray, MLflow and transformers set their own when they are imported. clozetag's own
    warnings go through `terminal.warn`, and not through `logging`.
    """
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logging.captureWarnings(True)
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        logging.captureWarnings(False)
