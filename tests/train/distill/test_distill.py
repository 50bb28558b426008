import json
import shutil
from pathlib import Path

import pytest

from clozetag import Tagger
from clozetag.errors import ClozetagError, UsageError
from clozetag.evaluate.run import evaluate
from clozetag.evaluate.settings import EvaluateSettings
from clozetag.model.manifest import read_manifest
from clozetag.model.starter import DATA
from clozetag.train.distill.run import distill
from clozetag.train.distill.settings import DistillSettings


def test_it_learns_both_sections_and_says_how_well(distilled, tiny_model):
    scores = evaluate(EvaluateSettings(examples=str(DATA / "examples.jsonl"), model=distilled.model))
    assert min(scores.events.f1, scores.entities.f1) > 0.8
    assert distilled.agreement["entities"]["by_type"]["date"]["labelled"] > 0
    assert distilled.agreement["entities"]["f1"] > 0.5
    assert min(distilled.sentences.values()) > 0
    assert distilled.teacher_id == read_manifest(tiny_model).model_id != distilled.model_id


def test_the_folders_layout(distilled):
    folder = Path(distilled.model)
    names = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
    assert names == {
        *("clozetag.json", "design.json", "card.json"),
        *("student/model.safetensors", "student/tokenizer.json"),
    }
    assert len({(folder / name).stat().st_mode for name in names}) == 1
    manifest = json.loads((folder / "clozetag.json").read_text())
    assert (manifest["format_version"], manifest["kind"]) == (3, "student")
    assert not Path(f"{folder}.checkpoints").exists()


def test_it_loads_from_its_mlflow_run(distilled):
    assert Tagger.load(f"runs:/{distilled.mlflow_run_id}/model").manifest.model_id == distilled.model_id


def test_a_damaged_student_is_refused(distilled, tmp_path):
    copy = shutil.copytree(distilled.model, tmp_path / "copy")
    (copy / "student" / "tokenizer.json").write_text("{")
    with pytest.raises(ClozetagError, match="damaged"):
        Tagger.load(copy)


def test_mistakes_are_refused_before_any_work(distilled, tiny_model, tmp_path):
    (tmp_path / "short.txt").write_text("One sentence.")
    good = {
        "model": str(tiny_model),
        "corpus": (str(tmp_path / "short.txt"),),
        "output": str(tmp_path / "new"),
    }
    for change, message in (
        ({}, "at least 10"),
        ({"model": distilled.model}, "distilled already"),
        ({"output": str(tiny_model)}, "teacher's folder"),
        ({"corpus": (str(tmp_path / "gone"),)}, "gone"),
    ):
        with pytest.raises(UsageError, match=message):
            distill(DistillSettings(**good | change))
    assert not (tmp_path / "new").exists()
