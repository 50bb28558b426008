"""Reading a small file that the user wrote, from a disk or a URL."""

from pathlib import Path

from clozetag.errors import UsageError
from clozetag.services import storage


def shown_name(path: str | Path) -> str:
    """A path as it was typed, or a URL less its secrets."""
    return storage.public_name(str(path)) if "://" in str(path) else str(path)


def read_file(path: str | Path, limit: int) -> tuple[str, bytes]:
    """The file's name as messages give it, and its content."""
    name = shown_name(path)
    try:
        with storage.open_url(str(path), "rb") as file:
            content = file.read(limit + 1)
    except Exception as error:  # Each store has its own errors.
        raise UsageError(f"Cannot read {name}: {storage.describe(error, path)}. Check the path.") from None
    if len(content) > limit:
        raise UsageError(f"{name} is over {limit // 10**6} MB, the limit for this kind of file.")
    return name, content
