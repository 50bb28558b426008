"""The teacher, on two small real models."""

import json

import pytest
import torch
import transformers

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.labels.examples import Example, Label
from clozetag.labels.ontology import EventType, Ontology
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import pos_model_folder
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TeacherSettings, TrainSettings
from clozetag.train.teacher.events import predicates, types_to_teach
from clozetag.train.teacher.models import Teacher
from fake_cuda import CUDA, fake_cuda
from models import write_model

SMALL = {
    "retriever": "sentence-transformers/all-MiniLM-L6-v2",
    "judge": "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33",
    "spans": 24,
}
PAIRS = [("The nurse left.", "Someone went away."), ("The nurse left.", "It is raining in [SEP] Rome.")]


@pytest.fixture(scope="module")
def teacher():
    return Teacher(TeacherSettings(**SMALL), ProcessGroup(torch.device("cpu")))


def test_the_judge_agrees_with_stock_transformers(teacher):
    premise, hypothesis = "After a long and stormy night, " * 6 + "the ferry sank.", "A boat was lost."
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL["judge"])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        SMALL["judge"], dtype=torch.float32
    )
    entails, other = model(**tokenizer(premise, hypothesis, return_tensors="pt")).logits[0].tolist()
    found = teacher.entails([*PAIRS, (premise, hypothesis)])
    assert found[0] > 0 > found[1]
    assert found[2] == pytest.approx(min(entails - other, 4), abs=0.2)  # bf16 rounds.


def test_it_runs_on_cuda(teacher):
    with fake_cuda():
        on_cuda = Teacher(teacher.settings, ProcessGroup(CUDA))
        logits, vectors = on_cuda.entails(PAIRS), on_cuda.embed(["a nurse"])
    assert logits == pytest.approx(teacher.entails(PAIRS), abs=0.3)
    torch.testing.assert_close(vectors, teacher.embed(["a nurse"]), atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("building_collapse", "A building collapses.", "collapse"),
        ("sign_contract", "Two parties sign a contract.", "sign"),
        ("hiring", "A firm takes a person on.", "hiring"),
    ],
)
def test_a_names_other_words_and_light_verbs_are_no_predicates(teacher, name, description, expected):
    found = predicates(teacher, PosTagger(pos_model_folder()), name, EventType(description=description))
    assert found[0] == expected
    assert all(word.startswith(expected) for word in found)


ONTOLOGY = {
    "events": {"price_increase": {"description": "The price of something rises."}},
    "entities": {"fruit": {"description": "A fruit that people eat."}},
}
CORPUS = [
    text.format(place)
    for text in (
        "In {} the price of bread rises every year.",
        "The price was printed on a card in {}.",
        "She ate a banana near the station in {}.",
        "He drove a truck to the school in {}.",
    )
    for place in ("Oslo", "Lima", "town", "winter")
]


def test_a_model_learns_described_types_from_raw_text_alone(tiny_backbone, tmp_path):
    """The backbone is untrained, so all that the model knows of these words comes from the teacher."""
    (tmp_path / "o.yaml").write_text(json.dumps(ONTOLOGY))
    (tmp_path / "raw.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in CORPUS))
    inputs = {"ontology": str(tmp_path / "o.yaml"), "examples": None, "corpus": [str(tmp_path / "raw.jsonl")]}
    model = write_model(tiny_backbone, tmp_path / "model", **inputs, teacher=SMALL)
    documents = list(Tagger.load(model).tag(CORPUS))
    assert {one.text for document in documents for one in document.events} == {"rises"}
    assert {one.text for document in documents for one in document.entities} == {"banana"}
    assert "banana" not in (model / "card.json").read_text()


def test_a_wrong_model_names_its_setting(tiny_backbone):
    group = ProcessGroup(torch.device("cpu"))
    with pytest.raises(UsageError, match=r"teacher.retriever.*--recipe quick"):
        Teacher(TeacherSettings(retriever=str(tiny_backbone.parent)), group).embed(["a"])
    with pytest.raises(UsageError, match=r"no label `entailment`.*teacher.judge"):
        Teacher(TeacherSettings(judge=str(tiny_backbone)), group).entails(PAIRS)


@pytest.mark.parametrize(("recipe", "enabled"), [("default", True), ("quick", False), ("paper", False)])
def test_which_recipes_have_one(recipe, enabled):
    assert TrainSettings(ontology="o.yaml", output="m", recipe=recipe).teacher.enabled == enabled


@pytest.mark.parametrize(("mentions", "expected"), [(5, ["common", "new"]), (30, ["new"])])
def test_many_labels_leave_it_only_the_types_that_lack_them(mentions, expected):
    described = EventType(description="Something happens.")
    ontology = Ontology(events={"common": described, "new": described, "bare": EventType()})
    examples = [Example("It fell.", events=(Label("common", 3, 7),))] * mentions
    assert list(types_to_teach(ontology, examples)) == expected
