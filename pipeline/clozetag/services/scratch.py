"""A temporary folder that goes away however its process ends."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from clozetag.services.process import locked

PREFIX = "clozetag-tmp-"
# `read` returns when the pipe closes, as it does on SIGKILL. The pause lets other writers die first.
_CLEANUP = 'read _; sleep 2; rm -rf -- "$0"'


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, locked while in use. Folders that nobody holds any more are removed first."""
    parent = parent or Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    for abandoned in parent.glob(PREFIX + "*"):
        with contextlib.suppress(OSError), locked(abandoned):
            shutil.rmtree(abandoned)
    with contextlib.ExitStack() as stack:
        folder = _new_folder(parent, stack)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        cleanup = subprocess.Popen(
            ["/bin/sh", "-c", _CLEANUP, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        stack.enter_context(cleanup)
        stack.callback(cleanup.kill)
        yield folder


def create_once(path: Path, make: Callable[[Path], Path]) -> Path:
    """`path`, which appears whole. If it is missing, one process a machine calls `make`.

    That is given an empty folder, and returns what is to become `path`: that folder, or something in it.
    """
    if not path.exists():
        with scratch_folder(path.parent) as scratch, locked(path.parent, wait=True):
            if not path.exists():
                (scratch / "made").mkdir()
                make(scratch / "made").rename(path)
    return path


def _new_folder(parent: Path, stack: contextlib.ExitStack) -> Path:
    while True:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        # Until it is locked, another process may take it for abandoned.
        with contextlib.suppress(BlockingIOError, FileNotFoundError):
            stack.enter_context(locked(folder))
            if folder.exists():
                return folder
