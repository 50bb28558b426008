"""The hybrid with a supervised tagger, and the three ways to adapt one from another domain."""

import json
import math
import random
import shutil
from itertools import pairwise, product

import pytest
import torch
import transformers
from pydantic import ValidationError
from seqeval.metrics.sequence_labeling import get_entities

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.labels.bio import Tag, tagged_spans
from clozetag.model.entities.predictions import Prediction
from clozetag.model.folder import read_config
from clozetag.model.hybrid.network import merge
from clozetag.model.hybrid.structshot import StructShot, abstract_transitions
from clozetag.model.hybrid.token_tagger import TokenTagger
from clozetag.train.hybrid.fit import ScoredPassage, tune_threshold
from clozetag.train.settings import HybridSettings
from models import write_model

WORDS = {"person": ["man", "woman"], "place": ["city", "country"]}
ROWS = [(who, where) for who in ("Maria Lopez", "John Smith", "Anna") for where in ("Oslo", "New York")]
TEXTS = [f"Then {who} went to {where} by train." for who, where in ROWS]
RIGHT = [[(who, "person"), (where, "place")] for who, where in ROWS]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("task")
    types = {name: {"words": words, "candidates": ["proper_nouns"]} for name, words in WORDS.items()}
    (folder / "ontology.yaml").write_text(json.dumps({"entities": types}))
    examples = [
        {"text": text, "entities": [{"type": type_, "text": name} for name, type_ in right]}
        for text, right in zip(TEXTS, RIGHT, strict=True)
    ]
    labels = [{"type": "PER", "text": "Tom"}, {"type": "ORG", "text": "Acme"}]
    source = [{"text": "Tom works for Acme now.", "entities": labels}]
    for name, rows in (("examples", examples), ("source", source)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture(scope="module")
def classifier(tiny_backbone, tmp_path_factory):
    folder, tags = tmp_path_factory.mktemp("classifier"), ["O", "B-PER", "I-PER", "B-Place", "I-Place", "B-X"]
    torch.manual_seed(0)
    auto = transformers.AutoModelForTokenClassification
    auto.from_pretrained(tiny_backbone, id2label=dict(enumerate(tags))).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tiny_backbone).save_pretrained(folder)
    return folder


def hybrid_model(backbone, task, folder, changes=(), **hybrid):
    files = {"ontology": str(task / "ontology.yaml"), "examples": str(task / "examples.jsonl")}
    zero_shot = {"recipe": "paper", "fit": {"rounds": 0, "tuned_layers": 0}}
    return write_model(backbone, folder / "model", **files | zero_shot | dict(changes), hybrid=hybrid)


def found(tagger, texts=TEXTS):
    return [[(mention.text, mention.type) for mention in one.entities] for one in tagger.tag(texts)]


def with_threshold(model, threshold):
    config = read_config(model)
    hybrid = config.hybrid.model_copy(update={"threshold": threshold})
    return Tagger(Tagger.load(model).cloze.with_config(config.model_copy(update={"hybrid": hybrid})))


def test_tags_spell_what_seqeval_reads():
    draw = random.Random(0)
    for _ in range(300):
        tags = draw.choices(["O", *map("-".join, product("BIES", "xy"))], k=draw.randrange(8))
        ours = [(label, first, last - 1) for first, last, label in tagged_spans(list(map(Tag.parse, tags)))]
        assert ours == get_entities(tags)


@torch.no_grad()
def test_a_ready_classifier_is_stored_and_yields_to_a_sure_cloze(tiny_backbone, classifier, task, tmp_path):
    copy, text = shutil.copytree(classifier, tmp_path / "copy"), "Then Anna went to Oslo by train"
    hybrid = {"method": "pretrained", "tagger": str(copy), "labels": {"per": "Person"}, "threshold": 1}
    model = hybrid_model(tiny_backbone, task, tmp_path, {"examples": None}, **hybrid)
    shutil.rmtree(copy)

    tokenizer, words = transformers.AutoTokenizer.from_pretrained(classifier), text.split()
    plain, encoding = (
        transformers.AutoModelForTokenClassification.from_pretrained(classifier),
        tokenizer(f" {text}"),
    )
    best = plain(torch.tensor([encoding.input_ids])).logits[0].argmax(dim=1).tolist()
    tags = [plain.config.id2label[best[encoding.word_ids().index(n)]] for n in range(len(words))]
    types = {"PER": "person", "Place": "place"}
    tagged = [
        (" ".join(words[a : z + 1]), types[label]) for label, a, z in get_entities(tags) if label in types
    ]
    assert tagged
    assert found(Tagger.load(model), [text]) == [tagged]

    masked, cloze = transformers.AutoModelForMaskedLM.from_pretrained(tiny_backbone), []
    for name in ("Anna", "Oslo"):
        ids = tokenizer(f" {text} {name} is a<mask>.", return_tensors="pt").input_ids
        shares = masked(ids).logits[ids == tokenizer.mask_token_id][0].log_softmax(dim=0)
        by_word = [
            (shares[tokenizer.encode(f" {word}", add_special_tokens=False)].mean().exp().item(), name, type_)
            for type_, some in WORDS.items()
            for word in some
        ]
        cloze.append(max(by_word))
    least, most = min(cloze)[0], max(cloze)[0]
    assert {one[1:] for one in cloze} <= set(found(with_threshold(model, least * 0.999), [text])[0])
    assert found(with_threshold(model, most * 1.001), [text]) == [tagged]
    assert found(with_threshold(model, most * 0.999), [text]) != [tagged]


def test_the_threshold_is_the_lowest_with_the_best_f1():
    cloze = [Prediction(0, 4, 0, 1.0, 0.9), Prediction(5, 9, 0, 1.0, 0.5), Prediction(10, 14, 0, 1.0, 0.3)]
    tagged = [Prediction(0, 2, 1, 9.0), Prediction(10, 14, 1, 9.0), Prediction(20, 24, 1, 9.0)]
    right = {(0, 4, 0), (5, 9, 0), (10, 14, 1), (20, 24, 1)}
    assert tune_threshold([ScoredPassage(cloze, tagged, right)]) == 0.3
    assert {one[:3] for one in merge(cloze, tagged, 0.3)} == right


@pytest.mark.parametrize("method", ["fine_tuning", "agg", "structshot"])
def test_each_adaptation_learns_the_target(method, tiny_backbone, task, tmp_path):
    hybrid = {"source": str(task / "source.jsonl"), "labels": {"PER": "person"}, "rate": 0.003}
    model = hybrid_model(tiny_backbone, task, tmp_path, method=method, source_epochs=20, **hybrid)
    tagger = Tagger.load(model)
    assert found(tagger) == RIGHT
    assert found(tagger, ["", "\u200b", "?"])[:2] == [[], []]
    assert 0 < read_config(model).hybrid.threshold < 0.1  # An untrained cloze is sure of nothing.
    assert found(with_threshold(model, 0)) != RIGHT
    if method == "agg":  # The source's PER is learned as person. Its ORG is no type of ours.
        assert found(tagger, ["Tom works for Acme now."]) == [[("Tom", "person")]]


def test_the_default_recipe_tunes_on_examples_that_a_trial_left_out(tiny_backbone, task, tmp_path):
    changes = {"recipe": "default", "fit": {"rounds": 20}}
    model = hybrid_model(tiny_backbone, task, tmp_path, changes, method="fine_tuning", rate=0.003)
    assert found(Tagger.load(model)) == RIGHT
    assert "Oslo" in dict(found(Tagger.load(model), ["\U0001f600" * 200 + " " + TEXTS[0]])[0])


def test_a_text_longer_than_the_classifier_reads_keeps_every_word(classifier):
    (output,) = TokenTagger(classifier)(["train " * 1200])
    assert len(output.words) == len(output.logits) == 1200


def test_transitions_are_counted_in_the_abstract_and_shared_evenly():
    table = abstract_transitions([["", "a", "a", "b", ""], ["a", ""]], 3, 1.0).exp()
    # Each count starts at 1. A type goes to outside 1 + 2 times, to itself 1 + 1, and to another 1 + 1.
    assert table[0].tolist() == pytest.approx([2 / 4, *[2 / 4 / 3] * 3])
    assert table[1].tolist() == pytest.approx([1 / 3, *[2 / 3 / 3] * 3])
    assert table[3].tolist() == pytest.approx([3 / 7, 1 / 7, 2 / 7, 1 / 7])


@pytest.mark.parametrize("seed", range(5))
def test_structshot_finds_the_best_of_all_paths(seed):
    torch.manual_seed(seed)
    exemplars, states = (torch.nn.functional.normalize(torch.randn(n, 4), dim=1) for n in (9, 5))
    classes, moves = torch.arange(9) % 3, torch.randn(4, 3).log_softmax(dim=1)
    distances = torch.cdist(states, exemplars).square()
    near = [[math.exp(-row[classes == c].min()) for c in range(3)] for row in distances]

    def score(path):
        steps = sum(moves[1 + before, after] for before, after in pairwise((-1, *path)))
        return steps + sum(math.log(row[c] / sum(row)) for row, c in zip(near, path, strict=True))

    assert StructShot(exemplars, classes, moves)(states)[0] == list(
        max(product(range(3), repeat=5), key=score)
    )


@pytest.mark.parametrize(
    ("changes", "hybrid", "message"),
    [
        ({}, {"labels": {"PERSON": "person"}}, "no use for 'PERSON'. There are: PER, Place, X"),
        ({}, {"labels": {"PER": "human"}}, "no entity type in 'human'"),
        ({"examples": None}, {}, "hybrid.threshold=0.2"),
        ({"examples": None}, {"method": "fine_tuning"}, "Add --examples"),
    ],
)
def test_what_cannot_work_is_refused(changes, hybrid, message, tiny_backbone, classifier, task, tmp_path):
    hybrid = {"method": "pretrained", "tagger": str(classifier)} | hybrid
    with pytest.raises(UsageError, match=message):
        hybrid_model(tiny_backbone, task, tmp_path, changes, **hybrid)


def test_a_language_model_is_no_ready_classifier(tiny_backbone):
    with pytest.raises(UsageError, match="not a trained token classifier"):
        TokenTagger(tiny_backbone)


@pytest.mark.parametrize("values", [{"tagger": "a/b"}, {"method": "pretrained"}, {"method": "agg"}])
def test_half_a_hybrid_is_refused(values):
    with pytest.raises(ValidationError, match=r"hybrid\.(method|tagger|source)"):
        HybridSettings(**values)
