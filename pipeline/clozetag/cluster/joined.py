"""Joining a cluster that someone else started."""

import contextlib
from collections.abc import Iterator

from clozetag.cluster.driver import connected


@contextlib.contextmanager
def joined_ray() -> Iterator[None]:
    with connected():
        yield
