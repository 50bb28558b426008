import json

import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer
from typer.testing import CliRunner

from clozetag import Tagger
from clozetag.cli.main import app
from clozetag.model.explainer import Explainer
from models import write_model

TEXT = "Gunmen attacked a police post outside Maiduguri on Thursday. The Nobel Prize went to nobody."


def tag(model, *arguments, **options):
    return CliRunner().invoke(app, ["tag", "--model", str(model), *arguments], **options)


def test_the_explanation_agrees_with_the_mentions(tiny_model):
    result = json.loads(tag(tiny_model, "--explain", "--json", input=TEXT).stdout)
    questions = result.pop("explanation")
    assert result == json.loads(tag(tiny_model, "--json", TEXT).stdout)
    assert all(TEXT[one["start_char"] : one["end_char"]] == one["text"] for one in questions)
    names = [one for one in questions if one["kind"] != "events"]
    tagged = [(one["text"], t["type"], t["score"]) for one in names for t in one["types"] if t["tagged"]]
    assert tagged == [(m["text"], m["type"], pytest.approx(m["score"], abs=1e-4)) for m in result["entities"]]
    assert "Nobel Prize" in [one["text"] for one in names]
    best = questions[0]["types"][0]
    assert (best["type"], best["trigger"], best["tagged"]) == ("attack", "attacked", True)
    assert best["score"] == pytest.approx(result["events"][0]["score"], abs=1e-4)


def test_fillers_are_those_of_transformers_and_triggers_need_no_evidence(tiny_backbone, tmp_path):
    changes = {"encoder": {"packed": False}, "events": {"evidence": False}, "entities": {"none": False}}
    folder = write_model(tiny_backbone, tmp_path / "model", fit={"rounds": 2, "runtime": "fp32"}, **changes)
    tagger, text = Tagger.load(folder, runtime="fp32"), "Russia shelled the port."
    events, name = Explainer(tagger.cloze, folder).explain(*tagger.tag([text]))
    assert all(one.trigger is None or one.trigger in text for one in events.types)
    assert {one.margin for one in name.types} == {None}
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    ids = tokenizer.encode(f" {text} Russia is a<mask>.", return_tensors="pt")
    with torch.no_grad():
        logits = AutoModelForMaskedLM.from_pretrained(tiny_backbone)(ids).logits
    shares = logits[ids == tokenizer.mask_token_id][0].softmax(dim=0)
    assert name.prompts[0].prompt == "Russia is a [MASK]." and len(name.prompts[0].fillers) == 6
    for filler in name.prompts[0].fillers:
        (piece,) = tokenizer.encode(" " + filler.word, add_special_tokens=False)
        assert filler.probability == pytest.approx(float(shares[piece]), rel=1e-3)


def test_in_a_terminal(tiny_model):
    shown = tag(tiny_model, "--explain", TEXT + " \x1b[2J [bold]Oslo").stdout
    assert "events: tagged attack" in shown and "Maiduguri is a [MASK]." in shown and "\x1b" not in shown


def test_a_student_has_nothing_to_explain(tiny_model, tmp_path):
    content = json.loads((tiny_model / "clozetag.json").read_text()) | {"kind": "student"}
    (tmp_path / "clozetag.json").write_text(json.dumps(content))
    assert "distilled model" in str(tag(tmp_path, "--explain", TEXT).exception)
