"""When and how a source is read again: remembered settings, broken rows, hidden edits and --retag."""

import importlib.metadata
import json
import os

import pytest

from annotate_helpers import Crash, InlinePool, ids, rows, run_annotate, tables, write_jsonl
from clozetag.annotate import scheduler
from clozetag.corpus import file_info
from clozetag.errors import UsageError
from clozetag.tables import journal
from clozetag.tables.forget import forget
from clozetag.tables.verify import verify

ROWS = [{"id": n, "n": 3 - n, "url": f"u{n}", "text": f"Ana{n} counted."} for n in range(4)]


def test_reading_settings_are_remembered(corpus, out, model):
    write_jsonl(corpus / "a.dat", ROWS[:3])
    run_annotate(corpus, out, model, id_field="url", format="jsonl", roots={"news": str(corpus)})
    forget(str(out), ["u1"])
    assert run_annotate(corpus, out).sources.read == 0
    write_jsonl(corpus / "b.dat", ROWS[3:])
    run_annotate(corpus / "b.dat", out)
    found = [(row["source"], row["doc_id"]) for row in rows(out, "documents")]
    assert found == [("news/a.dat", "u0"), ("news/a.dat", "u2"), ("news/b.dat", "u3")]


def test_each_feed_keeps_its_own_settings(corpus, out, model):
    write_jsonl(corpus / "wire" / "a.jsonl", [{"url": "u", "body": "Ana waved."}])
    write_jsonl(corpus / "blog" / "a.jsonl", {"b": "Bo waved."})
    run_annotate(corpus / "wire", out, model, id_field="url", text_field="body")
    run_annotate(corpus / "blog", out)
    assert run_annotate(corpus, out).sources.read == 0
    write_jsonl(corpus / "wire" / "b.jsonl", [{"url": "v", "body": "Cy waved."}])
    run_annotate(corpus / "wire", out)
    assert ids(out) == ["b", "u", "v"]
    (corpus / "wire" / "b.jsonl").unlink()
    (corpus / "wire" / "a.jsonl").rename(corpus / "a.jsonl")
    write_jsonl(corpus / "wire" / "c.jsonl", {"c": "Di waved."})
    with pytest.raises(UsageError, match="as in earlier runs"):
        run_annotate(corpus / "wire", out)


@pytest.mark.parametrize(
    ("old", "new", "renamed"), [("url", None, False), ("id", "n", False), ("n", "url", True)]
)
def test_a_new_id_field_neither_doubles_nor_brings_back(corpus, out, model, old, new, renamed, tmp_path):
    source = write_jsonl(corpus / "a.jsonl", ROWS)
    run_annotate(corpus, out, model, id_field=old)
    forget(str(out), [str(ROWS[0][old])])
    kept = ROWS[1:] if renamed else [*ROWS[1:3], ROWS[3] | {"text": "Bo edited."}]
    source.unlink()
    source = write_jsonl(
        corpus / ("b.jsonl" if renamed else "a.jsonl"), [*kept, ROWS[0] | {"text": "Quokka."}]
    )
    assert run_annotate(corpus, out, id_field=new).documents.tagged == (not renamed)
    write_jsonl(source, kept)
    run_annotate(corpus, tmp_path / "fresh", model, id_field=new)
    assert tables(out) == tables(tmp_path / "fresh")


def test_a_new_text_field_does_not_double_rows_with_no_id(corpus, out, model):
    write_jsonl(corpus / "a.jsonl", [{"title": "Ana", "text": "Bo waved."}])
    run_annotate(corpus, out, model)
    run_annotate(corpus, out, text_field="title,text")
    assert (len(rows(out, "documents")), len(rows(out, "entities"))) == (1, 2)


@pytest.mark.parametrize(
    ("broken", "left"),
    [
        ({"id": 1, "text": None}, "013"),
        ('{"id": 1, "text": "Ana1 "counted"."}', "013"),
        ('{"text": "Ana1 "counted".", "id": 1}', "0123"),
        (json.dumps(ROWS[1]) + json.dumps(ROWS[2]), "0123"),
        (json.dumps(ROWS[1])[:-5] + json.dumps(ROWS[2]), "0123"),
    ],
)
def test_prune_spares_a_document_whose_row_is_malformed(corpus, out, model, new_model, broken, left):
    write_jsonl(corpus / "a.jsonl", [*ROWS, "{always broken"])
    run_annotate(corpus, out, model)
    write_jsonl(corpus / "a.jsonl", [ROWS[0], broken, ROWS[3], "{always broken"])
    predicted = run_annotate(corpus, out, prune=True, force=True, dry_run=True)
    assert (
        run_annotate(corpus, out, new_model, prune=True, force=True).documents.removed
        == predicted.documents.removed
    )
    assert (run_annotate(corpus, out).sources.read, ids(out, "events")) == (0, list(left))
    run_annotate(corpus, out, prune=True, force=True, reread=True)
    assert (ids(out, "events"), verify(str(out)).problems) == (list(left), [])
    write_jsonl(corpus / "a.jsonl", [ROWS[0], ROWS[1], ROWS[3], "{always broken"])
    summary = run_annotate(corpus, out, prune=True, force=True)
    assert (summary.documents.tagged - summary.retagged, ids(out)) == (0, list("013"))


@pytest.mark.parametrize("joined", ["1,Bo wa2,Cy waved.", '1,"Bo wa2,"Cy waved."'])
def test_prune_spares_a_row_that_was_appended_to_a_cut_one(corpus, out, model, joined):
    corpus.mkdir()
    (corpus / "a.csv").write_text("id,text\n0,Ana waved.\n1,Bo waved.\n2,Cy waved.\n3,Di waved.\n")
    run_annotate(corpus, out, model)
    (corpus / "a.csv").write_text(f"id,text\n0,Ana waved.\n{joined}\n3,Di waved.\n")
    run_annotate(corpus, out, prune=True, force=True)
    assert ids(out, "events") == list("0123")


@pytest.mark.parametrize("broken", [{"id": 1, "text": None}, "{broken"])
def test_prune_spares_a_malformed_row_whose_file_is_renamed(corpus, out, model, broken):
    source = write_jsonl(corpus / "a.jsonl", ROWS)
    run_annotate(corpus, out, model)
    write_jsonl(source, [ROWS[0], broken, ROWS[3]])
    for name in ("b.jsonl", "c.jsonl"):
        source = source.rename(corpus / name)
        for options in ({"dry_run": True}, {}, {"reread": True}):
            summary = run_annotate(corpus, out, prune=True, force=True, **options)
            assert (summary.documents.removed, summary.spared, ids(out, "events")) == (0, 2, list("0123"))
    write_jsonl(source, [ROWS[0], ROWS[1], ROWS[3]])
    summary = run_annotate(corpus, out, prune=True, force=True)
    assert (summary.documents.tagged, ids(out)) == (0, list("013"))


def test_a_rewrite_with_the_same_size_and_time_is_noticed(corpus, out, model):
    source = write_jsonl(corpus / "a.jsonl", {"x": "Ana waved.", "y": "Bo waved."})
    run_annotate(corpus, out, model)
    before = source.stat()
    source.write_text(source.read_text().replace("Bo", "Cy"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    [problem] = verify(str(out)).problems
    assert str(source) in problem and "1 ('y')" in problem
    assert run_annotate(corpus, out).documents.tagged == 1
    assert verify(str(out)).problems == []


def test_reread_finds_what_a_store_hides(corpus, out, model, monkeypatch):
    monkeypatch.setattr(file_info, "_local_info", lambda path, _: file_info.FileInfo(path, 1, "constant"))
    write_jsonl(corpus / "a.jsonl", {"x": "Ana waved.", "y": "Bo waved."})
    run_annotate(corpus, out, model)
    write_jsonl(corpus / "a.jsonl", {"x": "Ana waved.", "y": "Cy waved."})
    assert [run_annotate(corpus, out, reread=on).documents.tagged for on in (False, True)] == [0, 1]


def test_a_reading_waits_until_a_write_would_change_the_version(monkeypatch):
    waits = []
    monkeypatch.setattr(file_info, "time", type("Clock", (), {"sleep": waits.append, "time": lambda: 100.5}))
    for changed in (100_000_000_000, 90_000_000_000, 100_400_000_000):
        file_info.wait_for_timestamp_tick([f"5-1-{changed}-7", None, "an-etag"])
    assert waits == [1.5, file_info.FINE_TICK, file_info.FINE_TICK]


def test_retag_covers_the_inputs_within_the_limit_and_follows_a_move(corpus, out, model):
    source = write_jsonl(corpus / "a.jsonl", ROWS)
    write_jsonl(corpus / "other.jsonl", {"other": "Bo waved."})
    first = run_annotate(corpus, out, model)
    assert run_annotate(source, out, retag=True, dry_run=True).retagged == 4
    summary = run_annotate(source, out, retag=True, retag_limit=1)
    assert (summary.retagged, summary.sources.outdated) == (1, 1)
    assert run_annotate(source, out, retag=True, retag_limit=1).retagged == 1
    source.rename(corpus / "b.jsonl")
    assert [run_annotate(corpus, out).retagged for _ in range(2)] == [2, 0]
    assert ids(out, run_id=first.run_id) == ["other"]
    assert run_annotate(corpus, out, retag=True).retagged == 5


@pytest.mark.parametrize("again", [True, False])
def test_retag_survives_a_kill(corpus, out, model, again, monkeypatch):
    class Killed(InlinePool):
        def take(self):
            if len(self.texts) == 3:
                raise Crash
            return super().take()

    monkeypatch.setattr(scheduler, "MIN_BATCH_CHARS", 1)
    monkeypatch.setattr(scheduler, "DEFAULT_BATCH_CHARS", 1)
    monkeypatch.setattr(journal, "MAX_FLUSH_SECONDS", 0)
    write_jsonl(corpus / "a.jsonl", ROWS)
    first = run_annotate(corpus, out, model)
    with pytest.raises(Crash):
        run_annotate(corpus, out, pool=Killed(), retag=True)
    summary = run_annotate(corpus, out, retag=again)
    assert (summary.documents.tagged, summary.resumed, ids(out, run_id=first.run_id)) == (1, 3, [])


def test_a_record_names_its_release(corpus, out, model):
    run_id = run_annotate(write_jsonl(corpus / "a.jsonl", ROWS), out, model).run_id
    record = json.loads((out / "_runs" / f"{run_id}.json").read_text())
    assert record["release"] == importlib.metadata.version("clozetag")
