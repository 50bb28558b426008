"""Every way to a cloze model's mentions goes through the cleaning stage."""

import json

import pytest

from clozetag import Tagger
from clozetag.labels.examples import Example, sentence_examples
from clozetag.model.explainer import Explainer
from clozetag.model.folder import read_config
from clozetag.model.migrations import migrate_config
from clozetag.model.starter import DATA
from models import write_model

PLAIN = "Gunmen attacked a police post outside Maiduguri on Thursday."
STORED = (
    '<p title="Oslo. Bern">Gunmen at\xadtacked a police post outside <b>Maidu&#103;uri</b> on Thursday.</p>'
)


@pytest.fixture(scope="module")
def tagger(tiny_model):
    return Tagger.load(tiny_model)


def test_stored_text_is_tagged_as_its_clean_text(tagger):
    plain, stored = ([*one.events, *one.entities] for one in tagger.tag([PLAIN, STORED]))
    assert [(one.type, one.score) for one in stored] == [(one.type, one.score) for one in plain]
    assert [one.text for one in stored] == ["at\xadtacked", "Maidu&#103;uri", "Thursday"]


def test_candidates_gold_types_and_explanations_agree(tagger, tiny_model):
    (document,), (candidates,) = tagger.tag([STORED]), tagger.cloze.candidates([STORED])
    assert {(one.start_char, one.end_char) for one in document.entities} <= set(candidates)
    assert [one.text for one in sentence_examples([Example(STORED)], "en")] == [STORED]
    assert [one.text for one in tagger.cloze.localize(STORED, {"attack"}).events] == ["at\xadtacked"]
    _, *names = Explainer(tagger.cloze, tiny_model).explain(document)
    assert [(one.start_char, one.end_char) for one in names] == candidates
    tagged = [one.text for one in names if any(type_.tagged for type_ in one.types)]
    assert tagged == [one.text for one in document.entities]


def test_a_model_records_the_types_labelled_in_addresses(tiny_backbone, tiny_model, tmp_path):
    row = {"text": "See www.tern.example now.", "entities": [{"type": "organization", "text": "tern"}]}
    examples = tmp_path / "examples.jsonl"
    examples.write_text(
        "\n".join([*(DATA / "examples.jsonl").read_text().splitlines()[:20], json.dumps(row)])
    )
    model = write_model(tiny_backbone, tmp_path / "model", examples=str(examples), fit={"rounds": 1})
    assert read_config(model).address_types == ("organization",)
    assert read_config(tiny_model).address_types == ()


def test_an_older_model_keeps_the_addresses_among_its_terms():
    entities = {"site": {"terms": ["www.tern.example"]}, "city": {"terms": ["Riga"]}}
    assert migrate_config({"ontology": {"entities": entities}})["address_types"] == ("site",)
