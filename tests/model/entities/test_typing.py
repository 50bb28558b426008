"""The cloze of TOKEN is a MASK, against transformers called in the plain way."""

import json
import re

import pytest
import torch
import transformers
from pydantic import ValidationError

from clozetag import Tagger
from clozetag.errors import UsageError
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.packs import Batch, pack
from clozetag.model.entities.settings import TEMPLATES, EntitySettings
from clozetag.model.folder import read_config
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings
from fake_cuda import CUDA, fake_cuda
from models import tiny_settings, write_model

TEXT = "Last week Maria Lopez flew to Oslo for a long meeting with Siemens."
NAMES = {"Maria Lopez": "person", "Oslo": "place", "Siemens": "firm"}
WORDS = {"person": ["man", "woman"], "place": ["city", "town", "country"], "firm": ["company", "team"]}
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    words = " ".join(word for some in WORDS.values() for word in some)
    lines = [f" {line}" for line in (TEXT, words, *TEMPLATES.values())] * 3
    steady = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    kinds = {
        "bert": (transformers.BertTokenizer(do_lower_case=False), {"intermediate_size": 32, **steady}),
        "distilbert": (transformers.DistilBertTokenizer(do_lower_case=False), {"hidden_dim": 32}),
        "roberta": (transformers.RobertaTokenizer(), {"intermediate_size": 32}),
        "modernbert": (transformers.RobertaTokenizer(), {"intermediate_size": 32, "local_attention": 8}),
        "gpt2": (transformers.GPT2Tokenizer(), {}),
    }
    folders = {}
    for kind, (blank, sizes) in kinds.items():
        tokenizer = blank.train_new_from_iterator(lines, vocab_size=1000, show_progress=False)
        if kind in ("bert", "distilbert"):  # WordPiece's trainer breaks ties at random, and so the weights.
            whole = set(re.findall(r"\w+", " ".join(lines)))
            kept = sorted(p for p in tokenizer.get_vocab() if p in whole or len(p.removeprefix("##")) == 1)
            pieces = [*blank.all_special_tokens, *kept]
            tokenizer = type(blank)(vocab={piece: n for n, piece in enumerate(pieces)}, do_lower_case=False)
        ids = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
        torch.manual_seed(0)
        auto = transformers.AutoModelForCausalLM if kind == "gpt2" else transformers.AutoModelForMaskedLM
        folders[kind] = tmp_path_factory.mktemp(kind)
        model = auto.from_config(transformers.AutoConfig.for_model(kind, **SIZES, **sizes, **ids))
        model.save_pretrained(folders[kind])
        tokenizer.save_pretrained(folders[kind])
    return folders


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("task")
    types = {name: {"words": words, "candidates": ["proper_nouns"]} for name, words in WORDS.items()}
    (folder / "ontology.yaml").write_text(json.dumps({"entities": types}))
    labels = [{"type": type_, "text": name} for name, type_ in NAMES.items()]
    (folder / "examples.jsonl").write_text(json.dumps({"text": TEXT, "entities": labels}))
    return {"ontology": str(folder / "ontology.yaml"), "examples": str(folder / "examples.jsonl")}


@torch.no_grad()
def plain_probabilities(folder, template, name):
    """Of every word at the blank, with no pack and no verbalizer."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = f" {TEXT} {template.replace('[TOKEN]', name)}"
    if tokenizer.mask_token is None:
        ids = tokenizer(tokenizer.bos_token + prompt.partition(" [MASK]")[0], return_tensors="pt").input_ids
        logits = transformers.AutoModelForCausalLM.from_pretrained(folder)(ids).logits[0, -1]
    else:
        ids = tokenizer(prompt.replace(" [MASK]", tokenizer.mask_token), return_tensors="pt").input_ids
        logits = transformers.AutoModelForMaskedLM.from_pretrained(folder)(ids).logits
        logits = logits[ids == tokenizer.mask_token_id][0]
    words = (tokenizer.decode([n]).strip() for n in range(len(tokenizer)))
    return {
        word: logits.softmax(dim=0)[ids[0]].item()
        for word in words
        if len(ids := tokenizer.encode(f" {word}", add_special_tokens=False)) == 1
    }


@pytest.mark.parametrize(
    ("kind", "template", "combine"),
    [
        ("bert", "T12", "max"),
        ("distilbert", "T15", "sum"),
        ("roberta", "T14", "sum"),
        ("modernbert", "[TOKEN] is a common [MASK].", "max"),
        ("gpt2", "t10", "max"),
    ],
)
def test_zero_shot_is_equation_1(kind, template, combine, backbones, task, tmp_path):
    entities = {"templates": [template], "combine": combine}
    files = task | {"examples": None}
    model = write_model(backbones[kind], tmp_path / "model", recipe="paper", entities=entities, **files)
    (document,) = Tagger.load(model).tag([TEXT])
    assert [mention.text for mention in document.entities] == list(NAMES)
    for mention in document.entities:
        shares = plain_probabilities(backbones[kind], TEMPLATES.get(template.upper(), template), mention.text)
        by_type = {name: {"max": max, "sum": sum}[combine](map(shares.get, WORDS[name])) for name in WORDS}
        assert mention.type == max(by_type, key=by_type.get)
        assert mention.score == pytest.approx(by_type[mention.type] / sum(by_type.values()), abs=1e-4)


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "modernbert", "gpt2"])
def test_a_packed_prompt_is_as_if_alone(kind, backbones):
    backbone = Backbone(backbones[kind])
    words, ends = backbone.vocabulary, (backbone.vocabulary.shape.opening, backbone.vocabulary.shape.closing)
    text, prompts = words.split(TEXT).ids, [words.prompt(TEMPLATES["T6"], name) for name in NAMES]
    _, together = backbone(Batch.of([pack(text, prompts, *ends)], 64), [0])
    _, alone = backbone(Batch.of([pack(text, [prompt], *ends) for prompt in prompts], 32), [0])
    assert torch.allclose(together, alone, atol=1e-4)
    if kind == "gpt2":  # No piece sees a later one, so packing loses nothing.
        ids = torch.tensor([[ends[0], *text, *prompts[2].ids]])
        assert torch.allclose(together[2], backbone.model.base_model(ids)[0][0, -1], atol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "distilbert", "modernbert", "gpt2"])
def test_every_family_is_tuned_and_tags_on_cuda(kind, backbones, task, tmp_path):
    changes = {"fit": {"tuned_layers": 1, "rounds": 2}, "entities": {"none": False}}
    settings = tiny_settings(backbones[kind], tmp_path, **task, **changes)
    with fake_cuda():
        fit(settings, load_inputs(settings), ProcessGroup(CUDA)).save(tmp_path)
        assert next(Tagger.load(tmp_path).tag([TEXT])).entities


def test_gpt2_takes_the_default_recipe_but_not_every_template(backbones, task, tmp_path):
    model = write_model(backbones["gpt2"], tmp_path / "a", **task, raw_text={"background": False})
    assert {m.text: m.type for m in next(Tagger.load(model).tag([TEXT])).entities} == NAMES
    with pytest.raises(UsageError, match=r"ends in \[MASK\]"):
        write_model(backbones["gpt2"], tmp_path / "b", **task, entities={"templates": ["T14"]})
    with pytest.raises(UsageError, match="entities only"):
        write_model(backbones["gpt2"], tmp_path / "c")


def test_other_kinds_of_model_are_refused(tmp_path):
    transformers.XLNetConfig().save_pretrained(tmp_path)
    with pytest.raises(UsageError, match="unsupported kind xlnet"):
        Backbone(tmp_path)


@pytest.mark.parametrize("template", ["T16", "T0", "[TOKEN] is a thing.", "A [MASK]."])
def test_a_wrong_template_is_refused(template):
    with pytest.raises(ValidationError, match=r"T1 to T15|a template has one"):
        EntitySettings(templates=[template])


def test_fillers_are_the_likeliest_words_at_the_examples_masks(backbones, task, tmp_path):
    entities = {"words": "fillers", "more_words": 3}
    model = write_model(
        backbones["bert"], tmp_path / "m", **task, recipe="paper", entities=entities, fit={"rounds": 0}
    )
    shares = {}
    for name, type_ in NAMES.items():
        every = plain_probabilities(backbones["bert"], TEMPLATES["T1"], name)
        whole = {word: p for word, p in every.items() if len(word) > 2 and word.isalpha() and word.islower()}
        shares[type_] = {word: p / sum(whole.values()) for word, p in whole.items()}
    given = {word for some in WORDS.values() for word in some}
    for type_, own in shares.items():
        mine = [word for word in own if own[word] == max(other[word] for other in shares.values())]
        best = [word for word in sorted(mine, key=own.get, reverse=True)[:3] if word not in given]
        assert list(read_config(model).ontology.entities[type_].words) == WORDS[type_] + best


def test_similar_words_are_those_whose_embeddings_are_near(backbones, task, tmp_path):
    backbone = Backbone(backbones["bert"])
    table, ids = backbone.vocabulary.embeddings, backbone.vocabulary.ids
    table[ids("meeting")] = backbone.vocabulary.word_vectors(WORDS["firm"]).mean(dim=0)
    backbone.save(tmp_path)
    words = {}
    for source in ("given", "similar"):
        changes = {"examples": None, "recipe": "paper", "entities": {"words": source, "more_words": 1}}
        settings = tiny_settings(tmp_path, "", **task | changes)
        config = fit(settings, load_inputs(settings), ProcessGroup(torch.device("cpu"))).config
        words[source] = list(config.ontology.entities["firm"].words)
    assert words == {"given": WORDS["firm"], "similar": [*WORDS["firm"], "meeting"]}


def test_the_paper_recipe_fine_tunes_the_backbone(backbones, task, tmp_path):
    fit = {"rounds": 40, "backbone_rate": 0.003}
    model = write_model(backbones["bert"], tmp_path / "model", **task, recipe="paper", fit=fit)
    found = next(Tagger.load(model).tag([TEXT])).entities
    assert {mention.text: mention.type for mention in found if mention.score > 0.9} == NAMES
    before, after = (Backbone(one).vocabulary.embeddings for one in (backbones["bert"], model / "backbone"))
    assert not torch.equal(before, after)


def test_the_paper_recipe_takes_the_backbone_of_the_paper_in_question(task, tmp_path):
    def backbone(ontology, **more):
        return TrainSettings(ontology=str(ontology), output="model", recipe="paper", **more).encoder.backbone

    (tmp_path / "both.yaml").write_text("events: [attack]\nentities: [person]\n")
    assert backbone(task["ontology"]) == "google-bert/bert-large-cased"
    assert backbone(tmp_path / "both.yaml") == "google-bert/bert-base-uncased"
    assert backbone(task["ontology"], encoder={"backbone": "mine"}) == "mine"
