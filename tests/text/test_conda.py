"""Against a channel of the test's own, in a folder."""

import hashlib
import io
import json
import shutil
import tarfile

import pytest

from clozetag.errors import ClozetagError
from clozetag.text import conda


@pytest.fixture
def channel(tmp_path, monkeypatch):
    folder = tmp_path / "channel" / "noarch"
    folder.mkdir(parents=True)
    packages = {}
    for version in ("1.2", "1.10", "2.0"):
        archive = folder / f"words-{version}-0.tar.bz2"
        with tarfile.open(archive, "w:bz2") as tar:
            member = tarfile.TarInfo("version.txt")
            member.size = len(version)
            tar.addfile(member, io.BytesIO(version.encode()))
        record = {"name": "words", "version": version, "build": "0", "build_number": 0, "depends": []}
        packages[archive.name] = record | {"sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    (folder / "repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": packages}))
    monkeypatch.setattr(conda, "CHANNEL", folder.parent.as_uri())
    monkeypatch.setattr(conda, "user_cache_path", lambda name: tmp_path / "cache")
    return folder


def test_the_newest_match_is_fetched_once(channel):
    folder = conda.fetch_package("words", "1.*", "noarch")
    assert (folder / "version.txt").read_text() == "1.10"
    shutil.rmtree(channel)
    assert conda.fetch_package("words", "1.*", "noarch") == folder


def test_a_wrong_checksum_leaves_nothing(channel, tmp_path):
    shutil.copy(channel / "words-1.2-0.tar.bz2", channel / "words-2.0-0.tar.bz2")
    with pytest.raises(ClozetagError, match="checksum"):
        conda.fetch_package("words", "2.0", "noarch")
    assert not list((tmp_path / "cache").rglob("*words*"))


def test_a_missing_version_is_named(channel):
    with pytest.raises(ClozetagError, match=r"words 3\.\*.*no such package"):
        conda.fetch_package("words", "3.*", "noarch")
