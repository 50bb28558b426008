"""Small files that a user writes or asks for, on a disk or at a URL: reading, decoding and writing them."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from clozetag.errors import ClozetagError, UsageError
from clozetag.services import storage

# JSON lets these stand, but they end a line for some readers, or steer a terminal.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
BOM = "\ufeff"
# The mark of UTF-32-LE starts with that of UTF-16-LE.
_ENCODINGS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def display_name(path: str | Path) -> str:
    """A path as it was typed, or a URL less its secrets."""
    return storage.public_name(str(path)) if "://" in str(path) else str(path)


def read_file(path: str | Path, limit: int) -> tuple[str, bytes]:
    """The file's name as messages give it, and its content."""
    name = display_name(path)
    try:
        with storage.open_url(str(path), "rb") as file:
            content = file.read(limit + 1)
    except Exception as error:  # Each store has its own errors.
        raise UsageError(f"Cannot read {name}: {storage.describe(error, path)}. Check the path.") from None
    if len(content) > limit:
        raise UsageError(f"{name} is over {limit // 10**6} MB, the limit for this kind of file.")
    return name, content


def json_line(row: object) -> str:
    """Readable in an editor, in any script."""
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(row, ensure_ascii=False)) + "\n"


def write_file(url: str, content: str) -> None:
    with _write_errors(url):
        if storage.scheme(url) == "file":
            Path(storage.absolute(url)).parent.mkdir(parents=True, exist_ok=True)
        with storage.open_url(url, "wb") as file:
            file.write(content.encode())


def read_start(url: str) -> bytes:
    """Of what writing there would replace. Empty if that is nothing."""
    filesystem, path = storage.filesystem(url)
    with _write_errors(url):
        if not filesystem.isfile(path) or not (size := filesystem.size(path)):
            return b""
        return bytes(filesystem.cat_file(path, start=0, end=min(size, 1000)))


@contextlib.contextmanager
def _write_errors(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each store has its own errors.
        cause = storage.describe(error, url)
        raise ClozetagError(f"Cannot write {storage.public_name(url)}: {cause}.") from None


def bom_encoding(start: bytes, default: str = "utf-8") -> str:
    """The encoding that a file's first bytes declare. Its decoder leaves the mark in the text."""
    return next((name for name in _ENCODINGS if start.startswith(BOM.encode(name))), default)


def decode(content: bytes, default: str = "utf-8") -> str:
    return content.decode(bom_encoding(content, default)).removeprefix(BOM)


def error_line(error: UnicodeDecodeError) -> int:
    """The line of the bytes that did not decode, from 1."""
    return error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1


def is_same_file(first: str, second: str) -> bool:
    paths = [Path(storage.absolute(name)) for name in (first, second)]
    if all(storage.scheme(name) == "file" for name in (first, second)) and all(map(Path.exists, paths)):
        return paths[0].samefile(paths[1])
    return storage.public_name(first) == storage.public_name(second)
