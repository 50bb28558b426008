import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from clozetag.errors import ClozetagError
from clozetag.tables import layout, lease
from clozetag.tables.lease import Lease, current_holder
from clozetag.tables.metadata import Part
from clozetag.tables.recovery import open_writer
from clozetag.tables.store import FileStore


@pytest.fixture(params=["disk", "s3"])
def store(request, tmp_path):
    return FileStore(
        str(tmp_path / "out") if request.param == "disk" else request.getfixturevalue("s3") + "/out"
    )


def test_a_second_writer_is_refused_while_the_first_lives(store, monkeypatch):
    monkeypatch.setattr(lease, "TTL_SECONDS", 5)
    with open_writer(store, "first"):
        assert current_holder(store).run_id == "first"
        with pytest.raises(ClozetagError, match="being written by run first"), open_writer(store, "second"):
            pass
    assert current_holder(store) is None
    with open_writer(store, "second"):
        pass


def test_a_holder_that_died_on_this_machine_is_not_waited_for(store, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("It waited."))
    Lease(store, "killed", tmp_path / "its scratch folder, which went with it")._acquire()
    with Lease(store, "next", tmp_path).held():
        assert current_holder(store).run_id == "next"


def test_of_many_who_try_at_once_one_holds_it(store, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "TTL_SECONDS", 5)
    Lease(store, "killed", tmp_path / "gone")._acquire()
    start = threading.Barrier(6)

    def contend(run_id):
        start.wait()
        with contextlib.suppress(ClozetagError):
            holding.enter_context(Lease(store, run_id, tmp_path).held())
            return True
        return False

    with contextlib.ExitStack() as holding, ThreadPoolExecutor(6) as threads:
        assert sum(threads.map(contend, "abcdef")) == 1


def test_a_stalled_writer_loses_the_lease_and_cannot_publish(store, monkeypatch):
    monkeypatch.setattr(lease, "TTL_SECONDS", 0.3)
    monkeypatch.setattr(Lease, "_renew_until", lambda *_: None)
    with open_writer(store, "stalled") as stalled:
        checked = layout.staged_file(stalled.new_edition(), "draft")
        store.write(checked, b"a manifest, staged and about to be committed")
        with open_writer(store, "next"):
            with pytest.raises(FileNotFoundError):
                store.move(checked, layout.manifest_file(0))
            with pytest.raises(ClozetagError, match="lost its lease"):
                stalled.write_manifest(Part(number=7))
        with pytest.raises(ClozetagError, match="lost its lease"):
            stalled.write_manifest(Part(number=7))
    assert store.names(layout.PARTS) == ["part-00000.json"]
