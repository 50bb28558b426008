"""The command and the job as a scheduler runs them: a real process, Ray, model and MLflow."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from annotate_helpers import rows, run_annotate, write_jsonl
from clozetag import Tagger
from clozetag.annotate.settings import AnnotateSettings
from clozetag.cli.annotate import print_summary
from clozetag.cli.main import main
from clozetag.settings import load_settings

ROOT = Path(__file__).parents[2]
JOB = ROOT / "jobs" / "annotate_corpus.py"
TEXTS = {
    "a": "Siemens bought Altair on Monday. Police arrested Maria Lopez in Zzyzxville.",
    "b": "😀 e\u0301  Rebels attacked Oslo,\r\nand Kofi Mensah resigned.",
    "c": "",
}


def test_the_job_tags_as_the_tagger_does_and_an_idle_run_loads_nothing(corpus, out, tiny_model, tmp_path):
    from mlflow import MlflowClient

    write_jsonl(corpus / "a.jsonl", TEXTS)
    (scratch := tmp_path / "scratch").mkdir()
    store = f"sqlite:///{tmp_path}/mlflow/runs.db"
    environment = os.environ | {"MLFLOW_TRACKING_URI": store, "TMPDIR": str(scratch)}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done

    job = run(JOB, f"input={corpus}", f"output={out}", f"model={tiny_model}")
    assert "Tagged 3 documents" in job.stdout and "of start-up" in job.stdout
    assert "Tagging 3 documents (20 words)." in job.stderr
    tagger = Tagger.load(tiny_model)
    documents = dict(zip(TEXTS, tagger.tag(TEXTS.values()), strict=True))
    for table in ("events", "entities"):
        found = {
            (r["doc_id"], r["type"], r["start_char"], r["end_char"], r["text"]) for r in rows(out, table)
        }
        assert found and found == {
            (doc_id, mention.type, mention.start_char, mention.end_char, mention.text)
            for doc_id, document in documents.items()
            for mention in getattr(document, table)
        }

    client = MlflowClient(store)
    [logged] = client.search_runs([client.get_experiment_by_name("clozetag").experiment_id])
    assert (logged.info.status, logged.data.params["model_id"]) == ("FINISHED", tagger.manifest.model_id)
    assert str(corpus) in logged.data.params["input"]
    people = sum(row["type"] == "person" for row in rows(out, "entities"))
    assert logged.data.metrics["by_type.entities.person"] == people
    assert logged.data.metrics["documents.tagged"] == 3 and logged.data.metrics["words_per_second"] > 0

    idle = run(
        sys.executable, "-X", "importtime", "-m", "clozetag", "annotate", corpus, "--output", out, "--json"
    )
    assert json.loads(idle.stdout)["documents"] == {"tagged": 0, "unchanged": 3, "removed": 0, "rejected": 0}
    imported = {line.rpartition("|")[2].strip() for line in idle.stderr.splitlines()}
    assert "typer" in imported and not imported & {"ray", "torch", "spacy", "pyarrow", "duckdb", "mlflow"}

    elsewhere = [
        path for path in tmp_path.rglob("*") if path.is_file() and not {corpus, out} & set(path.parents)
    ]
    assert elsewhere and not any(b"Zzyzxville" in path.read_bytes() for path in elsewhere)
    assert not list(scratch.glob("clozetag*"))


def test_a_first_dry_run_times_the_model(corpus, out, tiny_model):
    write_jsonl(corpus / "a.jsonl", TEXTS)
    summary = run_annotate(corpus, out, tiny_model, dry_run=True)
    assert (summary.documents.tagged, summary.words, out.exists()) == (3, 20, False)
    assert summary.estimated_seconds > 0


def test_the_committed_settings_name_the_sample_corpus():
    settings = load_settings(AnnotateSettings, ROOT / "conf" / "annotate.yaml")
    assert (ROOT / settings.input[0]).is_file() and settings.model is None


def test_the_summary_names_what_a_user_would_miss(corpus, out, model, capsys):
    write_jsonl(corpus / "\x1b[2J[red].jsonl", ["{"])
    (corpus / "b.jsonl").write_bytes('{"text": "Ana waved."}\n{"text": "café"}\n'.encode("cp1252"))
    (corpus / "scan.pdf").touch()
    print_summary(run_annotate([corpus, corpus / "absent"], out, model))
    printed = "".join(capsys.readouterr())
    for expected in ("No mention of: unicorn", "1 .pdf", "encoding=cp1252", "absent does not exist", "[red]"):
        assert expected in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_status_forget_and_verify(corpus, out, model, as_json, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["clozetag", *map(str, arguments), *as_json])
        with pytest.raises(SystemExit) as caught:
            main()
        printed = capsys.readouterr().out
        assert not as_json or json.loads(printed)
        return caught.value.code, printed

    write_jsonl(corpus / "a.jsonl", {"a": "Ana waved.", "b": "Bo waved."})
    run_id = run_annotate(corpus, out, model).run_id
    assert run_id in run("status", out)[1]
    assert (run("forget", out, "a")[0], len(rows(out, "events"))) == (0, 1)
    assert run("verify", out)[0] == 0
    next(out.glob("events/*")).unlink()
    status, printed = run("verify", out)
    assert status == 1 and "missing" in printed
