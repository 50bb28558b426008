import json
from importlib.resources import files

import pytest

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.evaluate.run import evaluate
from clozetag.evaluate.settings import EvaluateSettings
from clozetag.services.tracking.store import TrackingStore

STARTER_EXAMPLES = files("clozetag.model") / "starter_data/examples.jsonl"


def test_a_model_is_right_about_its_own_tags_and_misses_an_added_label(tiny_model, tmp_path, capsys):
    texts = [json.loads(line)["text"] for line in STARTER_EXAMPLES.read_text("utf-8").splitlines()[::4]]
    rows = [
        {
            "text": document.text,
            "entities": [
                {"type": m.type, "start": m.start_char, "end": m.end_char, "text": m.text}
                for m in document.entities
            ],
        }
        for document in Tagger.load(tiny_model).tag(texts)
    ]
    count = sum(len(row["entities"]) for row in rows)
    assert count
    rows.append({"text": "it is so", "entities": [{"type": "filler", "text": "so"}]})
    examples, errors = tmp_path / "examples.jsonl", tmp_path / "new" / "errors.jsonl"
    examples.write_text("\n".join(map(json.dumps, rows)))

    evaluation = evaluate(EvaluateSettings(examples=str(examples), model=str(tiny_model), errors=str(errors)))

    result = evaluation.as_json()
    assert "events" not in result
    assert result["entities"]["precision"] == 1
    assert result["entities"]["recall"] == result["entities"]["candidate_recall"] == count / (count + 1)
    assert result["entities"]["by_type"]["filler"]["labelled"] == 1
    assert "no type 'filler'" in capsys.readouterr().err
    [error] = map(json.loads, errors.read_text().splitlines())
    assert (error["line"], error["error"]) == (len(rows), "missed")
    assert "mlflow ui" in evaluation.mlflow_hint
    run = TrackingStore.from_environment().client().get_run(evaluation.mlflow_hint.split()[2].rstrip("."))
    assert run.info.run_name.startswith("evaluate model 2")
    assert {"model_id", "model_reference", "examples_id"} <= run.data.params.keys()
    assert {"all.entities.f1", "entities.f1_low", "entities.by_type.filler.recall"} <= run.data.metrics.keys()


def test_errors_never_overwrite_the_examples(tmp_path):
    (tmp_path / "examples.jsonl").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path / "examples.jsonl")
    with pytest.raises(UsageError, match="overwritten"):
        evaluate(EvaluateSettings(examples=str(tmp_path / "examples.jsonl"), errors=str(tmp_path / "link")))


def test_an_unknown_type_to_score_is_refused(tiny_model):
    with pytest.raises(UsageError, match="no type 'zebra'"):
        evaluate(EvaluateSettings(examples=str(STARTER_EXAMPLES), model=str(tiny_model), types=["zebra"]))
