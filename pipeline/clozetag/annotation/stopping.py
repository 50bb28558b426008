"""Stopping cleanly when a scheduler sends SIGTERM."""

import contextlib
import signal
import threading
from collections.abc import Iterator

from clozetag.errors import ClozetagError


class _Terminated(BaseException):
    """Not an Exception, which a reader would take for a damaged file."""


@contextlib.contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """SIGTERM unwinds the block, as Ctrl-C does. That is safe at any point, because a kill is."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received = threading.Event()

    def stop(*_: object) -> None:
        if not received.is_set():  # A second signal must not interrupt the saving of the journal.
            received.set()
            raise _Terminated

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except BaseException:  # Libraries wrap what is raised inside them in errors of their own.
        if not received.is_set():
            raise
        raise ClozetagError(
            "Stopped by SIGTERM. What was tagged is saved: the same command goes on from there."
        ) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
