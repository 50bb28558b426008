"""Byte-order marks, which Windows programs write to say how a text file is encoded."""

BOM = "\ufeff"
# The mark of UTF-32-LE starts with that of UTF-16-LE.
_ENCODINGS = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def marked_encoding(start: bytes, default: str = "utf-8") -> str:
    """The encoding that a file's first bytes declare. Its decoder leaves the mark in the text."""
    return next((name for name in _ENCODINGS if start.startswith(BOM.encode(name))), default)


def decode(content: bytes, default: str = "utf-8") -> str:
    return content.decode(marked_encoding(content, default)).removeprefix(BOM)


def error_line(error: UnicodeDecodeError) -> int:
    """The line of the bytes that did not decode, from 1."""
    return error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
