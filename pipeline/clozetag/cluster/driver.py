"""Connecting this process to Ray, quietly."""

import contextlib
import logging
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

from clozetag.reporting.terminal import DEBUG


@contextlib.contextmanager
def connected(**options: Any) -> Iterator[None]:
    """`ray.init(**options)` for the length of the block. Workers' output is not echoed here."""
    os.environ.setdefault("RAY_DATA_DISABLE_PROGRESS_BARS", "1")
    import ray

    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        with contextlib.nullcontext() if os.environ.get(DEBUG) else _native_log_off():
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        # Ray has put its own handler in place of the one that lets a run stop cleanly.
        if callable(on_sigterm) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)
        yield
    finally:
        ray.shutdown()


@contextlib.contextmanager
def _native_log_off() -> Iterator[None]:
    """Ray's C++ logs straight to standard error. It reads its level on starting, and announces it there."""
    with (
        mock.patch.dict(os.environ, {"RAY_BACKEND_LOG_LEVEL": "fatal", **os.environ}),
        open(os.devnull, "w") as null,
    ):
        stderr = os.dup(2)
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
