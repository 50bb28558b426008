"""One writer at a time.

The lease is a numbered file, which its holder rewrites every few seconds. Whoever finds it expired
creates the next number, which only one can do. A lease has expired once its file has not changed for
`TTL_SECONDS`, or at once if it ran on this machine and its scratch folder has gone.
"""

import contextlib
import datetime
import os
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from clozetag.errors import ClozetagError
from clozetag.tables.layout import LEASE
from clozetag.tables.store import FileStore

TTL_SECONDS = 30.0
RENEWALS_PER_TTL = 10
# A lease older than this has expired, even if the two machines' clocks disagree.
MAX_AGE = datetime.timedelta(minutes=15)


class LeaseHolder(BaseModel):
    run_id: str
    host: str
    pid: int
    scratch: str
    machine: str
    renewed: datetime.datetime

    def __str__(self) -> str:
        return f"run {self.run_id} (process {self.pid} on {self.host})"

    def is_expired(self) -> bool:
        scratch = Path(self.scratch)
        ended_here = self.machine == _machine(scratch.parent) and not os.path.lexists(scratch)
        return ended_here or _now() - self.renewed > MAX_AGE


class Lease:
    def __init__(self, store: FileStore, run_id: str, scratch: Path, subject: str = "") -> None:
        """`scratch` is a folder that exists as long as this process does, and no longer.

        `subject` names what the lease guards, if that is not the store which holds it.
        """
        self._store = store
        self._subject = subject or store.name
        self._name = ""
        self._holder = LeaseHolder(
            run_id=run_id,
            host=socket.gethostname(),
            pid=os.getpid(),
            scratch=str(scratch),
            machine=_machine(scratch.parent),
            renewed=_now(),
        )

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        self._acquire()
        done = threading.Event()
        renewer = threading.Thread(target=self._renew_until, args=(done,), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
            with contextlib.suppress(Exception):  # It expires by itself.
                self.check()
                self._store.remove(self._name)

    def check(self) -> None:
        """Raise if another run has taken over, as it may after this one stalled for a whole TTL."""
        leases = _leases(self._store)
        holder = _parse(leases.get(self._name))
        if holder is None or holder.run_id != self._holder.run_id or max(leases) != self._name:
            raise ClozetagError(
                f"This run lost its lease on {self._subject} to another, and published nothing after that."
            )

    def _acquire(self) -> None:
        expired = self._wait_for_expiry()
        number = max((int(name.rpartition("/")[2]) for name in expired), default=0) + 1
        self._name = f"{LEASE}/{number:09d}"
        try:
            self._store.create(self._name, self._heartbeat())
        except FileExistsError:
            raise self._busy() from None
        others = {name: content for name, content in _leases(self._store).items() if name != self._name}
        if not others.items() <= expired.items():
            self._store.remove(self._name)
            raise self._busy()
        for name in self._store.paths(LEASE):
            if name != self._name:
                self._store.remove(name)

    def _wait_for_expiry(self) -> dict[str, bytes]:
        """The existing leases, once all have expired."""
        seen = _leases(self._store)
        deadline = time.monotonic() + TTL_SECONDS
        while time.monotonic() < deadline:
            holders = [_parse(content) for content in seen.values()]
            if all(holder and holder.is_expired() for holder in holders):
                break
            time.sleep(TTL_SECONDS / RENEWALS_PER_TTL / 4)
            before, seen = seen, _leases(self._store)
            if seen and seen != before:
                raise self._busy()
        return seen

    def _renew_until(self, done: threading.Event) -> None:
        temporary = f"{self._name}.{self._holder.run_id}"
        while not done.wait(TTL_SECONDS / RENEWALS_PER_TTL):
            # A failed renewal is harmless until someone takes over, and `check` detects that.
            with contextlib.suppress(Exception):
                self._store.write(temporary, self._heartbeat())
                self.check()
                self._store.move(temporary, self._name)

    def _heartbeat(self) -> bytes:
        return self._holder.model_copy(update={"renewed": _now()}).model_dump_json().encode()

    def _busy(self) -> ClozetagError:
        return ClozetagError(
            f"{self._subject} is being written by {current_holder(self._store) or 'another run'}. "
            "Wait for it to finish, or stop it."
        )


def current_holder(store: FileStore) -> LeaseHolder | None:
    """Who seems to be writing, without waiting to make sure."""
    leases = _leases(store)
    holder = _parse(leases[max(leases)]) if leases else None
    if holder is None or holder.is_expired() or (_now() - holder.renewed).total_seconds() > 2 * TTL_SECONDS:
        return None
    return holder


def _leases(store: FileStore) -> dict[str, bytes]:
    names = [f"{LEASE}/{name}" for name in store.names(LEASE) if name.isdigit()]
    return {name: content for name in names if (content := store.read(name)) is not None}


def _parse(content: bytes | None) -> LeaseHolder | None:
    try:
        return LeaseHolder.model_validate_json(content or b"")
    except ValidationError:
        return None


def _machine(temporary: Path) -> str:
    """Equal only for processes that see the same temporary folder: containers may share all else."""
    boot = Path("/proc/sys/kernel/random/boot_id")
    try:
        status = temporary.stat()
    except OSError:
        return ""
    booted = boot.read_text().strip() if boot.exists() else ""
    return f"{socket.gethostname()}/{booted}/{status.st_dev}/{status.st_ino}"


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)
