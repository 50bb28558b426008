"""Whole models: the paper's cloze against transformers itself, and the sentences that need two stages."""

import json
from functools import partial

import pytest
import torch

from clozetag import Tagger
from clozetag.model.folder import read_config
from models import write_model

ONTOLOGY = """events:
  purchase: {words: [the], description: One buys., keywords: [bought, took, got]}
  payment: [zqxjpay]
  layoff: [and]
"""
SENTENCES = {
    "{} bought a mill and acquired a farm.": [("purchase", "bought"), ("purchase", "acquired")],
    "{} financed a mill.": [("payment", "financed"), ("purchase", "financed")],
    "{} paid a fee and laid off a clerk.": [("payment", "paid"), ("layoff", "laid off")],
    "{} dismissed a clerk.": [("layoff", "dismissed")],
    "{} saw a mill.": [],
}
ROWS = [
    {"text": text.format(subject), "events": [{"type": name, "text": word} for name, word in events]}
    for text, events in SENTENCES.items()
    for subject in ("The city", "A bank")
]


@pytest.fixture
def train(tiny_backbone, tmp_path):
    (tmp_path / "ontology.yaml").write_text(ONTOLOGY)
    (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    files = {"ontology": str(tmp_path / "ontology.yaml"), "examples": str(tmp_path / "examples.jsonl")}
    return lambda **changes: write_model(tiny_backbone, tmp_path / "model", **files, **changes)


@pytest.fixture(scope="module")
def masked_lm(tiny_backbone):
    """The logit of each word at a text's mask. A word of several pieces has the mean of theirs."""
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    model = AutoModelForMaskedLM.from_pretrained(tiny_backbone).eval()

    def ids(text):
        return tokenizer.encode(" " + text, add_special_tokens=False)

    @torch.no_grad()
    def logits(text, words):
        ending = tokenizer.encode(" event.", add_special_tokens=False)
        before = [tokenizer.cls_token_id, *ids(text + " This text describes a")]
        whole = torch.tensor([[*before, tokenizer.mask_token_id, *ending, tokenizer.sep_token_id]])
        at_mask = model(whole).logits[0, len(before)]
        return [at_mask[ids(word)].mean().item() for word in words]

    assert len(ids("zqxjpay")) > 1
    return logits


def test_untrained_scores_are_the_language_models_odds_against_none(train, masked_lm):
    tagger = Tagger.load(train(recipe="paper", events={"localizer": "qa"}, fit={"rounds": 0}))
    text, identified = "A bank bought a mill.", set()
    null, *logits = masked_lm(text, ["none", "the", "zqxjpay", "and"])
    for name, logit in zip(["purchase", "payment", "layoff"], logits, strict=True):
        [mention] = tagger.cloze.localize(text, {name}).events
        assert mention.score == pytest.approx(torch.tensor(logit - null).sigmoid().item(), abs=1e-5)
        identified |= {name} if logit > null else set()
    assert {mention.type for mention in next(tagger.tag([text])).events} == identified


def test_automatic_verbalizers_are_the_triggers_that_the_language_model_ranks_best(train, masked_lm):
    model = train(recipe="paper", events={"verbalizers": "automatic"}, fit={"rounds": 0})
    triggers = sorted({event["text"] for row in ROWS for event in row["events"]})
    for name, type_ in read_config(model).ontology.events.items():
        scores = dict.fromkeys(triggers, 0.0)
        for row in (row for row in ROWS if name in [event["type"] for event in row["events"]]):
            ranked = sorted(zip(masked_lm(row["text"], triggers), triggers, strict=True), reverse=True)
            for rank, (_, trigger) in enumerate(ranked, start=1):
                scores[trigger] += 1 / rank
        [chosen] = type_.words
        assert scores[chosen] == pytest.approx(max(scores.values()))


@pytest.mark.parametrize(
    ("condition", "knowledge"),
    [("verbalizer", ""), ("description", " One buys."), ("keywords", " bought, took")],
)
def test_the_localizer_reads_the_filled_prompt_and_the_types_knowledge(
    train, tiny_backbone, condition, knowledge
):
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    tagger = Tagger.load(
        train(recipe="paper", events={"condition": condition, "keywords": 2}, fit={"rounds": 0})
    )
    text = "the city"  # A piece a word.
    ids = AutoTokenizer.from_pretrained(tiny_backbone).encode(
        f" {text} This text describes a the event.{knowledge}"
    )
    wanted = AutoModelForMaskedLM.from_pretrained(tiny_backbone).base_model(torch.tensor([ids]))[0][0, 1:3]
    network = tagger.cloze.network
    second_pass = partial(network.extractor.second_pass, tagger.cloze.preprocessor.passages([text]))
    [found], _ = network.heads.events.localizer_inputs(None, [(0, 0)], second_pass)
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=0)


PAPER_FIT = {"rounds": 120, "batch_size": 14, "backbone_rate": 3e-3, "head_rate": 0.02}


@pytest.mark.parametrize("changes", [{}, {"recipe": "paper", "fit": PAPER_FIT}], ids=["default", "paper"])
def test_several_triggers_of_a_type_one_word_for_two_types_and_no_event(train, changes):
    documents = Tagger.load(train(**changes)).tag(row["text"] for row in ROWS)
    for row, document in zip(ROWS, documents, strict=True):
        wanted = sorted((event["type"], event["text"]) for event in row["events"])
        assert sorted((mention.type, mention.text) for mention in document.events) == wanted
