"""A private Ray on this machine: loopback only, no probes, nothing left behind."""

import contextlib
import functools
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from clozetag.cluster.cpus import usable_cpus
from clozetag.cluster.driver import connected
from clozetag.cluster.scratch import scratch_folder

LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
# A socket's path may have 103 bytes, and Ray and the scratch folder add up to 86.
_LONGEST_PARENT = 17


@contextlib.contextmanager
def embedded_ray() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        scratch = sockets = stack.enter_context(scratch_folder())
        if len(os.fsencode(tempfile.gettempdir())) > _LONGEST_PARENT:
            sockets = stack.enter_context(scratch_folder(Path("/tmp")))
        # Where Ray Train, in this process too, leaves lock files.
        if "RAY_TMPDIR" not in os.environ:
            os.environ["RAY_TMPDIR"] = str(scratch)
            stack.callback(os.environ.pop, "RAY_TMPDIR", None)
        group = stack.enter_context(_doomed_process_group())
        with mock.patch.dict(os.environ, _environment(scratch)), _bare_node(group):
            stack.enter_context(
                connected(
                    address="local",
                    num_cpus=usable_cpus(),
                    include_dashboard=False,
                    object_spilling_directory=str(scratch / "spilled"),
                    _temp_dir=str(sockets),
                )
            )
        yield


def _environment(scratch: Path) -> dict[str, str]:
    """What Ray's processes and workers get on top of the user's own environment."""
    return {
        # Despite its name, on any system: use 127.0.0.1, and don't ask the route to a public address.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # Other users of this machine reach loopback too. Given a token, Ray writes none to ~/.ray.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "GLOO_SOCKET_IFNAME": LOOPBACK_INTERFACE,
        "NCCL_SOCKET_IFNAME": LOOPBACK_INTERFACE,
        "TMPDIR": str(scratch),
        # At Ray's niceness of 15, any other busy process on the machine starves the workers.
        "RAY_worker_niceness": "0",
        "RAY_enable_metrics_collection": "0",
        "RAY_task_events_report_interval_ms": "0",
        # Ray Train would wait 40 s for the API server. A scheme it has no client for fails at once, offline.
        "RAY_API_SERVER_ADDRESS": "clozetag://no-api-server",
    }


@contextlib.contextmanager
def _doomed_process_group() -> Iterator[int]:
    """A group that is killed when the block or this process ends. Ray's agents outlive a killed driver."""
    with subprocess.Popen(
        ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
    ) as leader:
        yield leader.pid


@contextlib.contextmanager
def _bare_node(process_group: int) -> Iterator[None]:
    """Leave out the processes that one machine has no use for. `ray.init` has no option for it.

    The API server starts even without a dashboard, and asks three cloud metadata addresses where it
    runs, even with usage statistics off. A release that renames one of these fails here, not silently.
    """
    from ray._private import node, ray_constants, services, utils
    from ray._private.accelerators import tpu

    start_in_group = functools.partial(services.ConsolePopen, process_group=process_group)
    with (
        mock.patch.object(services, "ConsolePopen", start_in_group),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(node.Node, "start_api_server"),
        mock.patch.object(node.Node, "start_monitor"),
        mock.patch.object(node.Node, "start_log_monitor"),
        # The node's agent cannot be left out, but runs none of its modules if the dashboard seems absent.
        mock.patch.object(utils, "get_dashboard_dependency_error", return_value=ImportError()),
        # Any /dev/accel* device, such as a laptop's NPU, makes Ray ask Google's metadata host about TPUs.
        mock.patch.object(tpu.TPUAcceleratorManager, "get_current_node_num_accelerators", return_value=0),
    ):
        yield
