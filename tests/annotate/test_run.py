"""The promises of the output folder, one by one."""

import datetime
import gzip
import json
import os
import shutil
import signal

import duckdb
import pandas
import pyarrow.dataset
import pytest

from annotate_helpers import (
    TABLES,
    Crash,
    InlinePool,
    everything,
    ids,
    rows,
    run_annotate,
    tables,
    write_jsonl,
)
from clozetag.annotate import plan, prefetch, scheduler
from clozetag.errors import ClozetagError, UsageError
from clozetag.tables import journal, schemas

TEN = {str(n): f"Ana counted {n}." for n in range(10)}


def test_rows_hold_what_the_design_says(corpus, out, model):
    text = "Nothing here.  😀 Zoë visited Lima."
    source = write_jsonl(corpus / "dt=2026-03-01" / "a.jsonl", ["", {"id": "007", "text": text, "by": "Bo"}])
    summary = run_annotate(corpus, out, model, keep_fields="by")
    [document], [event] = rows(out, "documents"), rows(out, "events")
    key = {"doc_id": "007", "source": str(source), "date": datetime.date(2026, 3, 1), "model_id": "first"}
    key["text_hash"] = document["text_hash"]
    assert document == key | {
        "position": 2,
        "in_source": True,
        "word_count": 6,
        "sentence_count": 2,
        "fields": [("by", "Bo")],
        "run_id": summary.run_id,
    }
    assert event == key | {
        "type": "deed",
        "text": "visited",
        "start_char": 21,
        "end_char": 28,
        "score": 0.05,
        "sentence": "😀 Zoë visited Lima.",
        "sentence_start": 15,
    }
    assert (summary.words, summary.events, summary.by_type["entities"]) == (6, 1, {"name": 3, "unicorn": 0})
    assert json.loads((out / "_runs" / f"{summary.run_id}.json").read_text()) == summary.as_json()


def test_every_reader_opens_every_table_even_with_no_rows(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", {"a": "nothing to find"})
    run_annotate(corpus, out, model)
    for table, count in zip(TABLES, (1, 0, 0, 0), strict=True):
        assert len(duckdb.sql(f"FROM '{out}/{table}/*.parquet'").fetchall()) == count
        assert len(pandas.read_parquet(out / table)) == count
        assert pyarrow.dataset.dataset(out / table).schema.equals(schemas.SCHEMAS[table])


def test_an_unchanged_source_is_not_read_nor_an_unchanged_document_tagged(corpus, out, model, monkeypatch):
    write_jsonl(corpus / "a.jsonl", TEN)
    write_jsonl(corpus / "b.jsonl", TEN)
    first = run_annotate(corpus, out, model)
    read, real = [], prefetch._read
    monkeypatch.setattr(
        prefetch, "_read", lambda source, *rest: read.append(source.name) or real(source, *rest)
    )
    assert (run_annotate(corpus, out).documents.unchanged, read) == (20, [])

    write_jsonl(corpus / "b.jsonl", {"new": "Bo arrived."} | TEN | {"3": "Cy edited this."})
    summary = run_annotate(corpus, out, pool=(pool := InlinePool()))
    assert sorted(pool.texts) == ["Bo arrived.", "Cy edited this."]
    assert set(read) == {str(corpus / "b.jsonl")}
    assert (summary.documents.tagged, summary.documents.unchanged) == (2, 19)
    assert ids(out, source=str(corpus / "b.jsonl"), position=2, run_id=first.run_id) == ["0"]


def test_changed_reading_settings_read_again_and_tag_nothing(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", [{"id": "a", "text": "Ana waved.", "day": "2026-02-03"}])
    run_annotate(corpus, out, model)
    assert run_annotate(corpus, out, date_field="day").documents.tagged == 0
    assert {row["date"] for table in TABLES for row in rows(out, table)} == {datetime.date(2026, 2, 3)}


def test_a_new_model_tags_the_news_first_and_the_archive_within_the_limit(corpus, out, model, new_model):
    write_jsonl(corpus / "a.jsonl", TEN)
    run_annotate(corpus, out, model)
    write_jsonl(corpus / "z.jsonl", {"news": "Bo arrived."})
    summary = run_annotate(corpus, out, new_model, pool := InlinePool(), retag_limit=4)
    assert pool.texts[0] == "Bo arrived."
    assert (summary.documents.tagged, summary.retagged, summary.sources.outdated) == (5, 4, 1)
    assert ids(out, "events", model_id="the-second") == ["0", "1", "2", "3", "news"]
    assert [run_annotate(corpus, out, retag_limit=4).documents.tagged for _ in range(3)] == [4, 2, 0]
    assert ids(out, model_id="first") == []


def test_parts_are_few_and_only_the_changed_one_is_rewritten(corpus, out, model, monkeypatch):
    monkeypatch.setattr(plan, "PART_SOURCES", 16)
    for n in range(20):
        write_jsonl(corpus / f"{n:02}.jsonl", {"a": "Ana waved."})
    run_annotate(corpus, out, model)
    before = {path: path.stat().st_ino for path in out.glob("*/*.parquet")}
    for n in range(20, 22):
        write_jsonl(corpus / f"{n:02}.jsonl", {"a": "Ana waved."})
        run_annotate(corpus, out)
    assert before == {path: path.stat().st_ino for path in before}
    assert len(list(out.glob("events/*"))) == 3


def test_a_moved_corpus_keeps_its_tags_under_a_named_root(corpus, out, model, tmp_path):
    write_jsonl(corpus / "a.jsonl", TEN)
    run_annotate(corpus, out, model, roots={"news": str(corpus)})
    moved = shutil.move(corpus, tmp_path / "moved")
    assert run_annotate(moved, out, roots={"news": str(moved)}).documents.tagged == 0
    assert len(ids(out, source="news/a.jsonl", in_source=True)) == 10


def test_documents_that_leave_stay_until_pruned(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", TEN)
    write_jsonl(corpus / "b.jsonl", {"b": "Bo waved."} | {f"b{n}": "" for n in range(10)})
    run_annotate(corpus, out, model)
    write_jsonl(corpus / "a.jsonl", dict(list(TEN.items())[1:]))
    assert run_annotate(corpus, out).departed == 1
    assert ids(out, in_source=False) == ["0"] and "0" in ids(out, "events")
    assert run_annotate(corpus / "b.jsonl", out, prune=True).documents.removed == 0
    assert run_annotate(corpus, out, prune=True).documents.removed == 1
    assert "0" not in ids(out) + ids(out, "events")

    (corpus / "b.jsonl").rename(corpus / ".away")
    refused = run_annotate(corpus, out, prune=True)
    assert (refused.exit_status, refused.documents.removed) == (2, 0) and "--force" in refused.failures[0]
    (corpus / ".away").rename(corpus / "b.jsonl")
    assert (run_annotate(corpus, out).documents.tagged, ids(out, in_source=False)) == (0, [])


@pytest.mark.parametrize("failure", ["cut short", "emptied", "garbled", "folder emptied", "folder missing"])
def test_a_failure_removes_nothing_and_is_tried_again(corpus, out, model, failure, tmp_path):
    lines = b"".join(
        b'{"id": %d, "text": "Ana saw %s."}\n' % (n, os.urandom(40).hex().encode()) for n in range(300)
    )
    file, other = corpus / "a.jsonl.gz", write_jsonl(tmp_path / "other.jsonl", TEN)
    corpus.mkdir()
    file.write_bytes(gzip.compress(lines))
    run_annotate([corpus, other], out, model)
    before = tables(out)
    if failure.startswith("folder"):
        file.unlink() if failure == "folder emptied" else shutil.rmtree(corpus)
    else:
        contents = {"cut short": file.read_bytes()[:7000], "emptied": gzip.compress(b"")}
        file.write_bytes(contents.get(failure, gzip.compress(b"<html>\n")))
    for _ in range(2):
        assert run_annotate([corpus, other], out, prune=True, force=True).exit_status == 3
        assert tables(out)["documents"] == before["documents"]
    corpus.mkdir(exist_ok=True)
    file.write_bytes(gzip.compress(lines))
    assert run_annotate([corpus, other], out).documents.tagged == 0
    assert tables(out) == before


def test_repeated_ids_and_rejects(corpus, out, model):
    same, old, new = ({"id": i, "text": t} for i, t in [("a", "Ana."), ("g", "Old one."), ("g", "New one.")])
    write_jsonl(corpus / "a.jsonl", [same, old, "{oops", same, "", new])
    summary = run_annotate(corpus, out, model, pool := InlinePool())
    assert sorted(pool.texts) == ["Ana.", "New one."]
    assert [(row["position"], row["excerpt"]) for row in rows(out, "rejects")] == [
        (2, "Old one."),
        (3, "{oops"),
    ]
    assert "superseded by the row at position 6" in rows(out, "rejects")[0]["reason"]
    assert (summary.exit_status, run_annotate(corpus, out).exit_status) == (3, 3)
    assert [run_annotate(corpus, out, fail_on=limit).exit_status for limit in (0.49, 0.5, "never")] == [
        3,
        0,
        0,
    ]
    write_jsonl(corpus / "a.jsonl", [same, new])
    assert (run_annotate(corpus, out).exit_status, rows(out, "rejects")) == (0, [])


def test_poison_is_not_tried_every_run_but_is_with_a_new_model(corpus, out, model, new_model):
    write_jsonl(corpus / "a.jsonl", {"bad": "CRASH"})
    run_annotate(corpus, out, model)
    assert (run_annotate(corpus, out).sources.read, ids(out, "rejects")) == (0, ["bad"])
    run_annotate(corpus, out, new_model, pool := InlinePool())
    assert pool.texts == ["CRASH"]


def test_a_source_that_changes_during_the_run_is_finished_by_the_next(corpus, out, model):
    class Meddling(InlinePool):
        def expect(self, words):
            write_jsonl(corpus / "a.jsonl", TEN | {"4": "Bo rewrote it."})

    write_jsonl(corpus / "a.jsonl", TEN)
    assert run_annotate(corpus, out, model, Meddling()).documents.tagged == 9
    assert run_annotate(corpus, out).documents.tagged == 1
    assert [row["text"] for row in rows(out, "entities") if row["doc_id"] == "4"] == ["Bo"]


@pytest.mark.parametrize("how", ["kill", "SIGTERM"])
def test_tagging_is_not_repeated_after_a_stop(corpus, out, model, how, monkeypatch, tmp_path):
    class Stopping(InlinePool):
        def take(self):
            if len(self.texts) == 6:
                if how == "SIGTERM":
                    signal.raise_signal(signal.SIGTERM)
                monkeypatch.setattr(journal.Journal, "save", lambda _: None)
                raise Crash
            return super().take()

    monkeypatch.setattr(scheduler, "MIN_BATCH_CHARS", 1)
    monkeypatch.setattr(scheduler, "DEFAULT_BATCH_CHARS", 1)
    monkeypatch.setattr(journal, "MAX_FLUSH_SECONDS", 0 if how == "kill" else 60)
    write_jsonl(corpus / "a.jsonl", TEN)
    with pytest.raises(Crash) if how == "kill" else pytest.raises(ClozetagError, match="SIGTERM"):
        run_annotate(corpus, out, model, Stopping())
    monkeypatch.undo()
    assert not list(out.glob("_runs/*"))
    summary = run_annotate(corpus, out)
    assert (summary.documents.tagged, summary.resumed, len(summary.completes)) == (4, 6, 1)
    run_annotate(corpus, tmp_path / "fresh", model)
    assert tables(out) == tables(tmp_path / "fresh")


def test_store_text_false_is_remembered_and_covers_the_whole_folder(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", [{"id": 1, "text": "Ana waved at a quokka."}, "{quokka"])
    write_jsonl(corpus / "b.jsonl", {"b": "Bo waved."})
    run_annotate(corpus, out, model)
    full = tables(out)
    assert run_annotate(corpus / "b.jsonl", out, store_text=False).documents.tagged == 0
    write_jsonl(corpus / "c.jsonl", {"c": "Cy fed a quokka."})
    run_annotate(corpus, out)
    assert "quokka" not in everything(out) and len(ids(out, "entities")) == 3
    (corpus / "c.jsonl").unlink()
    run_annotate(corpus, out, store_text=True, prune=True, force=True)
    assert tables(out) == full


def test_a_dry_run_predicts_the_run_and_writes_nothing(corpus, out, model, new_model):
    write_jsonl(corpus / "a.jsonl", {str(n): "Ana counted. " * 9 for n in range(30)})
    write_jsonl(corpus / "b.jsonl", TEN)
    write_jsonl(corpus / "c.jsonl", TEN)
    run_annotate(corpus / "a.jsonl", out, new_model)  # Its rate is the one to go by.
    run_annotate(corpus, out, model)
    write_jsonl(
        corpus / "b.jsonl", [{"id": "1", "text": "Bo edited."}, {"id": "2", "text": TEN["2"]}, {"id": "x"}]
    )
    (corpus / "c.jsonl").unlink()
    before, options = everything(out), {"prune": True, "force": True, "retag_limit": 7}
    predicted = run_annotate(corpus, out, new_model, dry_run=True, **options)
    assert everything(out) == before and predicted.estimated_seconds is not None
    done = run_annotate(corpus, out, new_model, **options)
    assert (predicted.documents, predicted.words, predicted.moved) == (done.documents, done.words, 1)
    assert done.documents.model_dump() == {"tagged": 8, "unchanged": 24, "removed": 17, "rejected": 1}


def test_a_wrong_field_fails_at_once_but_one_stray_file_does_not(corpus, out, model):
    write_jsonl(corpus / "b.jsonl", [{"body": "Ana waved."}])
    with pytest.raises(UsageError, match="body"):
        run_annotate(corpus, out, model)
    assert not out.exists()
    write_jsonl(corpus / "a-manifest.jsonl", [{"files": 1}])
    summary = run_annotate(corpus, out, model, text_field="body")
    assert (summary.documents.tagged, summary.exit_status) == (1, 3)
    assert "files" in rows(out, "rejects")[0]["reason"]


def test_an_output_within_the_input_is_not_read(corpus, model):
    write_jsonl(corpus / "a.jsonl", TEN)
    assert [run_annotate(corpus, corpus / "out", model).sources.listed for _ in range(2)] == [1, 1]
    with pytest.raises(UsageError, match="lies in the output"):
        run_annotate(corpus / "out" / "events", corpus / "out")


def test_rays_temporary_folder_is_refused(corpus, out, model, tmp_path):
    doomed = tmp_path / "ray" / "session_2026-01-01_10-00-00_1_1" / "runtime_resources" / "working_dir_files"
    write_jsonl(corpus / "a.jsonl", TEN)
    for places in [(corpus, doomed / "out"), (write_jsonl(doomed / "a.jsonl", TEN), out)]:
        with pytest.raises(UsageError, match="absolute path"):
            run_annotate(*places, model)


def test_small_files_on_s3(out, model, s3, s3_client):
    for n in range(30):
        s3_client.put_object(
            Bucket=s3.removeprefix("s3://"), Key=f"in/{n}.txt", Body=f"Ana{n} waved.".encode()
        )
    assert [run_annotate(f"{s3}/in", f"{s3}/out", model).documents.tagged for _ in range(2)] == [30, 0]
    names = {row["doc_id"]: row["text"] for row in rows(f"{s3}/out", "entities")}
    assert names == {f"{s3}/in/{n}.txt": f"Ana{n}" for n in range(30)}


def test_chunks_of_any_size_give_the_same_tables(corpus, out, model, monkeypatch, tmp_path):
    from clozetag.annotate import scan

    write_jsonl(corpus / "a.jsonl", {str(n): f"Ana{n} waved." * (n % 3) for n in range(60)})
    with monkeypatch.context() as patch:
        patch.setattr(scan, "CHUNK_ROWS", 7)
        patch.setattr(schemas, "GROUP_ROWS", 3)
        run_annotate(corpus, out, model)
        write_jsonl(corpus / "a.jsonl", {str(n): f"Ana{n} waved." * (n % 4) for n in range(70, 20, -1)})
        run_annotate(corpus, out, prune=True, force=True)
    run_annotate(corpus, tmp_path / "fresh", model)
    assert tables(out) == tables(tmp_path / "fresh")


def test_text_with_no_full_stops_is_stored_in_linear_space(corpus, out, model, monkeypatch):
    monkeypatch.setattr("clozetag.annotate.batches.MAX_STORED_CHARS", 2_000_000)
    text = "So. " + "Anastasia waved and " * 1000
    write_jsonl(corpus / "a.jsonl", {"long": text, "too long": text * 3})
    run_annotate(corpus, out, model)
    assert (ids(out), ids(out, "rejects")) == (["long"], ["too long"])
    for row in rows(out, "entities"):
        sentence, start = row["sentence"], row["sentence_start"]
        assert len(sentence) < 520 and text.startswith(sentence, start)
        assert sentence[row["start_char"] - start : row["end_char"] - start] == row["text"]
