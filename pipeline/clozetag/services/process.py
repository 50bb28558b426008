"""What this process has of the operating system: CPUs, environment variables, SIGTERM and file locks."""

import contextlib
import fcntl
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path


def usable_cpus() -> int:
    """The least of the affinity mask (taskset, cpuset) and any cgroup quota, and at least 1."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(min([allowed, *cgroup_quotas(Path("/"))])))


def cgroup_quotas(root: Path) -> Iterator[float]:
    """In CPUs, for this process's groups and those above them. Ray reads the topmost only."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controllers, name = line.split(":", 2)
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            with contextlib.suppress(OSError, ValueError):  # No such controller, or "max".
                quota, period = map(int, " ".join((folder / file).read_text() for file in files).split())
                if quota > 0:
                    yield quota / period


@contextlib.contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Also undoes what the block sets itself: Ray and MLflow both write to the environment."""
    before = dict(os.environ)
    try:
        os.environ.update(variables)
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextlib.contextmanager
def sigterm_raises(error: Exception) -> Iterator[None]:
    """SIGTERM unwinds the block, as Ctrl-C does, and then raises `error`. The innermost block wins."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received = threading.Event()

    def interrupt(*_: object) -> None:
        if not received.is_set():  # A second signal must not interrupt the clean-up.
            received.set()
            raise KeyboardInterrupt  # The one exception that Ray lets out of a wait unchanged.

    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except BaseException:  # Libraries wrap what is raised inside them in errors of their own.
        if received.is_set():
            raise error from None
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextlib.contextmanager
def locked(path: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold an existing file or folder. Without `wait`, BlockingIOError if another process does."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
