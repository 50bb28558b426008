"""The few file operations that an output folder needs, alike on a disk and on S3.

Two are atomic, and everything else is built on them: `move` (a rename, or one copy on S3) and `create`.
"""

import contextlib
import errno
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from typing import IO

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from clozetag.errors import ClozetagError, UsageError
from clozetag.services import storage
from clozetag.tables import layout


def is_full(error: Exception) -> bool:
    """Whether a disk is full. DuckDB and MinIO say so only in the message."""
    in_words = re.search("No space left|Disk quota exceeded|StorageFull", str(error))
    return bool(in_words) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


def _copy_permissions(old: str, new: str) -> None:
    try:
        status = os.stat(old)
    except FileNotFoundError:
        return
    # The mode means little under another group. Only a member may set that, and some mounts set neither.
    with contextlib.suppress(OSError):
        os.chown(new, -1, status.st_gid)
    if os.stat(new).st_mode != status.st_mode:
        os.chmod(new, stat.S_IMODE(status.st_mode))


class FileStore:
    """Names are relative to the folder, with forward slashes."""

    def __init__(self, url: str) -> None:
        self.name = storage.public_name(url).rstrip("/")
        self._fs, root = storage.filesystem(url)
        self._root = root.rstrip("/")
        self._local = isinstance(self._fs, LocalFileSystem)
        if self._local and os.path.isfile(self._root):
            raise UsageError(f"{self.name} is a file. Name a folder as the output.")

    @property
    def remote(self) -> AbstractFileSystem | None:
        """For a library that opens `url`s itself. None on a disk."""
        return None if self._local else self._fs

    def url(self, name: str) -> str:
        return self._path(name) if self._local else str(self._fs.unstrip_protocol(self._path(name)))

    def refuse_among_tables(self, target: str) -> None:
        """A foreign file there would break the readers, and stop the next run."""
        for own in (*layout.TABLES, layout.RUNS, layout.PRIVATE):
            if f"{storage.public_name(target)}/".startswith(f"{self.name}/{own}/"):
                raise UsageError(f"{self.name}/{own} is for clozetag's own files. Name another --output.")

    def names(self, folder: str = "") -> list[str]:
        """What lies directly in `folder`, sorted; nothing if it does not exist."""
        self._fs.invalidate_cache()
        path = self._path(folder).rstrip("/")
        try:
            found = {entry.rstrip("/") for entry in self._fs.ls(path, detail=False)}
        except FileNotFoundError:
            return []
        return sorted(entry.rpartition("/")[2] for entry in found - {path})

    def paths(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in self.names(folder)]

    def read(self, name: str) -> bytes | None:
        try:
            return self._fs.cat_file(self._path(name))
        except FileNotFoundError:
            return None

    def open(self, name: str) -> IO[bytes]:
        self._fs.invalidate_cache()
        return self._fs.open(self._path(name), "rb")

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        """Not atomic: for files that nobody reads until they have been moved."""
        self._make_parent(name)
        with self._fs.open(self._path(name), "wb") as file:
            yield file
        self._sync(self._path(name))
        self._sync(os.path.dirname(self._path(name)))

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as file:
            file.write(content)

    def create(self, name: str, content: bytes) -> None:
        """Write a file that must not exist yet. Of several who try, all but one get FileExistsError."""
        self._make_parent(name)
        if not self._local:
            try:
                self._fs.pipe_file(self._path(name), content, mode="create")
            except OSError:
                # Stores word the refusal differently, and a retried request may be refused by its first try.
                if (found := self.read(name)) is None:
                    raise
                if found != content:
                    raise FileExistsError(name) from None
            return
        with open(self._path(name), "xb", buffering=0) as file:
            try:
                file.write(content)
            except OSError:
                os.unlink(file.name)
                raise

    def move(self, name: str, target: str) -> None:
        """`target` is replaced at once, and keeps its mode. On S3, a kill can leave `name` behind as well."""
        self._make_parent(target)
        if self._local:
            _copy_permissions(self._path(target), self._path(name))
            os.replace(self._path(name), self._path(target))
            self._sync(os.path.dirname(self._path(target)))
        else:
            self._fs.cp_file(self._path(name), self._path(target))
            self.remove(name)

    def remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._fs.rm_file(self._path(name))

    @contextlib.contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn what a disk or an object store raises into a message with a remedy."""
        try:
            yield
        except Exception as error:
            package = type(error).__module__.lstrip("_").partition(".")[0]
            cause = storage.redact(str(error))
            if is_full(error):
                raise ClozetagError(
                    f"No space is left on the disk of {self.name} or of {tempfile.gettempdir()} (TMPDIR). "
                    "The tables are intact. Free some space and run the same command again."
                ) from None
            if isinstance(error, OSError) or package in ("botocore", "aiobotocore", "aiohttp"):
                raise ClozetagError(
                    f"Cannot use {self.name}: {cause}. Check the path, the permissions and, for an object "
                    "store, the endpoint and credentials; then run the same command again."
                ) from None
            raise

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"

    def _make_parent(self, name: str) -> None:
        if self._local:
            os.makedirs(os.path.dirname(self._path(name)), exist_ok=True)

    def _sync(self, path: str) -> None:
        # Without this, a power cut can keep a rename and lose the bytes that it points to.
        if self._local:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounts cannot sync a folder.
                    raise
            finally:
                os.close(descriptor)
