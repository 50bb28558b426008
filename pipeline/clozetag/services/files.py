"""Writing a result that the user asked for, to a disk or a URL."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from clozetag.errors import ClozetagError
from clozetag.services import storage

# JSON lets these stand, but they end a line for some readers, or steer a terminal.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def json_line(row: object) -> str:
    """Readable in an editor, in any script."""
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(row, ensure_ascii=False)) + "\n"


def write_file(url: str, content: str) -> None:
    with _explaining(url):
        if storage.scheme(url) == "file":
            Path(storage.absolute(url)).parent.mkdir(parents=True, exist_ok=True)
        with storage.open_url(url, "wb") as file:
            file.write(content.encode())


def beginning(url: str) -> bytes:
    """Of what writing there would replace. Empty if that is nothing."""
    filesystem, path = storage.filesystem(url)
    with _explaining(url):
        if not filesystem.isfile(path) or not (size := filesystem.size(path)):
            return b""
        return bytes(filesystem.cat_file(path, start=0, end=min(size, 1000)))


@contextlib.contextmanager
def _explaining(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each store has its own errors.
        cause = storage.describe(error, url)
        raise ClozetagError(f"Cannot write {storage.public_name(url)}: {cause}.") from None
