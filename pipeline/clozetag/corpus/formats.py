"""What a file's name says about its format and compression.

A new format needs a name in `settings.Format`, its suffixes here, and a reader that `reading.py` picks.
"""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable
from typing import IO, Any

from clozetag.corpus.settings import Format
from clozetag.services import storage

FORMATS: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".txt": "txt",
}


def _open_zstd(stream: IO[bytes]) -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(stream)


# Not left to smart-open: its extra buffer drops the last whole rows before the break in a damaged file.
DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
}


def file_path(url: str) -> str:
    """The URL less its query, where it can have one."""
    return url.partition("#")[0].partition("?")[0] if storage.is_web(url) else url


def suffixes(path: str) -> tuple[str, str]:
    """The suffixes of the format and of the compression, in lower case. Either may be empty."""
    endings = ["." + part for part in path.rpartition("/")[2].lower().split(".")[1:]]
    compression = endings.pop() if endings and endings[-1] in DECOMPRESSORS else ""
    return endings[-1] if endings else "", compression
