"""Connecting this process to Ray, quietly."""

import contextlib
import logging
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any

from clozetag.services.environment import environment
from clozetag.services.terminal import DEBUG


@contextlib.contextmanager
def connected(**options: Any) -> Iterator[None]:
    """`ray.init(**options)` for the length of the block. Workers' output is not echoed here."""
    os.environ.setdefault("RAY_DATA_DISABLE_PROGRESS_BARS", "1")
    import ray

    on_sigterm, on_sigint = signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)
    try:
        with contextlib.nullcontext() if os.environ.get(DEBUG) else _native_log_off():
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        # Ray has put its own handler in place of the one that lets a run stop cleanly.
        _restore(signal.SIGTERM, on_sigterm)
        yield
    except SystemExit:
        # Ray Train takes over Ctrl-C for good, and answers it by exiting, at times with status 0.
        if signal.getsignal(signal.SIGINT) != on_sigint:
            raise KeyboardInterrupt from None
        raise
    finally:
        _restore(signal.SIGINT, on_sigint)
        ray.shutdown()


def _restore(number: int, handler: Any) -> None:
    if callable(handler) and threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)


@contextlib.contextmanager
def _native_log_off() -> Iterator[None]:
    """Ray's C++ logs straight to standard error. It reads its level on starting, and announces it there."""
    with (
        environment({"RAY_BACKEND_LOG_LEVEL": "fatal", **os.environ}),
        open(os.devnull, "w") as null,
    ):
        stderr = os.dup(2)
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
