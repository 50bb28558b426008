"""A model's arithmetic follows its own config, and not the code's present defaults."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from clozetag import Tagger
from clozetag.model import cloze
from clozetag.model.constants import Constants, StudentConstants
from clozetag.model.migrations import migrate_config
from stored_models import TEXT, thaw

STORED = Path(__file__).parent / "stored"


def keys(values):
    return {key: keys(value) if isinstance(value, dict) else None for key, value in values.items()}


@pytest.mark.parametrize(("name", "constants"), [("cloze_1", Constants), ("student_2", StudentConstants)])
def test_an_old_config_takes_no_constant_from_the_defaults(name, constants):
    stored = json.loads((STORED / name / "design.json").read_text())
    assert "constants" not in stored
    assert "max_span_words" not in stored  # So it has no span head, nor a use for that head's constants.
    assert keys(migrate_config(stored)["constants"]) == keys(constants().model_dump(exclude={"spans"}))


def test_a_new_model_stores_every_constant(tiny_model):
    stored = json.loads((tiny_model / "design.json").read_text())
    assert stored["constants"] == Constants().model_dump(mode="json")


def outputs(model):
    """All that the model computes of a text, also what no mention shows."""
    tagger = Tagger.load(model, runtime="fp32")
    found = [repr(list(tagger.tag([TEXT])))]
    if stages := tagger.cloze:
        passages, detector = stages.preprocessor.passages([TEXT]), stages.network.heads.events
        (features,) = stages.network.extractor.extract(passages)
        with torch.no_grad():
            identified = detector.identify([features.events])
            inputs = detector.localizer_inputs(identified, [(0, 0)], None)
            found += identified.logits.tolist(), detector.localizer.emissions(*inputs)[0].tolist()
            found += [stages.network.heads.entities(features.entities).tolist()]
        second = stages.network.extractor.second_pass(passages, [(0, ("An event.", "Somebody goes away."))])
        found += [second[0].tolist()]
    return found


def changed(value):
    return 1 if isinstance(value, int) else (np.array(value) / 4 + 0.5).tolist()


@pytest.mark.parametrize("name", ["cloze_3", "student_2"])
def test_every_stored_constant_is_used(name, tmp_path, monkeypatch):
    monkeypatch.setattr(cloze, "PosTagger", cache(cloze.PosTagger))  # It takes a second to load.
    model = thaw(STORED / name, tmp_path / "model")
    config = migrate_config(json.loads((model / "design.json").read_text()))
    for type_ in config["ontology"]["entities"].values():
        type_["terms"] = ["Lima"]
    groups = config["constants"].values() if name == "cloze_3" else [config["constants"]]

    def outputs_now():
        (model / "design.json").write_text(json.dumps(config))
        return outputs(model)

    before = outputs_now()
    for group in groups:
        for key, value in group.items():
            group[key] = changed(value)
            assert outputs_now() != before, key
            group[key] = value
