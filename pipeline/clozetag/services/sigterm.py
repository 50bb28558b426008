"""Stopping cleanly when a scheduler sends SIGTERM."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def sigterm_raises(error: Exception) -> Iterator[None]:
    """SIGTERM unwinds the block, as Ctrl-C does, and then raises `error`. The innermost block wins."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received = threading.Event()

    def interrupt(*_: object) -> None:
        if not received.is_set():  # A second signal must not interrupt the clean-up.
            received.set()
            raise KeyboardInterrupt  # The one exception that Ray lets out of a wait unchanged.

    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except BaseException:  # Libraries wrap what is raised inside them in errors of their own.
        if received.is_set():
            raise error from None
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
