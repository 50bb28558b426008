"""A stream's lines, none longer than a limit, with undecodable bytes marked so that the rest can be read."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from clozetag.corpus.causes import Cause, Reason, RejectError
from clozetag.corpus.records import Reject
from clozetag.corpus.settings import ReadSettings

BAD_BYTE = "\udcff"
"""Stands for bytes that did not decode. No decoder gives a lone surrogate for bytes that did."""
BOM = "\ufeff"
UNDECODABLE = Cause.UNDECODABLE.template.partition(" {")[0]
"""How the reason of every reject that `encoding` could mend begins."""
EXCERPT_CHARS = 200

_MARK = "clozetag-mark"
codecs.register_error(_MARK, lambda error: (BAD_BYTE, error.end))


class UnreadableError(RejectError):
    """Nothing more can be read from this file."""


class LongLine(str):
    """The start of a line that is over the limit."""

    quotes = 0
    """How many double quotes the whole line has."""


def decoded(stream: IO[bytes], settings: ReadSettings) -> IO[str]:
    return io.TextIOWrapper(stream, encoding=settings.encoding, errors=_MARK, newline="")


def read_lines(stream: IO[bytes], settings: ReadSettings) -> Iterator[str]:
    """Lines keep their ends."""
    limit = settings.max_document_chars
    readline = decoded(stream, settings).readline
    line = without_bom(readline(limit + 3), settings)
    while line:
        if len(line) > limit and len(line.rstrip("\r\n")) > limit:
            piece, line = line, LongLine(line[:EXCERPT_CHARS])
            line.quotes = piece.count('"')
            while piece and piece[-1] not in "\r\n":
                piece = readline(1 << 20)
                line.quotes += piece.count('"')
        yield line
        line = readline(limit + 3)


def without_bom(start: str, settings: ReadSettings) -> str:
    # Most UTF-16 is also valid UTF-8, with a NUL beside each letter, and would be tagged as nonsense.
    if start.count("\0", 0, 100) * 3 > max(len(start[:100]), 3):
        raise UnreadableError(undecodable(settings))
    return start.removeprefix(BOM)


def undecodable(settings: ReadSettings) -> Reason:
    return Cause.UNDECODABLE.reason(encoding=settings.encoding)


def too_long(settings: ReadSettings) -> Reason:
    return Cause.TOO_LONG.reason(limit=settings.max_document_chars)


def well_formed(text: str) -> str:
    """Each lone surrogate becomes U+FFFD, so that the text can be stored and its offsets hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def reject(
    position: int | None, reason: str, raw: str = "", doc_id: str | None = None, *, ends_source: bool = False
) -> Reject:
    return Reject(position, doc_id, reason, well_formed(raw[:EXCERPT_CHARS].rstrip("\r\n")), ends_source)
