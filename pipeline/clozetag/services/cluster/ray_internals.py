"""Every use of Ray's private parts. They keep a run on loopback, for which Ray has no public options."""

import contextlib
import functools
from collections.abc import Iterator

from clozetag.errors import ClozetagError

# Before pinning a new release here and in pyproject.toml, run tests/services/cluster/test_privacy.py on it.
KNOWN_RAY = "2.61"


@contextlib.contextmanager
def minimal_node(process_group: int) -> Iterator[None]:
    """A node that starts in this block has only the processes that one machine needs, all in that group."""
    _require_known_ray()
    from ray._private import node, ray_constants, services, utils
    from ray._private.accelerators import tpu

    patches = [
        (services, "ConsolePopen", functools.partial(services.ConsolePopen, process_group=process_group)),
        (ray_constants, "ENABLE_RAY_CLUSTER", False),
        # It starts even without a dashboard or usage statistics, and asks three cloud metadata addresses.
        (node.Node, "start_api_server", lambda *_, **__: None),
        (node.Node, "start_monitor", lambda *_, **__: None),
        (node.Node, "start_log_monitor", lambda *_, **__: None),
        # The node's agent cannot be left out, but runs none of its modules if the dashboard seems absent.
        (utils, "get_dashboard_dependency_error", ImportError),
        # Any /dev/accel* device, such as a laptop's NPU, makes Ray ask Google's metadata host about TPUs.
        (tpu.TPUAcceleratorManager, "get_current_node_num_accelerators", lambda *_: 0),
    ]
    with contextlib.ExitStack() as stack:
        for owner, name, replacement in patches:
            stack.callback(setattr, owner, name, vars(owner)[name])
            setattr(owner, name, replacement)
        yield


def started_here() -> bool:
    """Whether this process started the Ray that it is connected to."""
    _require_known_ray()
    from ray._private.worker import global_worker

    return global_worker.node.is_head()


def _require_known_ray() -> None:
    import ray

    if not ray.__version__.startswith(f"{KNOWN_RAY}."):
        raise ClozetagError(
            f"Ray {ray.__version__} is installed, and clozetag can keep only Ray {KNOWN_RAY} from calling "
            f"outside hosts. Run: pip install 'ray[default,data,train]=={KNOWN_RAY}.*'"
        )
