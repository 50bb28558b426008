"""The files at or beneath a place, with their sizes and versions, from each kind of store."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from clozetag.errors import UsageError
from clozetag.services import storage

# How long a file system may give the same timestamp: a tick of the kernel's clock, and on FAT two seconds.
FINE_TICK, COARSE_TICK = 0.02, 2.0
_WHOLE_SECONDS = re.compile(r"\d+--?\d+-(\d+)0{9}-\d+")


class FileInfo(NamedTuple):
    path: str
    """Relative to the folder that was listed."""
    size: int | None
    version: str | None


def find_file(url: str) -> FileInfo | None:
    """The file at exactly this place. None where there is a folder, or nothing."""
    scheme = storage.scheme(url)
    if scheme == "file":
        return _local_info("", os.stat(url)) if os.path.isfile(url) else None
    if scheme == "s3":
        return _s3_file(url)
    if storage.is_web(url):
        return _http_file(url)
    try:
        store, path = storage.filesystem(url)
    except UsageError:
        # smart-open streams from stores that fsspec cannot list.
        storage.open_url(url).close()
        return FileInfo("", None, None)
    return _fsspec_info("", store.info(path)) if store.isfile(path) else None


def walk(
    folder: str, prefix: str, enter: Callable[[str], bool], failed: Callable[[str, OSError], None]
) -> Iterator[FileInfo]:
    """The files beneath a folder. `prefix` and `enter` only save work: other files may come too."""
    scheme = storage.scheme(folder)
    if scheme == "file":
        return _walk_disk(folder, enter, failed)
    if scheme == "s3":
        return _walk_s3(folder, prefix)
    store, path = storage.filesystem(folder)
    found = store.find(path, detail=True)
    return (_fsspec_info(name[len(path) :].lstrip("/"), info) for name, info in found.items())


def compare_version(url: str, version: str | None) -> Literal["same", "changed", "gone", "unknown"]:
    """How a file that no input names stands to a version of it. Only a disk and S3 are asked."""
    try:
        if storage.scheme(url) == "file":
            now = _local_info("", os.stat(url)).version
        elif storage.scheme(url) == "s3":  # A listing, unlike HEAD, tells a missing key from a forbidden one.
            bucket, key = storage.s3_address(url)
            listed = storage.s3_client(url).list_objects_v2(Bucket=bucket, Prefix=key, MaxKeys=1)
            if not (items := listed.get("Contents")) or items[0]["Key"] != key:
                return "gone"
            now = items[0]["ETag"].strip('"')
        else:
            return "unknown"
    except (FileNotFoundError, NotADirectoryError):
        return "gone"
    except Exception:  # Each store has errors of its own.
        return "unknown"
    return "same" if now == version else "changed"


def wait_for_timestamp_tick(versions: Iterable[str | None]) -> None:
    """Call between listing and reading: a write in the tick of the listed one would keep its version."""
    coarse = (int(match[1]) for version in versions if (match := _WHOLE_SECONDS.fullmatch(version or "")))
    time.sleep(max(FINE_TICK, min(max(coarse, default=0) + COARSE_TICK - time.time(), COARSE_TICK)))


def _local_info(path: str, status: os.stat_result) -> FileInfo:
    # As in git's index. A program can set the modification time back, but not the change time.
    stamps = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return FileInfo(path, status.st_size, "-".join(map(str, stamps)))


def _walk_disk(
    top: str, enter: Callable[[str], bool], failed: Callable[[str, OSError], None]
) -> Iterator[FileInfo]:
    # os.walk and fsspec pass over a folder that they cannot read, and its documents would then be pruned.
    waiting = [("", {os.path.realpath(top)})]
    while waiting:
        folder, above = waiting.pop()
        try:
            with os.scandir(os.path.join(top, folder)) as items:
                for item in items:
                    path = folder + item.name
                    try:
                        status = item.stat()
                    except OSError as error:
                        failed(path, error)
                        continue
                    if stat.S_ISREG(status.st_mode):
                        yield _local_info(path, status)
                    elif stat.S_ISDIR(status.st_mode) and enter(path):
                        real = os.path.realpath(item.path)
                        if real not in above:  # A link back up would never end.
                            waiting.append((path + "/", above | {real}))
        except OSError as error:
            if not folder:
                raise
            failed(folder.rstrip("/"), error)


def _s3_file(url: str) -> FileInfo | None:
    from botocore.exceptions import ClientError

    bucket, key = storage.s3_address(url)
    if not key or key.endswith("/"):
        return None
    try:
        head = storage.s3_client(url).head_object(Bucket=bucket, Key=key)
    except ClientError as error:
        # A policy for `folder/*` forbids asking about `folder`. If access is really denied, listing says so.
        if error.response["ResponseMetadata"]["HTTPStatusCode"] in (403, 404):
            return None
        raise
    if not head["ContentLength"] and next(_walk_s3(url, ""), None):  # Some stores answer for a folder.
        return None
    return FileInfo("", head["ContentLength"], head["ETag"].strip('"'))


def _walk_s3(folder: str, prefix: str) -> Iterator[FileInfo]:
    bucket, key = storage.s3_address(folder)
    key = key.rstrip("/") + "/" if key else ""
    pages = storage.s3_client(folder).get_paginator("list_objects_v2")
    for page in pages.paginate(Bucket=bucket, Prefix=key + prefix):
        for item in page.get("Contents", ()):
            if not item["Key"].endswith("/"):
                yield FileInfo(item["Key"][len(key) :], item["Size"], item["ETag"].strip('"'))


def _http_file(url: str) -> FileInfo:
    # A presigned URL is signed for GET, and refuses HEAD. The body is not fetched.
    options = {"stream": True, "headers": {"Accept-Encoding": "identity"}, "timeout": storage.TIMEOUT_SECONDS}
    with storage.web_session() as session, session.get(url, **options) as response:
        response.raise_for_status()
    length, changed = response.headers.get("Content-Length", ""), response.headers.get("Last-Modified")
    version = response.headers.get("ETag", "").strip('"') or (f"{length}-{changed}" if changed else None)
    return FileInfo("", int(length) if length.isdecimal() else None, version)


def _fsspec_info(path: str, info: dict[str, Any]) -> FileInfo:
    stamp = info.get("etag") or info.get("mtime") or info.get("last_modified")
    return FileInfo(path, info.get("size"), f"{info.get('size')}-{stamp}" if stamp else None)
