"""Training, distilling and tagging on a fake CUDA device, with every recipe and method."""

import copy
import json
from functools import reduce
from typing import Literal, get_args, get_origin

import pytest
import transformers
from pydantic import BaseModel

from clozetag import Tagger
from clozetag.model import folder as files
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.explainer import Explainer
from clozetag.model.starter import DATA
from clozetag.model.student.config import StudentConfig
from clozetag.model.student.network import Size
from clozetag.model.student.word_features import WordFeatures, reduce_embeddings
from clozetag.train.distill import fit as student_fit
from clozetag.train.distill.dataset import build_dataset
from clozetag.train.distill.settings import DistillSettings
from clozetag.train.distill.teacher import load_teacher
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings
from fake_cuda import CUDA, fake_cuda
from models import tiny_settings

ROWS = [
    ("Maria Lopez", "bought", "purchase", "Oslo"),
    ("John Smith", "acquired", "purchase", "New York"),
    ("Anna", "laid off", "layoff", "Lima"),
    ("Tom Berg", "dismissed", "layoff", "Paris"),
]
TEXTS = [f"Then {who} {did} them in {where}." for who, did, _, where in ROWS]
SENTENCES = (DATA / "corpus.txt").read_text().splitlines()
ONTOLOGY = {
    "events": {"purchase": {"description": "One buys."}, "layoff": ["firing", "loss"]},
    "entities": {"person": {"terms": ["Anna"]}, "place": {"words": ["city", "country"]}},
}
VARIANTS = {
    "default": {"raw_text": {"background": True, "words": 300}},
    "no_examples": {"examples": None, "recipe": "quick"},
    "best": {
        "recipe": "best",
        "fit": {"tuned_layers": 1, "runtime": "bf16"},
        "events": {"localizer": "crf", "condition": "description", "combine": "logsumexp"},
        "entities": {"words": "fillers", "combine": "weighted", "templates": ["T1", "T2"]},
    },
    "paper": {"recipe": "paper", "hybrid": {"method": "fine_tuning"}},
    "automatic": {
        "fit": {"tuned_layers": "all"},
        "events": {"verbalizers": "automatic", "combine": "weighted", "loss": "margin"},
        "entities": {"words": "similar", "combine": "sum"},
        "hybrid": {"method": "structshot", "threshold": 0.5},
    },
    "cls": {
        "events": {"identifier": "cls", "loss": "cross_entropy", "localizer": "qa", "combine": "max"},
        "entities": {"words": "given", "combine": "mean"},
        "hybrid": {"method": "agg"},
    },
    "enumerate": {
        "events": {
            "identifier": "enumerate",
            "evidence": False,
            "localizer": "span",
            "condition": "verbalizer",
        },
        "hybrid": {"method": "pretrained", "held_out": 0},
    },
}


@pytest.fixture(scope="module")
def settings_of(tiny_backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("task")
    examples = [
        {
            "text": text,
            "events": [{"type": event, "text": did}],
            "entities": [{"type": "person", "text": who}, {"type": "place", "text": where}],
        }
        for text, (who, did, event, where) in zip(TEXTS, ROWS, strict=True)
    ]
    (folder / "examples.jsonl").write_text("\n".join(map(json.dumps, examples)))
    (folder / "ontology.yaml").write_text(json.dumps(ONTOLOGY))
    (folder / "corpus.txt").write_text("\n".join(SENTENCES[:20]))
    classifier = transformers.AutoModelForTokenClassification.from_pretrained(
        tiny_backbone, id2label=dict(enumerate(["O", "B-person", "B-place"]))
    )
    classifier.save_pretrained(folder / "classifier")
    transformers.AutoTokenizer.from_pretrained(tiny_backbone).save_pretrained(folder / "classifier")
    paths = {"ontology": str(folder / "ontology.yaml"), "examples": str(folder / "examples.jsonl")}

    def settings(name):
        changes = {"raw_text": {"background": False}, **VARIANTS[name]}
        changes["fit"] = {"rounds": 3, "checkpoint_rounds": 2, **changes.get("fit", {})}
        if hybrid := changes.get("hybrid"):
            start = {"source": paths["examples"], "epochs": 1, "source_epochs": 1}
            if hybrid["method"] == "pretrained":
                start = {"tagger": str(folder / "classifier")}
            changes["hybrid"] = hybrid | start
        return tiny_settings(
            tiny_backbone, folder / name, corpus=[str(folder / "corpus.txt")], **paths | changes
        )

    return settings


def choices(model, path=()):
    """Each setting that names a method, with each of its values."""
    for name, field in model.model_fields.items():
        kind = field.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from choices(kind, (*path, name))
        for literal in (one for one in (kind, *get_args(kind)) if get_origin(one) is Literal):
            yield from (((*path, name), value) for value in get_args(literal))


def test_the_variants_cover_every_choice(settings_of):
    variants = list(map(settings_of, VARIANTS))
    missing = [
        (path, value)
        for path, value in choices(TrainSettings)
        if path[0] in ("recipe", "encoder", "events", "entities", "fit", "hybrid")
        and all(reduce(getattr, path, one) != value for one in variants)
    ]
    assert missing == [(("fit", "runtime"), "int8")]  # It is for CPUs.


def scores(tagger):
    return {
        (n, one.type, one.start_char, one.end_char): one.score
        for n, document in enumerate(tagger.tag([*TEXTS, "", *SENTENCES[:4]]))
        for one in (*document.events, *document.entities)
    }


def assert_tags_as_on_a_cpu(folder):
    expected = scores(Tagger.load(folder, runtime="fp32", device="cpu"))
    assert expected
    with fake_cuda():
        assert scores(Tagger.load(folder, runtime="fp32")) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", VARIANTS)
def test_trains_and_tags(name, settings_of, tmp_path):
    settings = settings_of(name)
    with fake_cuda():
        fitted = fit(settings, load_inputs(settings), ProcessGroup(CUDA))
        assert all(weight.is_cuda for weight in (*fitted.heads.parameters(), *fitted.backbone.parameters()))
        fitted.save(tmp_path)
    # With no thresholds, every type reaches the localizer.
    files.write_config(tmp_path, fitted.config.with_thresholds(lambda _: 0.0), files.Card())
    assert_tags_as_on_a_cpu(tmp_path)


class Checkpointing(ProcessGroup):
    state = None

    def save_checkpoint(self, state):
        self.state = copy.deepcopy(state)

    def load_checkpoint(self):
        return self.state


def test_resumes_from_a_checkpoint(settings_of):
    settings, group = settings_of("best"), Checkpointing(CUDA)
    with fake_cuda():
        whole, resumed = (fit(settings, load_inputs(settings), group).history for _ in range(2))
    assert resumed[-2] == {"round": 2, "resumed": 1}
    assert resumed[-1] == pytest.approx(whole[-1], rel=1e-3)


def test_tags_and_explains_in_bf16(tiny_model):
    with fake_cuda():
        tagger = Tagger.load(tiny_model)
        (document,) = tagger.tag(["Gunmen attacked a police post outside Maiduguri on Thursday."])
        assert tagger.runtime == "bf16" and document.events and document.entities
        assert len(Explainer(tagger.cloze, tiny_model).explain(document)) > 1


def test_distils_and_tags(tiny_model, tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(student_fit, "_MIN_ROUNDS", 60)
    settings = DistillSettings(model=str(tiny_model), corpus=("unread",), output=str(tmp_path), epochs=1)
    ontology = files.read_config(tiny_model).with_thresholds(lambda threshold: threshold).ontology
    config = StudentConfig(ontology=ontology, size=Size(piece_width=16, width=32, dilations=(1,)))
    with fake_cuda():
        teacher, backbone = load_teacher(tiny_model, runtime="auto", device="cuda"), Backbone(tiny_backbone)
        dataset = build_dataset(teacher, backbone, config, SENTENCES[:12], [], words=300, seed=0)
        word_features = WordFeatures(
            backbone.vocabulary.tokenizer,
            reduce_embeddings(backbone.vocabulary.embeddings, 16),
            config.constants,
        )
        student_fit.fit_student(settings, config, word_features, dataset, ProcessGroup(CUDA))(tmp_path)
        files.write_config(tmp_path, config, files.Card())
        student = Tagger.load(tmp_path)
        assert student.runtime == "bf16" and scores(student)
    assert_tags_as_on_a_cpu(tmp_path)


def test_tuning_fetches_no_kernels(tiny_backbone, monkeypatch):
    """transformers swaps in code from the hub for the model's device, whenever its mode changes."""
    devices = []
    monkeypatch.setattr(
        "transformers.integrations.hub_kernels._kernels_kernelize",
        lambda model, device, **_: devices.append(device),
    )
    with fake_cuda():
        Backbone(tiny_backbone).to(CUDA).train().eval()
    assert devices == []
