"""The Ray session: joining a cluster, or starting a private Ray on this machine."""

import contextlib
import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from clozetag.errors import ClozetagError, UsageError
from clozetag.services.cluster.ray_internals import minimal_node, started_here
from clozetag.services.process import environment, usable_cpus
from clozetag.services.scratch import scratch_folder
from clozetag.services.telemetry import SWITCHES
from clozetag.services.terminal import DEBUG

CONNECT_SECONDS = 10
# Which stores the driver uses, and as whom. Variables that name a file hold on one machine only.
_AWS_KEY = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
FORWARDED = (
    *SWITCHES,
    *_AWS_KEY,
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
    "HF_TOKEN",
    "MLFLOW_REGISTRY_URI",
    "MLFLOW_S3_ENDPOINT_URL",
    "MLFLOW_TRACKING_URI",
    "MLFLOW_TRACKING_USERNAME",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
)
_REMEDY = "Unset RAY_ADDRESS to run on this machine alone."
LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
# A socket's path may have 103 bytes, and Ray and the scratch folder add up to 86.
_MAX_TMPDIR_BYTES = 17


@contextlib.contextmanager
def ray_session() -> Iterator[None]:
    """Join the cluster of `RAY_ADDRESS` or of the job, else start Ray here for the length of the block.

    A Ray that the caller has started already is used as it is, and left running. Give a
    `TorchTrainer` the config of `cluster.torch_backend`, or its workers listen on every interface.
    """
    if _is_connected():
        yield
        return
    with joined_ray() if joins_cluster() else embedded_ray():
        yield


def joins_cluster() -> bool:
    """Whether workers may be on other machines. Ray sets `RAY_ADDRESS` inside a job."""
    if _is_connected():  # Perhaps by the caller's own `ray.init(address)`.
        return not started_here()
    return os.environ.get("RAY_ADDRESS", "") not in ("", "local")


def _is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextlib.contextmanager
def joined_ray() -> Iterator[None]:
    address = os.environ["RAY_ADDRESS"]
    _check_address(address)
    from ray.exceptions import AuthenticationError

    # Ray allows one hook. A job that brings its own sets up its workers itself.
    has_hook = "worker_process_setup_hook" in os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "")
    runtime_env = None if has_hook else {"worker_process_setup_hook": _environment_hook()}
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(_driver(runtime_env=runtime_env))
        except (ConnectionError, AuthenticationError) as error:
            raise ClozetagError(f"Cannot join the Ray cluster at {address}: {error}\n{_REMEDY}") from None
        yield


def _check_address(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "://" in address or not port.isdigit():
        raise UsageError(
            "RAY_ADDRESS must be the head's host:port (port 6379 by default) or `auto`, on a machine of "
            f"the cluster. From elsewhere, use `ray job submit` with a script of jobs/. {_REMEDY}"
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, OverflowError) as error:
        raise ClozetagError(f"No Ray cluster answers at {address}: {error}. {_REMEDY}") from None


def _environment_hook() -> Callable[[], None]:
    """A function, and not `env_vars`, which Ray shows in logs and on workers' command lines."""
    variables = {name: os.environ[name] for name in FORWARDED if name in os.environ}
    # Half of the driver's key with half of the worker's opens nothing.
    replaced = _AWS_KEY if _AWS_KEY[0] in variables else ()

    def take_drivers_environment() -> None:
        for name in replaced:
            os.environ.pop(name, None)
        os.environ.update(variables)

    return take_drivers_environment


@contextlib.contextmanager
def embedded_ray() -> Iterator[None]:
    """A private Ray on this machine: loopback only, no probes, nothing left behind."""
    with contextlib.ExitStack() as stack:
        scratch = sockets = stack.enter_context(scratch_folder())
        if len(os.fsencode(tempfile.gettempdir())) > _MAX_TMPDIR_BYTES:
            sockets = stack.enter_context(scratch_folder(Path("/tmp")))
        # Where Ray Train, in this process too, leaves lock files.
        if "RAY_TMPDIR" not in os.environ:
            os.environ["RAY_TMPDIR"] = str(scratch)
            stack.callback(os.environ.pop, "RAY_TMPDIR", None)
        group = stack.enter_context(_process_group())
        with environment(_embedded_variables(scratch)), minimal_node(group):
            stack.enter_context(
                _driver(
                    address="local",
                    num_cpus=usable_cpus(),
                    include_dashboard=False,
                    object_spilling_directory=str(scratch / "spilled"),
                    _temp_dir=str(sockets),
                )
            )
        yield


def _embedded_variables(scratch: Path) -> dict[str, str]:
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
def _process_group() -> Iterator[int]:
    """A group that is killed when the block or this process ends. Ray's agents outlive a killed driver."""
    with subprocess.Popen(
        ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
    ) as leader:
        yield leader.pid


@contextlib.contextmanager
def _driver(**options: Any) -> Iterator[None]:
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
    with environment({"RAY_BACKEND_LOG_LEVEL": "fatal", **os.environ}), open(os.devnull, "w") as null:
        stderr = os.dup(2)
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
