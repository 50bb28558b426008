"""One run at a time for each output."""

import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clozetag.errors import ClozetagError
from clozetag.model.folder import Card
from clozetag.model.manifest import MANIFEST_FILE
from clozetag.model.starter import DATA
from clozetag.services import storage
from clozetag.services.tracking.runs import Run
from clozetag.tables import lease
from clozetag.tables.store import FileStore
from clozetag.train import run
from clozetag.train.distill.run import distill
from clozetag.train.distill.settings import DistillSettings
from models import tiny_settings

HOLDER = """
import sys
from clozetag.train.checkpoints import leased_output
with leased_output(sys.argv[1]):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(params=["disk", "s3", "bucket"])
def output(request, tmp_path):
    if request.param == "disk":
        return str(tmp_path / "news")
    return request.getfixturevalue("s3") + ("/news" if request.param == "s3" else "")


@pytest.fixture
def train(tiny_model, monkeypatch):
    """`train`, with a call of `meanwhile` in place of the fit."""
    monkeypatch.setattr(lease, "TTL_SECONDS", 5)
    monkeypatch.setattr(run, "tracked_run", lambda *_: contextlib.nullcontext(Run()))
    monkeypatch.setattr(run, "finish", lambda *_: Card(training={"history": []}))

    def train(output, meanwhile=lambda: None):
        def fit(settings, inputs, output, folder):
            meanwhile()
            shutil.copytree(tiny_model, folder)

        monkeypatch.setattr(run, "_fit", fit)
        return run.train(tiny_settings("", output))

    return train


def test_a_second_train_or_distill_is_refused(output, train, tiny_model):
    def others():
        with pytest.raises(ClozetagError, match=f"{output} is being written by run"):
            train(output)
        with pytest.raises(ClozetagError, match="is being written by run"):
            distill(DistillSettings(model=str(tiny_model), corpus=(str(DATA / "corpus.txt"),), output=output))

    train(output, others)
    assert FileStore(output).read(MANIFEST_FILE)
    filesystem, path = storage.filesystem(output)
    left = filesystem.find(path.removesuffix("/news"), withdirs=True)
    assert left and not [name for name in left if ".checkpoints" in name]


def test_a_link_to_the_output_is_the_same_output(train, tmp_path):
    def through_the_link():
        with pytest.raises(ClozetagError, match="is being written by run"):
            train(tmp_path / "current")

    (tmp_path / "current").symlink_to(tmp_path / "news")
    train(tmp_path / "news", through_the_link)


@pytest.mark.parametrize("output", ["disk", "s3"], indirect=True)
def test_a_killed_run_does_not_block_the_next(output, train):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HOLDER, output], **pipes) as holder:
        assert holder.stdout.readline() == b"held\n"
        holder.kill()
    train(output)
    assert FileStore(output).read(MANIFEST_FILE)


def test_a_run_that_lost_its_lease_publishes_nothing(train, tmp_path):
    def take_over():
        Path(tmp_path, "news.checkpoints/_clozetag/lease/000000002").touch()

    with pytest.raises(ClozetagError, match="lost its lease"):
        train(tmp_path / "news", take_over)
    assert not (tmp_path / "news").exists()
