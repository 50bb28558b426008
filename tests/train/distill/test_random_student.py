"""A student with random weights: every answer hangs on all that it reads. A trained one hides faults."""

import pytest
import torch

from clozetag.document import Document, Mention
from clozetag.labels.examples import Label
from clozetag.labels.ontology import EventType, Ontology
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.starter import DATA
from clozetag.model.student import model as student
from clozetag.model.student.config import StudentConfig
from clozetag.model.student.model import Student
from clozetag.model.student.network import Size
from clozetag.model.student.word_features import WordFeatures, reduce_embeddings
from clozetag.train.distill.dataset import build_dataset

SENTENCES = (DATA / "corpus.txt").read_text().splitlines()
CONFIG = StudentConfig(
    ontology=Ontology(events={"strike": EventType(threshold=0.6)}),
    size=Size(piece_width=16, width=32, dilations=(1, 2)),
)


@pytest.fixture(scope="module")
def backbone(tiny_backbone):
    return Backbone(tiny_backbone)


@pytest.fixture(scope="module")
def model(backbone):
    torch.manual_seed(0)
    network, vocabulary = CONFIG.new_network(), backbone.vocabulary
    network.output.bias.data.zero_()
    return Student(
        CONFIG,
        WordFeatures(vocabulary.tokenizer, reduce_embeddings(vocabulary.embeddings, 16), CONFIG.constants),
        network,
        "fp32",
    )


def scores(documents):
    return {(n, one.start_char, one.end_char): one.score for n, d in enumerate(documents) for one in d.events}


@pytest.mark.parametrize("words_at_once", [2048, 7])
def test_a_word_sees_its_whole_reach_and_no_other_sentence(model, words_at_once, monkeypatch):
    alone = scores(model.documents([text])[0] for text in SENTENCES[:20])
    assert len(alone) > 20
    monkeypatch.setitem(student._WORDS_AT_ONCE, "cpu", words_at_once)
    assert scores(model.documents(SENTENCES[:20])) == pytest.approx(alone, abs=1e-5)


def test_the_teachers_near_misses_are_taught_but_are_no_labels_to_agree_with(backbone):
    def teacher(texts):
        mentions = [Mention("strike", "", 0, 1, 0.59), Mention("strike", "", 1, 2, 0.6)]
        return [Document(text, [(0, len(text))], mentions, []) for text in texts]

    dataset = build_dataset(teacher, backbone, CONFIG, SENTENCES, [], words=1000, seed=0)
    assert {one.events for one in dataset.held_back} == {(Label("strike", 1, 2),)}
    assert {len(one.events) for one in dataset.corpus} == {2}


def test_the_student_reads_clean_text(model):
    plain, stored = model.documents(
        ["Staff at the firm walked out.", "<p>Staff at the ﬁrm wal\xadked out.</p>"]
    )
    assert [one.score for one in stored.events] == pytest.approx(
        [one.score for one in plain.events], abs=1e-5
    )
    assert plain.events and all(
        stored.text[one.start_char : one.end_char] == one.text for one in stored.events
    )
