"""A document that leaves its source and turns up in another keeps one set of rows, and its tags."""

import contextlib
import gzip
import shutil

import pytest

from annotate_helpers import Crash, crashing, ids, one_part_each, rows, run_annotate, tables, write_jsonl
from clozetag.tables.folder import Folder
from clozetag.tables.status import read_status
from clozetag.tables.verify import verify

ROWS = [{"id": n, "text": f"Ana{n} counted.", "by": "Bo"} for n in range(6)]
TWINS = [{"text": text} for text in ("Cy waved.", "Di waved.", "Cy waved.")]


def compress(path):
    path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def split(corpus):
    (corpus / "a.jsonl").unlink()
    write_jsonl(corpus / "a-1.jsonl", ROWS[:2] + TWINS[:2])
    write_jsonl(corpus / "a-2.jsonl", ROWS[2:4] + TWINS[2:])


def merge(corpus):
    (corpus / "a.jsonl").unlink()
    write_jsonl(corpus / "b.jsonl", ROWS + TWINS)


def swap(corpus):
    write_jsonl(corpus / "a.jsonl", ROWS[4:])
    write_jsonl(corpus / "b.jsonl", ROWS[:4] + TWINS)


def redate(corpus):
    (corpus / "b.jsonl").unlink()
    write_jsonl(corpus / "dt=2026-01-02" / "b.jsonl", [row | {"by": "Cy"} for row in ROWS[4:]])


def rotate(corpus):
    (corpus / "two.txt").rename(corpus / "three.txt")
    (corpus / "one.txt").rename(corpus / "two.txt")


@pytest.fixture
def filled(corpus):
    write_jsonl(corpus / "a.jsonl", ROWS[:4] + TWINS)
    write_jsonl(corpus / "b.jsonl", ROWS[4:])
    (corpus / "one.txt").write_text("Eve wrote a note.")
    (corpus / "two.txt").write_text("Flo signed.")


@pytest.mark.parametrize(
    ("change", "moved", "apart"),
    [
        (lambda corpus: compress(corpus / "a.jsonl"), 7, False),
        (split, 7, True),
        (merge, 7, True),
        (swap, 9, True),
        (redate, 2, False),
        (rotate, 2, True),
    ],
)
@pytest.mark.usefixtures("filled")
def test_a_move_tags_and_doubles_nothing(corpus, out, model, change, moved, apart, tmp_path, monkeypatch):
    if apart:
        one_part_each(monkeypatch)
    first = run_annotate(corpus, out, model, keep_fields="by")
    change(corpus)
    for dry_run in (True, False):
        summary = run_annotate(corpus, out, prune=True, dry_run=dry_run)
        assert summary.documents.model_dump() == {"tagged": 0, "unchanged": 11, "removed": 0, "rejected": 0}
        assert (summary.moved, summary.departed, summary.exit_status) == (moved, 0, 0)
    run_annotate(corpus, tmp_path / "fresh", model, keep_fields="by")
    assert tables(out) == tables(tmp_path / "fresh")
    assert {row["run_id"] for row in rows(out, "documents")} == {first.run_id}


@pytest.mark.parametrize("first_half", ["leaves", "arrives"])
def test_the_halves_may_come_on_different_runs(corpus, out, model, first_half, monkeypatch):
    one_part_each(monkeypatch)
    write_jsonl(corpus / "a.jsonl", ROWS)
    run_annotate(corpus, out, model)
    halves = [(corpus / "a.jsonl", ROWS[:4]), (corpus / "b.jsonl", ROWS[4:])]
    seen = []
    for half in halves if first_half == "leaves" else reversed(halves):
        write_jsonl(*half)
        seen.append((run_annotate(corpus, out).documents.tagged, len(rows(out, "events"))))
    assert seen == ([(0, 6), (0, 6)] if first_half == "leaves" else [(2, 8), (0, 6)])
    assert ids(out, "events", source=str(corpus / "b.jsonl")) == ["4", "5"]


@pytest.mark.parametrize(
    ("left", "tagged", "events"), [(None, 0, 6), (ROWS[:2], 2, 8), ([], 0, 6), (ROWS, 6, 12)]
)
def test_the_old_source_need_not_be_an_input(corpus, out, model, left, tagged, events):
    old = write_jsonl(corpus / "inbox" / "a.jsonl", ROWS)
    run_annotate(old.parent, out, model)
    new = write_jsonl(corpus / "archive" / "a.jsonl", ROWS)
    old.unlink() if left is None else write_jsonl(old, left)
    assert (run_annotate(new, out).documents.tagged, len(rows(out, "events"))) == (tagged, events)
    write_jsonl(old, ROWS)
    run_annotate(corpus, out)
    assert len(rows(out, "events")) == 12


def test_a_move_on_s3_from_outside_the_inputs(out, model, s3, s3_client):
    bucket = s3.removeprefix("s3://")
    for key, body in [("in/a.txt", b"Ana waved."), ("in/b.txt", b"Bo waved.")]:
        s3_client.put_object(Bucket=bucket, Key=key, Body=body)
    run_annotate(f"{s3}/in", out, model)
    for name in ("a.txt", "b.txt"):
        s3_client.copy_object(Bucket=bucket, Key=f"done/{name}", CopySource=f"{bucket}/in/{name}")
    s3_client.delete_object(Bucket=bucket, Key="in/a.txt")
    assert run_annotate(f"{s3}/done", out).documents.tagged == 1
    assert ids(out) == [f"{s3}/{key}" for key in ("done/a.txt", "done/b.txt", "in/b.txt")]


def test_an_id_or_a_text_alone_is_no_move(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", {"1": "Ana waved.", "2": "Bo waved."})
    run_annotate(corpus, out, model)
    (corpus / "a.jsonl").unlink()
    write_jsonl(corpus / "b.jsonl", {"1": "Cy waved.", "3": "Bo waved."})
    summary = run_annotate(corpus, out)
    assert (summary.documents.tagged, summary.moved, summary.departed) == (2, 0, 2)


def test_moved_documents_wait_their_turn_for_a_new_model(corpus, out, model, new_model):
    run_annotate(write_jsonl(corpus / "a.jsonl", ROWS).parent, out, model)
    compress(corpus / "a.jsonl")
    summary = run_annotate(corpus, out, new_model, retag_limit=2)
    assert (summary.documents.tagged, summary.retagged, len(ids(out, model_id="first"))) == (2, 2, 4)


def test_a_run_opens_only_the_parts_that_share_a_document(corpus, out, model, monkeypatch):
    one_part_each(monkeypatch)
    write_jsonl(corpus / "a.jsonl", ROWS[:3])
    write_jsonl(corpus / "b.jsonl", ROWS[3:])
    run_annotate(corpus, out, model)
    opened, read = set(), Folder.read
    monkeypatch.setattr(Folder, "read", lambda self, name, *rest: opened.add(name) or read(self, name, *rest))
    write_jsonl(corpus / "c.jsonl", TWINS)
    run_annotate(corpus, out)
    assert not [name for name in opened if "part-00000" in name or "part-00001" in name]
    compress(corpus / "a.jsonl")
    assert run_annotate(corpus, out).moved == 3
    assert not [name for name in opened if name.endswith("part-00001.parquet")]


def test_a_kill_at_any_commit_loses_no_row(corpus, out, model, tmp_path, monkeypatch):
    one_part_each(monkeypatch)
    first = tmp_path / "before"
    write_jsonl(corpus / "a.jsonl", ROWS[:3])
    write_jsonl(corpus / "b.jsonl", ROWS[3:])
    run_annotate(corpus, first, model)
    write_jsonl(corpus / "a.jsonl", ROWS[::2])
    write_jsonl(corpus / "b.jsonl", ROWS[1::2])
    run_annotate(corpus, tmp_path / "fresh", model)
    for crash_at in range(0, 1000, 7):  # A commit takes more writes than that.
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(first, out)
        with contextlib.suppress(Crash), crashing(crash_at) as crash:
            run_annotate(corpus, out)
        assert ids(out) == ids(out, "events") == list("012345")
        if not crash.happened:
            break
        assert run_annotate(corpus, out).documents.tagged == 0
        assert tables(out) == tables(tmp_path / "fresh")
    assert crash_at > 50
    assert (verify(str(out)).problems, read_status(str(out)).unfinished) == ([], [])
