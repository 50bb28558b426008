import json
import re
import shutil
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import pytest

from annotate_helpers import InlinePool, rows, rule_model, run_annotate, write_jsonl
from clozetag.annotate.run import annotate
from clozetag.annotate.settings import AnnotateSettings
from clozetag.cli.annotate import print_summary
from clozetag.errors import ClozetagError, UsageError
from clozetag.pages.overview import read_overview
from clozetag.pages.report import write_report
from clozetag.services.tracking.runs import Run
from clozetag.tables.database import open_tables
from clozetag.tables.folder import Folder
from clozetag.tables.run_history import HISTORY_RUNS
from clozetag.tables.store import FileStore

MARKUP = 'Quokka <script>document.title="x"</script> {{7*7}} \x1b[2J\u202e zapped </li>.'


def two_runs(parent, out, **settings):
    """In the second, nobody does anything."""
    corpus, model = parent / "corpus", rule_model(parent)
    walks = [{"id": f"wombat-{n}", "text": f"Ana walked {n} miles."} for n in range(20)]
    write_jsonl(corpus / "1.jsonl", [*walks, {"id": "markup", "text": MARKUP}, "{oops", "{    oops"])
    run_annotate(corpus, out, model, **settings)
    write_jsonl(corpus / "2.jsonl", {f"b{n}": f"Bo has {n} hats." for n in range(20)})
    return run_annotate(corpus, out, model, **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    parent = tmp_path_factory.mktemp("report")
    two_runs(parent, parent / "it's [out]")
    return parent / "it's [out]"


def page_of(out, tmp_path):
    return Path(write_report(str(out), str(tmp_path)).report).read_text("utf-8")


def logged_run(parent, out):
    """The summary, and what was logged as text."""
    tracked, settings = mock.Mock(Run(), hint=""), AnnotateSettings(input=parent / "corpus", output=out)
    with mock.patch("clozetag.annotate.run.tracked_run", lambda *_, **__: nullcontext(tracked)):
        summary = annotate(settings, open_pool=InlinePool())
    return summary, {call.args[1]: call.args[0] for call in tracked.log_text.call_args_list}


def test_the_figures_are_those_of_the_tables_and_agree_with_the_runs(folder):
    with open_tables(Folder(FileStore(str(folder)))) as tables:
        overview = read_overview(tables)
    assert (overview.documents, overview.rejects) == (41, 2)
    assert overview.commonest["entities", "name"][:3] == [("Ana", 20), ("Bo", 20), ("Quokka", 1)]
    assert [(cause.rows, cause.position) for cause in overview.causes] == [(2, 22)]
    first = json.loads(min((folder / "_runs").iterdir()).read_text())
    assert first["score_counts"]["events"]["deed"] == overview.score_counts["events", "deed"]
    assert sum(first["score_counts"]["events"]["deed"]) == 21 and first["clumping"]["events"]["deed"] == 1
    assert ("Ana ", "walked", " 3 miles.") in {(one.before, one.text, one.after) for one in overview.samples}


def test_the_page_flags_a_vanished_type_and_keeps_text_as_text(folder, tmp_path):
    page = page_of(folder, tmp_path)
    assert "deed vanished" in page and re.search(r"unicorn.*?no mention", page, re.DOTALL)
    assert page.count("<script>") == 1 and "&lt;script&gt;" in page and "{{7*7}}" in page
    assert not {"\x1b", "\u202e"} & set(page)
    assert "default-src 'none'" in page and not re.search(r'src=|href="[^#]|url\(', page)


def test_a_run_names_its_flags_and_absent_types_and_logs_no_text(tmp_path, capsys):
    summary = two_runs(tmp_path, tmp_path / "out")
    print_summary(summary)
    out, err = capsys.readouterr()
    assert "No mention of: deed." in out and "No mention of: unicorn." in out and "deed vanished" in err
    assert summary.as_json()["by_type"]["events"] == {"deed": 0}

    with mock.patch.object(FileStore, "open", side_effect=AssertionError("an idle run opened a table")):
        _, texts = logged_run(tmp_path, tmp_path / "out")
    page = texts["report.html"]
    assert "deed vanished" in page and "nothing to tag" in page and "0.05 to 0.10: 20 mentions" in page
    assert not re.search(r"\b(Ana|Bo|Quokka|walked|zapped|wombat|oops|markup)\b", page)


def test_neither_a_failing_report_nor_a_damaged_record_fails_a_run(tmp_path, capsys):
    two_runs(tmp_path, tmp_path / "out")
    min((tmp_path / "out/_runs").iterdir()).write_text("{")
    with mock.patch("clozetag.annotate.run.run_page", side_effect=KeyError("secret")):
        summary, texts = logged_run(tmp_path, tmp_path / "out")
    err = capsys.readouterr().err
    assert (summary.exit_status, texts) == (0, {}) and "no report" in err and "secret" not in err


def test_folders_without_text_without_rows_and_of_the_first_release(tmp_path):
    two_runs(tmp_path, tmp_path / "bare", store_text=False)
    page = page_of(tmp_path / "bare", tmp_path)
    assert "<mark>walked</mark>" in page and "stores no sentences" in page and "miles" not in page

    run_annotate(write_jsonl(tmp_path / "quiet.jsonl", {"a": ""}), tmp_path / "empty", rule_model(tmp_path))
    assert "The folder has no mention" in page_of(tmp_path / "empty", tmp_path)
    (tmp_path / "begun/_clozetag").mkdir(parents=True)
    assert "no run has finished" in page_of(tmp_path / "begun", tmp_path)

    page = page_of(Path(__file__).parents[1] / "tables/format_1/tags", tmp_path)
    assert page.count("<mark>") == 4 and "exit status 3" in page


def test_from_and_to_s3(s3, s3_client, tmp_path):
    two_runs(tmp_path, f"{s3}/out")
    for _ in range(2):
        assert write_report(f"{s3}/out", f"{s3}/pages/").documents == 41
    page = s3_client.get_object(Bucket=s3.removeprefix("s3://"), Key="pages/report.html")["Body"].read()
    assert b"<mark>walked</mark>" in page


def test_only_a_report_is_replaced_and_damage_is_explained(folder, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(UsageError, match="is no report"):
        write_report(str(folder), str(tmp_path / "report.html"))
    with pytest.raises(UsageError, match="clozetag's own files"):
        write_report(str(folder), str(folder / "events/report.html"))
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "events/part-00000.parquet").write_text("damaged")
    with pytest.raises(ClozetagError, match="clozetag verify"):
        write_report(str(copy), str(tmp_path / "other.html"))


@pytest.mark.parametrize(("later", "recorded"), [(40, True), (40, False), (HISTORY_RUNS - 1, True)])
def test_every_listed_run_shows_its_flags(folder, tmp_path, later, recorded):
    """Also one whose baseline is no longer listed, and one from a release that recorded no flags."""
    out = shutil.copytree(folder, tmp_path / "out")
    usual, flagged = sorted((out / "_runs").iterdir())
    if not recorded:
        record = json.loads(flagged.read_text())
        del record["flags"]
        flagged.write_text(json.dumps(record))
    for year in range(2100, 2100 + later):
        run_id = f"{year}{usual.stem[4:]}"
        record = json.loads(usual.read_text()) | {"run_id": run_id}
        (out / f"_runs/{run_id}.json").write_text(json.dumps(record))
    row = re.search(rf'title="{flagged.stem}".*?</tr>', page_of(out, tmp_path), re.DOTALL)
    assert "deed vanished" in row[0]


def test_rejects_are_grouped_by_cause_with_a_real_example(tmp_path, monkeypatch):
    monkeypatch.setattr("clozetag.pages.overview.PAGE_ROWS", 7)
    corpus, out = tmp_path / "corpus", tmp_path / "out"
    ambiguous = [f"{day}/{month}/{year}" for year in (2019, 2020) for month in range(3, 13) for day in (1, 2)]
    for name, days in {"a": ["2026-01-05", *ambiguous], "b": ["2026-01-05", "3/4/2021", "soon"]}.items():
        write_jsonl(corpus / f"{name}.jsonl", [{"id": day, "text": "Ana left.", "day": day} for day in days])
    (corpus / "columns.csv").write_text("id,Quokka\n8,Bo left\n")
    run_annotate(corpus, out, rule_model(tmp_path), date_field="day")

    with open_tables(Folder(FileStore(str(out)))) as tables:
        causes = read_overview(tables).causes
    assert [(cause.rows, cause.sources) for cause in causes] == [(41, 2), (1, 1), (1, 1)]
    assert [cause.code for cause in causes] == ["date-order", "invalid-date", "missing-field"]
    stored = {(row["source"], row["position"], row["reason"], row["excerpt"]) for row in rows(out, "rejects")}
    assert {(one.source, one.position, one.reason, one.excerpt) for one in causes} <= stored
    page = page_of(out, tmp_path)
    for text in ("date-order", "the date 1/3/2019 is ambiguous", "position 2", "as 2026-03-31", "Quokka"):
        assert text in page

    _, texts = logged_run(tmp_path, out)
    assert not re.search("Quokka|/2019|soon", texts["report.html"])
