"""Every method of P4E, from the settings to a saved model that has learned its examples."""

import json

import pytest

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.model.folder import read_config
from models import write_model

TRIGGERS = {"purchase": ["bought", "acquired"], "layoff": ["dismissed", "laid off"]}
SUBJECTS = ["The company", "A bank", "Yesterday the city", "Her old school"]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("task")
    rows = [
        {"text": f"{subject} {trigger} them all.", "events": [{"type": name, "text": trigger}]}
        for name, triggers in TRIGGERS.items()
        for trigger in triggers
        for subject in SUBJECTS
    ]
    rows += [{"text": f"{subject} saw them all.", "events": []} for subject in SUBJECTS]
    (folder / "examples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "ontology.yaml").write_text(
        "events:\n  purchase: {description: One buys.}\n  layoff: [firing, loss]\n"
    )
    return rows, {"ontology": str(folder / "ontology.yaml"), "examples": str(folder / "examples.jsonl")}


def paper(**events):
    fit = {"rounds": 50, "epochs": 0, "batch_size": 10, "backbone_rate": 4e-3, "head_rate": 0.03}
    return {"recipe": "paper", "events": events, "fit": fit}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"fit": {"tuned_layers": 1, "rounds": 30}},
        paper(),
        paper(loss="margin", localizer="crf", condition="description", combine="max"),
        paper(identifier="cls", loss="cross_entropy", localizer="qa", condition="verbalizer"),
        paper(identifier="enumerate", localizer="span"),
        paper(verbalizers="automatic", most_words=2, combine="weighted", template="It is a [MASK]."),
    ],
    ids=["default", "tuned", "paper", "margin", "cls", "enumerate", "automatic"],
)
def test_learns_its_examples(changes, task, tiny_backbone, tmp_path):
    rows, files = task
    tagger = Tagger.load(write_model(tiny_backbone, tmp_path / "model", **files, **changes))
    found = [
        [{"type": m.type, "text": m.text} for m in one.events] for one in tagger.tag(r["text"] for r in rows)
    ]
    assert found == [row["events"] for row in rows]
    if changes.get("events", {}).get("verbalizers"):
        assert set(read_config(tmp_path / "model").ontology.events["layoff"].words) <= {
            *TRIGGERS["layoff"],
            *TRIGGERS["purchase"],
        }


def test_gold_types_skip_identification(task, tiny_backbone, tmp_path):
    tagger = Tagger.load(write_model(tiny_backbone, tmp_path / "model", **task[1]))
    text = "A bank bought them all."
    assert {mention.type for mention in tagger.cloze.localize(text, {"layoff"}).events} == {"layoff"}
    assert tagger.cloze.localize(text, set()).events == []


def test_the_paper_recipe_needs_examples(task, tiny_backbone, tmp_path):
    with pytest.raises(UsageError, match="--examples"):
        write_model(
            tiny_backbone, tmp_path / "model", ontology=task[1]["ontology"], examples=None, recipe="paper"
        )
