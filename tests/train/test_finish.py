import shutil
from dataclasses import replace

import pytest

from clozetag import Tagger
from clozetag.document import Document, Mention
from clozetag.evaluate.scores import score
from clozetag.labels.examples import Example, Label, in_order
from clozetag.model.manifest import read_manifest
from clozetag.train.finish import finish
from clozetag.train.inputs import load_inputs
from models import tiny_settings


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


@pytest.fixture(scope="module")
def inputs():
    inputs = load_inputs(tiny_settings("", ""))
    return replace(inputs, examples=inputs.examples[::5])


def test_the_saved_model_has_the_precision_asked_of_it_on_the_sample(folder, inputs):
    texts = [one.text for one in inputs.examples]
    before = list(Tagger.load(folder).tag(texts))
    # Only the surer half of its names are right, so a threshold among them must be found.
    middle = sorted(one.score for document in before for one in document.entities)[len(texts) // 2]
    sure = ([one for one in document.entities if one.score > middle] for document in before)
    dev = [
        Example(text, entities=in_order(map(Label.of, some))) for text, some in zip(texts, sure, strict=True)
    ]
    assert score(dev, before).entities.precision < 0.9

    old_id = read_manifest(folder).model_id
    card = finish(folder, tiny_settings("", "", dev="dev", precision=0.95), replace(inputs, dev=dev))
    after = score(dev, Tagger.load(folder).tag(texts)).entities
    assert after.precision >= 0.95 and after.recall > 0.9
    assert card.scores["dev"]["entities"]["f1"] == after.f1
    assert not [line for line in card.training["precision_missed"] if line.startswith("all entities")]
    assert read_manifest(folder).model_id != old_id


def test_a_precision_that_cannot_be_reached_is_reported(folder, inputs, capsys):
    tagged = Tagger.load(folder).tag(one.text for one in inputs.examples)
    # Each text comes twice, once with no label, so no threshold gives a precision over a half.
    dev = [
        Example(document.text, entities=labels)
        for document in tagged
        for labels in (in_order(map(Label.of, document.entities)), ())
    ]
    card = finish(folder, tiny_settings("", "", dev="dev", precision=0.9), replace(inputs, dev=dev))
    warning = capsys.readouterr().err
    assert "precision=0.9 was not reached" in warning
    assert "all entities: 0.50" in warning and "person: " in warning
    assert "events: the sample has no labels" in warning
    assert all(line in warning for line in card.training["precision_missed"])


@pytest.mark.parametrize(("differences", "runtime"), [(0, "int8"), (1000, "fp32")])
def test_int8_is_given_up_if_it_disagrees_with_fp32(differences, runtime, folder, inputs, monkeypatch):
    def tag(tagger, texts):
        for number, text in enumerate(texts):
            type_ = tagger.runtime if number < differences else "same"
            yield Document(text, [(0, len(text))], [Mention(type_, text, 0, len(text), 1)], [])

    monkeypatch.setattr(Tagger, "tag", tag)
    assert finish(folder, tiny_settings("", ""), inputs).agreement == (not differences)
    assert Tagger.load(folder).runtime == runtime
