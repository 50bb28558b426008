"""Connecting this process to Ray, quietly."""

import contextlib
import logging
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def connected(**options: Any) -> Iterator[None]:
    """`ray.init(**options)` for the length of the block. Workers' output is not echoed here."""
    os.environ.setdefault("RAY_DATA_DISABLE_PROGRESS_BARS", "1")
    import ray

    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        # Ray has put its own handler in place of the one that lets a run stop cleanly.
        if callable(on_sigterm) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)
        yield
    finally:
        ray.shutdown()
