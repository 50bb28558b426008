"""From bytes to lines, none over a limit, with undecodable bytes marked so that the rest can be read."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, cast

from clozetag.corpus.causes import Cause, Reason, RejectError
from clozetag.corpus.records import EXCERPT_CHARS
from clozetag.corpus.settings import ReadSettings
from clozetag.services.files import BOM, bom_encoding

BAD_BYTE = "\udcff"
"""Stands for bytes that did not decode. No decoder gives a lone surrogate for bytes that did."""
CHUNK_BYTES = 1 << 16

_MARK = "clozetag-mark"
codecs.register_error(_MARK, lambda error: (BAD_BYTE, error.end))


class LongLine(str):
    """The start of a line that is over the limit."""

    quotes = 0
    """How many double quotes the whole line has."""


class TextStream(io.BufferedIOBase):
    """A text file whose start has been looked at. Unlike a buffer, it gives every byte before an error."""

    def __init__(self, stream: IO[bytes], settings: ReadSettings) -> None:
        self._read = getattr(stream, "read1", stream.read)
        self._read_error: Exception | None = None
        self.start = b""
        try:
            while len(self.start) < CHUNK_BYTES and (piece := self._read(CHUNK_BYTES)):
                self.start += piece
        except Exception as error:
            self._read_error = error
        self._unread = io.BytesIO(self.start)
        self.settings = settings.model_copy(update={"encoding": bom_encoding(self.start, settings.encoding)})
        """A byte-order mark overrides `encoding`."""

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        if piece := self._unread.read(size):
            return piece
        if self._read_error:
            raise self._read_error
        return self._read(size)

    def chunks(self) -> Iterator[str]:
        """The text in pieces, none of them empty."""
        return codecs.iterdecode(iter(lambda: self.read1(CHUNK_BYTES), b""), self.settings.encoding, _MARK)

    def lines(self) -> Iterator[str]:
        """Lines keep their ends."""
        limit = self.settings.max_document_chars
        readline = io.TextIOWrapper(cast(IO[bytes], self), self.settings.encoding, _MARK, newline="").readline
        line = without_bom(readline(limit + 3), self.settings)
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
        raise RejectError(undecodable(settings))
    return start.removeprefix(BOM)


def undecodable(settings: ReadSettings) -> Reason:
    return Cause.UNDECODABLE.reason(encoding=settings.encoding)


def too_long(settings: ReadSettings) -> Reason:
    return Cause.TOO_LONG.reason(limit=settings.max_document_chars)
