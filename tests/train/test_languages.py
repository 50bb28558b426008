import json

import pytest

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.labels.ontology_file import load_ontology
from clozetag.train.hybrid import token_tagger
from clozetag.train.inputs import load_inputs
from clozetag.train.settings import TrainSettings
from models import write_model

TEXT = "Am 3. Mai kaufte Siemens eine Firma in Kassel."


def write_ontology(tmp_path, language, types="events: [acquisition]\nentities: [location, date]"):
    (tmp_path / "o.yaml").write_text(f"language: {language}\n{types}")
    return str(tmp_path / "o.yaml")


def test_the_user_wins_over_the_recipe_and_the_language(tmp_path):
    values = {"ontology": write_ontology(tmp_path, "de"), "output": "out"}
    default = TrainSettings(**values)
    assert "german" in default.encoder.backbone and default.entities.pos_model == "de_core_news_sm"
    inputs = load_inputs(default)
    assert "Der" in " ".join(inputs.plain).split() and any("3. Mai" in one for one in inputs.news)
    paper = TrainSettings(**values, recipe="paper", events={"null_word": "kein"})
    assert (paper.encoder.backbone, paper.events.template) == (
        default.encoder.backbone,
        default.events.template,
    )
    assert (paper.events.null_word, paper.raw_text.templates, paper.encoder.packed) == ("kein", (), False)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_another_language_is_refused_with_the_settings_that_it_lacks(tmp_path, recipe):
    ontology = write_ontology(tmp_path, "fr", "entities: [lieu]")
    with pytest.raises(UsageError, match="For French") as refusal:
        load_inputs(
            TrainSettings(ontology=ontology, output="out", recipe=recipe, entities={"pos_model": "x"})
        )
    keys = [line.split(":")[0].strip() for line in str(refusal.value).splitlines()[1:]]
    assert keys == ["encoder.backbone", "entities.templates"]


OWN = {
    "events": {"template": "Het gaat over een [MASK].", "null_word": "geen"},
    "entities": {"pos_model": "de_core_news_sm", "templates": ["[TOKEN] is een [MASK]."]},
}


@pytest.mark.parametrize(("language", "changes"), [("de", {}), ("nl", OWN)])
def test_a_model_keeps_its_language(tiny_backbone, tmp_path, language, changes):
    labels = {
        "events": [{"type": "acquisition", "text": "kaufte"}],
        "entities": [{"type": "location", "text": "Kassel"}],
    }
    text = TEXT if language == "de" else TEXT.replace("Am 3. Mai", "Gestern")
    (tmp_path / "e.jsonl").write_text(json.dumps({"text": text, **labels}))
    files = {"ontology": write_ontology(tmp_path, language), "examples": str(tmp_path / "e.jsonl")}
    tagger = Tagger.load(write_model(tiny_backbone, tmp_path / "model", **files, **changes))
    (document,) = tagger.tag([text])
    assert document.sentences == [(0, len(text))]
    assert [one.text for one in document.events] == ["kaufte"]
    assert ("location", "Kassel") in [(one.type, one.text) for one in document.entities]
    config = tagger.cloze.network.config
    assert config.ontology.language == language and (language == "de" or config.none_words)


def test_a_hybrids_source_is_split_by_the_rules_of_its_language(tmp_path):
    row = {"text": TEXT, "entities": [{"type": "location", "text": "Kassel"}]}
    (tmp_path / "source.jsonl").write_text(json.dumps(row))
    ontology = load_ontology(write_ontology(tmp_path, "de"))
    assert [one.text for one in token_tagger._source(str(tmp_path / "source.jsonl"), {}, ontology)] == [TEXT]
