"""Joining a cluster that someone else started."""

import contextlib
import os
import socket
from collections.abc import Callable, Iterator

from clozetag.errors import ClozetagError, UsageError
from clozetag.services.cluster.driver import connected
from clozetag.services.telemetry import SWITCHES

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
            stack.enter_context(connected(runtime_env=runtime_env))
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
