import json
import shlex
import subprocess
import sys

import pytest

from clozetag.annotate.settings import AnnotateSettings
from clozetag.cli.main import main
from clozetag.labels.examples import load_examples
from clozetag.labels.ontology_file import load_ontology
from clozetag.settings import load_settings
from clozetag.train.settings import TrainSettings

CONLL = "Tern B-ORG\nbought B-BUY\n\x1b[2J O\n"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["clozetag", *shlex.split(command)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run


def test_a_new_project_is_ready_and_its_check_loads_no_model(run, tmp_path, monkeypatch):
    status, out, _ = run("init 'my project'")
    assert status == 0 and "cd 'my project'" in out
    monkeypatch.chdir(tmp_path / "my project")
    train = load_settings(TrainSettings, "conf/train.yaml")
    annotate = load_settings(AnnotateSettings, "conf/annotate.yaml")
    assert (annotate.model, annotate.input) == (train.output, train.corpus) and train.output in out
    assert load_examples("held-out.jsonl", load_ontology(train.ontology))

    arguments = "-X importtime -m clozetag check --config conf/train.yaml --dev held-out.jsonl --strict"
    done = subprocess.run([sys.executable, *arguments.split()], capture_output=True, text=True, check=True)
    assert "0 errors, 0 warnings" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"torch", "ray", "spacy", "transformers", "mlflow"}


def test_init_replaces_nothing(run, tmp_path):
    (tmp_path / "ontology.yaml").write_text("mine")
    (tmp_path / "conf").write_text("a file")
    status, _, err = run("init .")
    assert status == 2 and "ontology.yaml, conf" in err
    assert {path.read_text() for path in tmp_path.iterdir()} == {"mine", "a file"}
    assert [run("init new")[0], run("init new")[0]] == [0, 0]


def test_import_keeps_standard_output_for_the_examples(run, tmp_path):
    (tmp_path / "a.txt").write_text(CONLL)
    status, out, err = run("import a.txt --events buy --rename ORG=company")
    assert status == 0 and "company 1" in err and "\x1b" not in out + err
    assert json.loads(out)["events"] == [{"type": "BUY", "start": 5, "end": 11, "text": "bought"}]
    assert run("import a.txt --rename ORG")[0] == run("import a.txt --json")[0] == 2


def test_import_replaces_a_file_only_by_force_and_never_its_input(run, tmp_path):
    (tmp_path / "a.txt").write_text(CONLL)
    (tmp_path / "mine.jsonl").write_text("mine")
    assert run("import a.txt --output mine.jsonl")[0] == run("import a.txt --output a.txt --force")[0] == 2
    assert (tmp_path / "mine.jsonl").read_text() == "mine"
    status, out, _ = run("import a.txt a.txt --format CoNLL --output mine.jsonl --force --json")
    assert status == 0 and json.loads(out)["examples"] == len(load_examples("mine.jsonl")) == 2


def test_checks_exit_status(run, tmp_path):
    (tmp_path / "o.yaml").write_text("events: {raid: [attack], strike: [attack]}")
    status, out, err = run("check o.yaml --json")
    assert (status, err) == (0, "")
    assert [(one["check"], one["line"]) for one in json.loads(out)["warnings"]] == [("shared-word", 1)]
    assert run("check o.yaml --strict")[0] == 2
    status, out, _ = run("check o.yaml --examples missing.jsonl --json")
    assert status == 2 and json.loads(out)["errors"][0]["file"] == "missing.jsonl"


def test_check_refuses_a_language_that_train_would(run, tmp_path):
    (tmp_path / "o.yaml").write_text("entities: [ville]\nlanguage: fr")
    status, out, _ = run("check o.yaml")
    assert status == 2 and "o.yaml, line 2" in out and "entities.pos_model" in out
