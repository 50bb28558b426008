"""A private Ray on this machine: loopback only, no probes, nothing left behind."""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from clozetag.services.cluster.driver import connected
from clozetag.services.cluster.ray_internals import minimal_node
from clozetag.services.cpus import usable_cpus
from clozetag.services.environment import environment
from clozetag.services.scratch import scratch_folder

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
        with environment(_variables(scratch)), minimal_node(group):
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


def _variables(scratch: Path) -> dict[str, str]:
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
