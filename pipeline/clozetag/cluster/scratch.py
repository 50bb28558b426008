"""A temporary folder that goes away however its process ends."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

PREFIX = "clozetag-tmp-"
# `read` returns when the pipe closes, as it does on SIGKILL. The pause lets other writers die first.
_JANITOR = 'read _; sleep 2; rm -rf -- "$0"'


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, locked while in use. Folders that nobody holds any more are removed first."""
    parent = parent or Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    for abandoned in parent.glob(PREFIX + "*"):
        with contextlib.suppress(OSError), _locked(abandoned):
            shutil.rmtree(abandoned)
    with contextlib.ExitStack() as stack:
        folder = _new_folder(parent, stack)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        stack.enter_context(janitor)
        stack.callback(janitor.kill)
        yield folder


def _new_folder(parent: Path, stack: contextlib.ExitStack) -> Path:
    while True:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        # Until it is locked, another process may take it for abandoned.
        with contextlib.suppress(BlockingIOError, FileNotFoundError):
            stack.enter_context(_locked(folder))
            if folder.exists():
                return folder


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
