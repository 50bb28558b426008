"""The one way into Ray."""

import contextlib
import os
import sys
from collections.abc import Iterator

from clozetag.services.cluster.embedded import embedded_ray
from clozetag.services.cluster.joined import joined_ray
from clozetag.services.cluster.ray_internals import started_here


@contextlib.contextmanager
def ray_session() -> Iterator[None]:
    """Join the cluster of `RAY_ADDRESS` or of the job, else start Ray here for the length of the block.

    A Ray that the caller has started already is used as it is, and left running. Give a
    `TorchTrainer` the config of `cluster.torch_backend`, or its workers listen on every interface.
    """
    if _connected():
        yield
        return
    with joined_ray() if joins_cluster() else embedded_ray():
        yield


def joins_cluster() -> bool:
    """Whether workers may be on other machines. Ray sets `RAY_ADDRESS` inside a job."""
    if _connected():  # Perhaps by the caller's own `ray.init(address)`.
        return not started_here()
    return os.environ.get("RAY_ADDRESS", "") not in ("", "local")


def _connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()
