import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from clozetag.cli.arguments import job_settings
from clozetag.cli.main import app, main

ROOT = Path(__file__).parents[2]
TEXT = "Siemens bought Altair on Monday. [/bold] x=1 \x1b[2J"
HEAVY = {"ray", "torch", "transformers", "spacy", "mlflow", "numpy", "pyarrow"}


@pytest.fixture
def clozetag(monkeypatch, capsys):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["clozetag", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("command", [command.name for command in app.registered_commands])
def test_help_has_an_example(clozetag, command):
    status, out, _ = clozetag(command, "--help")
    assert status == 0 and f"clozetag {command} " in out.partition("Example")[2]


def test_no_summary_is_cut_short(clozetag, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = clozetag("--help")[1].partition("Commands:")[2]
    assert "promote" in commands and "..." not in commands


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "clozetag", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & HEAVY


def test_tag_gives_what_the_tagger_does(clozetag, tiny_model):
    from clozetag import Tagger

    (expected,) = Tagger.load(tiny_model).tag([TEXT])
    status, out, err = clozetag("tag", "--model", tiny_model, "--json", TEXT)
    assert (status, err) == (0, "")
    found = json.loads(out)
    assert found["text"] == TEXT and expected.events + expected.entities
    assert [(one["type"], one["text"]) for one in found["events"] + found["entities"]] == [
        (one.type, one.text) for one in expected.events + expected.entities
    ]
    assert clozetag("tag", "--model", tiny_model, "--json", stdin=TEXT.encode("utf-8-sig"))[1] == out

    shown = clozetag("tag", "--model", tiny_model, TEXT)[1]
    assert all(f"{one.text}: {one.type}]" in shown for one in expected.events) and "\x1b" not in shown


def test_evaluate_prints_one_object_or_a_table(clozetag, tiny_model, tmp_path):
    from clozetag.model.manifest import read_manifest

    kind = read_manifest(tiny_model).event_types[0]
    examples = tmp_path / "examples.jsonl"
    examples.write_text(json.dumps({"text": "It fell.", "events": [{"type": kind, "text": "fell"}]}))
    (tmp_path / "c.yaml").write_text(f"examples: {examples}\nmodel: absent")
    command = [sys.executable, "-m", "clozetag", "evaluate", "--config", tmp_path / "c.yaml", "--json"]
    done = subprocess.run([*command, f"model={tiny_model}", f"types={kind}"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    f1 = json.loads(done.stdout)["events"]["f1"]

    out = clozetag("evaluate", examples, "--model", tiny_model, f"types={kind}")[1]
    (total,) = (line for line in out.splitlines() if line.startswith("all types"))
    assert total.split()[4:6] == [f"{100 * f1:.1f}", "1"] and "mlflow ui" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "--output", "m"], "No ontology was given"),
        (["train", "absent.yaml", "--output", "m"], "absent.yaml"),
        (["train", "a.yaml", "--output", "m", "sed=1"], "Did you mean seed?"),
        (["train", "my", "types.yaml"], "Expected one ontology"),
        (["evaluate", "a.jsonl", "--model", "absent"], "no model at"),
        (["evaluate", "--config", "absent.yaml"], "Cannot read absent.yaml"),
        (["tag", "--model", "absent", "Hello."], "no model at"),
        (["tag", "--runtime", "fast", "Hello."], "int8"),
        (["tag"], "not UTF-8"),
    ],
)
def test_mistakes_get_a_message_and_status_2(clozetag, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, out, err = clozetag(*arguments, stdin="café au lait".encode("cp1252"))
    assert (status, out) == (2, "")
    assert message in err and "Traceback" not in err


def test_the_training_job_is_runnable_and_its_settings_name_files_that_exist(monkeypatch, tmp_path):
    from clozetag.train.settings import TrainSettings

    script = ROOT / "jobs/train_models.py"
    monkeypatch.setattr(sys, "argv", [str(script)])
    monkeypatch.chdir(tmp_path)
    settings = job_settings(TrainSettings, "train.yaml", ["seed=7"])
    assert os.access(script, os.X_OK) and settings.seed == 7
    assert (ROOT / settings.ontology).is_file() and (ROOT / settings.examples).is_file()
