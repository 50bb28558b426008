"""Arrow chunks spilled to an unnamed temporary file, which not even SIGKILL leaves behind."""

import os
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa


class SpillBuffer:
    """A list of chunks that can be read many times. Buffers may share one `tempfile.TemporaryFile`."""

    def __init__(self, file: IO[bytes], chunks: Iterable[pa.Table] = ()) -> None:
        self.rows = 0
        self._file = file
        self._ranges: list[tuple[int, int]] = []
        for chunk in chunks:
            self.append(chunk)

    def append(self, chunk: pa.Table) -> None:
        if not chunk:
            return
        buffer = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(buffer, chunk.schema, options=options) as stream:
            stream.write_table(chunk)
        self._ranges.append((self._file.seek(0, os.SEEK_END), self._file.write(buffer.getvalue())))
        self.rows += len(chunk)

    def __iter__(self) -> Iterator[pa.Table]:
        for start, size in self._ranges:
            self._file.seek(start)
            yield pa.ipc.open_stream(self._file.read(size)).read_all()
