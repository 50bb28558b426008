import pickle
import pkgutil
import shutil
import tomllib
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from clozetag import Tagger

TEXTS = ["Gunmen attacked a police post outside Maiduguri on Thursday.", "", "  Russia  shelled\nthe port."]


def spans(group):
    return [(span.label_, span.start_char, span.end_char) for span in group]


def places(mentions):
    return [(one.type, one.start_char, one.end_char) for one in mentions]


@pytest.fixture(scope="module", autouse=True)
def _entry_point():
    """As spaCy loads it. An editable install may be older than pyproject.toml."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    pkgutil.resolve_name(project["entry-points"]["spacy_factories"]["clozetag"])


@pytest.fixture(scope="module")
def nlp(tiny_model):
    nlp = spacy.blank("en")
    nlp.add_pipe("clozetag", config={"model": str(tiny_model)})
    return nlp


@pytest.fixture(scope="module")
def documents(tiny_model):
    documents = list(Tagger.load(tiny_model).tag(TEXTS))
    assert documents[0].events and len(documents[0].entities) > 1
    return documents


def test_docs_get_the_taggers_mentions(nlp, documents):
    for doc, document in zip(nlp.pipe(TEXTS, batch_size=2), documents, strict=True):
        assert spans(doc.spans["events"]) == places(document.events)
        assert spans(doc.ents) == spans(doc.spans["entities"]) == places(document.entities)
        (stored,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
        scores = [one.score for one in document.events]
        assert list(stored.spans["events"].attrs["scores"]) == pytest.approx(scores, abs=1e-4)


def test_mentions_within_one_token(nlp, documents):
    doc = nlp(Doc(nlp.vocab, words=[TEXTS[0]], spaces=[False]))
    assert [span.text for span in doc.spans["entities"]] == [TEXTS[0]] * len(documents[0].entities)
    assert doc.spans["entities"].attrs["offsets"] == [place[1:] for place in places(documents[0].entities)]
    assert len(doc.ents) == 1


def test_earlier_entities_stay_unless_they_overlap(nlp, documents):
    doc = nlp.make_doc(TEXTS[0])
    doc.ents = [doc.char_span(18, 29, "kept"), doc.char_span(30, 47, "displaced")]
    assert set(spans(nlp(doc).ents)) == {("kept", 18, 29), *places(documents[0].entities)}


def test_a_saved_pipeline_needs_no_other_copy_of_the_model(tiny_model, documents, tmp_path):
    nlp = spacy.blank("en")
    model = shutil.copytree(tiny_model, tmp_path / "model")
    nlp.add_pipe("clozetag", config={"model": str(model), "set_ents": False, "prefix": "news_"})
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(model)
    loaded = spacy.load(tmp_path / "pipeline")
    loaded.to_disk(tmp_path / "pipeline")
    doc = loaded(TEXTS[0])
    assert not doc.ents and spans(doc.spans["news_entities"]) == places(documents[0].entities)
    copy = pickle.loads(pickle.dumps(loaded.get_pipe("clozetag")))
    doc = copy(loaded.make_doc(TEXTS[0]))
    assert spans(doc.spans["news_events"]) == places(documents[0].events)
