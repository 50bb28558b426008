"""Folders that people have meddled with; status, verify, forget and the views."""

import errno
import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from annotate_helpers import (
    TABLES,
    Crash,
    crashing,
    everything,
    ids,
    rule_model,
    run_annotate,
    tables,
    write_jsonl,
)
from clozetag.errors import ClozetagError, UsageError
from clozetag.tables import merge
from clozetag.tables.forget import forget
from clozetag.tables.status import read_status
from clozetag.tables.verify import verify

PART = "part-00000.parquet"


@pytest.fixture
def corpus(tmp_path):
    write_jsonl(
        tmp_path / "in" / "dt=2026-01-02" / "a.jsonl", {"x": "Ana sued Bo. Cy left.", "y": "Di waved."}
    )
    write_jsonl(tmp_path / "in" / "dt=2026-01-01" / "b.jsonl", {"x": "Ana praised Bo."})
    return tmp_path / "in"


@pytest.fixture
def out(corpus, tmp_path):
    folder = tmp_path / "it's [1] out"
    run_annotate(corpus, folder, rule_model(tmp_path))
    return folder


def test_a_folder_that_holds_something_else_is_refused(corpus, tmp_path):
    thesis = write_jsonl(tmp_path / "papers" / "thesis.tex", ["precious"])
    for output in (thesis.parent, thesis):
        with pytest.raises(UsageError, match="Name a"):
            run_annotate(corpus, output, rule_model(tmp_path))
    for command in (read_status, verify, lambda folder: forget(folder, ["x"])):
        with pytest.raises(UsageError, match="not a clozetag output"):
            command(str(thesis.parent))
    assert list(thesis.parent.iterdir()) == [thesis]


def test_a_later_format_is_refused(corpus, out):
    (out / "_clozetag" / "folder.json").write_text('{"format_version": 2}')
    with pytest.raises(UsageError, match="Upgrade"):
        run_annotate(corpus, out)


def test_deleted_and_stray_files_are_noticed(corpus, out):
    before = tables(out)
    copy = shutil.copy(out / "events" / PART, out / "events" / "copy.parquet")
    with pytest.raises(ClozetagError, match=r"copy\.parquet is not one of"):
        run_annotate(corpus, out)
    Path(copy).unlink()
    shutil.rmtree(out / "events")
    with pytest.raises(ClozetagError, match=f"events/{PART} is missing"):
        run_annotate(corpus, out)
    for table in TABLES:
        shutil.rmtree(out / table, ignore_errors=True)
    assert run_annotate(corpus, out).documents.tagged == 3
    assert tables(out) == before


def test_a_full_disk_leaves_the_tables_and_keeps_the_tags(corpus, out, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = tables(out)
    write_jsonl(corpus / "c.jsonl", {"z": "Eve arrived."})
    with monkeypatch.context() as patch, pytest.raises(ClozetagError, match="Free some space"):
        patch.setattr(merge, "write_parquet", no_space)
        run_annotate(corpus, out)
    assert tables(out) == before and not list(out.glob("_clozetag/staged/*"))
    assert len(read_status(str(out)).unfinished) == 4
    assert run_annotate(corpus, out).resumed == 1
    status = read_status(str(out))
    assert (status.rows["documents"], status.models, status.unfinished) == (4, {"rules": 4}, [])
    assert [run["documents"]["unchanged"] for run in status.runs] == [4, 0]


def test_the_views(out):
    with duckdb.connect() as db:
        db.execute((out / "views.sql").read_text())
        joined = "SELECT text, [e.text FOR e IN entities] FROM events_with_entities ORDER BY text"
        assert db.sql(joined).fetchall() == [
            ("praised", ["Ana", "Bo"]),
            ("sued", ["Ana", "Bo"]),
            ("waved", ["Di"]),
        ]
        assert db.sql("SELECT text FROM latest_events ORDER BY text").fetchall() == [("sued",), ("waved",)]


def test_verify_passes_a_sound_folder(corpus, out):
    result = verify(str(out))
    assert (result.problems, result.documents, result.mentions_compared, result.shared_ids) == (
        [],
        3,
        9,
        1,
    )
    write_jsonl(corpus / "dt=2026-01-01" / "b.jsonl", {"x": "Changed since."})
    assert "b.jsonl: documents whose text has changed" in verify(str(out)).problems[0]
    (corpus / "dt=2026-01-01" / "b.jsonl").unlink()
    result = verify(str(out))
    assert (result.problems, result.documents_not_compared) == ([], 1)


def test_a_rewritten_table_keeps_its_mode(corpus, out):
    (out / "events" / PART).chmod(0o640)
    write_jsonl(corpus / "c.jsonl", {"z": "Eve arrived."})
    run_annotate(corpus, out)
    assert "z" in ids(out, "events") and (out / "events" / PART).stat().st_mode & 0o777 == 0o640


def replace(table, **columns):
    for name, values in columns.items():
        table = table.set_column(table.column_names.index(name), name, values)
    return table


def shifted(table):
    return replace(
        table, **{name: pc.add(table[name], 1) for name in ("start_char", "end_char", "sentence_start")}
    )


@pytest.mark.parametrize(
    ("table", "spoil", "problem"),
    [
        ("events", shifted, "offsets do not give their text"),
        ("events", lambda t: t.take([0, 0, 1]), "rows stored twice"),
        ("events", lambda t: replace(t, doc_id=pa.array("abc")), "rows of no document"),
        ("events", lambda t: replace(t, score=pc.add(t["score"], 1)), "disagree"),
        ("events", lambda t: t.slice(1), "2 rows, but 3 were written"),
        ("entities", lambda t: t.drop_columns("score"), "not the schema"),
        ("documents", lambda t: t.take([0, 0, 1]), "keys stored twice"),
        ("rejects", None, "not a whole Parquet file"),
    ],
)
def test_verify_finds(out, table, spoil, problem):
    path = out / table / PART
    if spoil:
        pq.write_table(spoil(pq.ParquetFile(path).read()), path)
    else:
        path.write_bytes(path.read_bytes()[:-20])
    assert problem in "\n".join(verify(str(out)).problems)


def test_forgotten_documents_leave_every_file_and_stay_out(corpus, out):
    rows = [{"id": "case-41", "text": f"Quokka {verb} it."} for verb in ("denied", "admitted")]
    write_jsonl(corpus / "c.jsonl", [*rows, {"id": "z", "text": "Eve waved."}])
    run_annotate(corpus, out)
    assert forget(str(out), ["case-41", "x"], all_sources=True).removed == {"case-41": 1, "x": 2}
    assert "Quokka" not in everything(out) and "case-41" not in everything(out)
    write_jsonl(corpus / "d.jsonl", rows)
    summary = run_annotate(corpus, out)
    assert (summary.documents.tagged, summary.forgotten, summary.exit_status) == (0, 2, 0)
    assert ids(out) == ["y", "z"] and verify(str(out)).problems == []


def test_forgetting_reaches_the_journal_and_survives_a_crash(corpus, out, monkeypatch):
    write_jsonl(corpus / "c.jsonl", {"z": "Quokka waved."})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(merge, "write_parquet", lambda *_: 1 / 0)
        run_annotate(corpus, out)
    assert "Quokka" in everything(out)
    with pytest.raises(Crash), crashing(3):  # Just after the ids were recorded.
        forget(str(out), ["z", "y"])
    run_annotate(corpus, out)
    assert "Quokka" not in everything(out) and ids(out) == ["x"]
