"""Packages from conda-forge, for files that PyPI does not carry. Each is fetched once, then cached."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platformdirs import user_cache_path

from clozetag.errors import ClozetagError
from clozetag.services.scratch import create_once

CHANNEL = "conda-forge"


def fetch_package(name: str, version_spec: str = "*", platform: str = "noarch") -> Path:
    """The folder of the newest package that matches, unpacked, without its dependencies.

    `version_spec` is conda's ("3.8.*"), as is `platform` ("linux-64"). A cached package needs no network.
    """
    # Hexadecimal keeps ">=3" and "<=3" apart in a name that any file system accepts.
    version = re.sub(r"[^\w.]", lambda match: f"%{ord(match[0]):02x}", version_spec)
    folder = user_cache_path("clozetag") / "conda-forge" / platform / f"{name}-{version}"

    def download(scratch: Path) -> Path:
        # A thread of its own, as the caller's may already run an event loop (a notebook, a server).
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, _download(f"{name} {version_spec}", platform, scratch)).result()

    try:
        return create_once(folder, download)
    except Exception as error:  # rattler's errors share no base class.
        raise ClozetagError(
            f"Could not fetch {name} {version_spec} ({platform}) from {CHANNEL} "
            f"into {folder.parent}: {error}."
        ) from error


async def _download(spec: str, platform: str, scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    gateway = Gateway(cache_dir=scratch / "index")
    found = await gateway.query([CHANNEL], [platform], [spec], recursive=False)  # type: ignore[list-item]
    records = [record for group in found for record in group]
    if not records:
        raise LookupError("the channel has no such package")
    record = max(records, key=lambda record: (record.version, record.build_number, record.file_name))
    unpacked = scratch / "package"
    sha256, _ = await download_and_extract(Client.default_client(), record.url, unpacked)
    if sha256 != record.sha256:
        raise ValueError(f"{record.file_name} does not match the channel's checksum")
    return unpacked
