"""From a command's outcome to the process's exit status."""

import contextlib
import io
import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import NoReturn
from unittest import mock

from rich.text import Text

from clozetag.errors import ClozetagError
from clozetag.reporting.terminal import DEBUG, err, plain, warn
from clozetag.storage import redact


def run_command(function: Callable[[], object]) -> NoReturn:
    """Run `function` and exit: with its result if that is an int, else 0, or with its error's status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A scheduler's locale may be ASCII.
        sys.stdout.reconfigure(errors="backslashreplace")
    # By default torch's idle threads spin for milliseconds. On a busy machine that makes training many
    # times slower, as they take the core from the thread that they wait for.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    try:
        with contextlib.nullcontext() if os.environ.get(DEBUG) else _libraries_silenced(), _sigterm_unwinds():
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

    Levels and filters would not do: Ray, MLflow and transformers set their own when they are imported.
    """

    def show_ours(_: logging.Logger, record: logging.LogRecord) -> None:
        if record.name.startswith("clozetag") and record.levelno >= logging.WARNING:
            warn(redact(record.getMessage()))

    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    with (
        mock.patch.object(logging.Logger, "callHandlers", show_ours),
        mock.patch.object(warnings, "showwarning", lambda *_, **__: None),
    ):
        yield


@contextlib.contextmanager
def _sigterm_unwinds() -> Iterator[None]:
    """So that a scheduler's stop frees the lease, ends Ray and closes the MLflow run."""
    received = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt  # The one exception that Ray lets out of a wait unchanged.

    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        if received:
            _fail("Stopped by SIGTERM.", 128 + signal.SIGTERM)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
