"""The span head against listing every segmentation, and through a whole model."""

import json
import math

import pytest
import torch

from clozetag import Tagger
from clozetag.model.constants import SpanConstants
from clozetag.model.entities.candidates import Candidate
from clozetag.model.entities.spans import Lattice, SpanHead
from clozetag.model.explainer import Explainer
from clozetag.model.passages import Passage
from clozetag.text.words import word_spans
from models import write_model

CPU, MAX_WORDS, TYPES = torch.device("cpu"), 3, 2


def passage(words, *candidates):
    text = " ".join("x" * words)
    spans = [Candidate(2 * first, 2 * end - 1, "proper_nouns") for first, end in candidates]
    return Passage(text, None, [], spans, word_spans(text))


def segmentations(start, stop):
    if start == stop:
        yield []
        return
    yield from segmentations(start + 1, stop)
    for extent in range(min(MAX_WORDS, stop - start)):
        for rest in segmentations(start + extent + 1, stop):
            yield from ([(start, extent, type_), *rest] for type_ in range(TYPES))


def random_head(seed):
    torch.manual_seed(seed)
    head = SpanHead(TYPES, 2, 4, MAX_WORDS, SpanConstants(other_span_logit=-1))
    for weights in head.requires_grad_(False).parameters():
        weights.normal_()
    return head


@pytest.mark.parametrize("seed", range(3))
def test_partition_and_marginals_sum_over_every_segmentation(seed):
    head, lattice = (
        random_head(seed),
        Lattice([passage(4, (1, 3)), passage(1), passage(5, (0, 1))], MAX_WORDS, CPU),
    )
    logits = head(lattice, torch.randn(10, 2, 4), torch.randn(2, 1 + TYPES))
    expected, totals = torch.zeros_like(logits), []
    for start, stop in [(0, 4), (4, 5), (5, 10)]:
        weights = [(one, math.exp(sum(logits[cell] for cell in one))) for one in segmentations(start, stop)]
        totals.append(sum(weight for _, weight in weights))
        for one, weight in weights:
            for cell in one:
                expected[cell] += weight / totals[-1]
    assert lattice.log_partition(logits).tolist() == pytest.approx(list(map(math.log, totals)), abs=1e-4)
    torch.testing.assert_close(lattice.marginals(logits), expected, atol=1e-4, rtol=0)


def test_a_passage_does_not_see_its_neighbours():
    head, passages = random_head(0), [passage(3, (2, 3)), passage(4, (0, 2))]
    states, cloze = torch.randn(7, 2, 4), torch.randn(2, 1 + TYPES)
    alone = [
        head(Lattice([one], MAX_WORDS, CPU), rows, logits)
        for one, rows, logits in zip(passages, states.split([3, 4]), cloze.split(1), strict=True)
    ]
    torch.testing.assert_close(head(Lattice(passages, MAX_WORDS, CPU), states, cloze), torch.cat(alone))


def test_untrained_it_answers_as_the_cloze():
    head, lattice = (
        SpanHead(TYPES, 2, 4, MAX_WORDS, SpanConstants()),
        Lattice([passage(4, (1, 3))], MAX_WORDS, CPU),
    )
    cloze = torch.tensor([[0.5, 2.0, -1.0]])
    found = lattice.marginals(head(lattice, torch.randn(4, 2, 4), cloze))[1, 1]
    torch.testing.assert_close(found, cloze.softmax(dim=1)[0, 1:], atol=0.01, rtol=0)


LONG = "the old man and the sea and the ship and the storm and the long way home"
LABELS = {
    "{} met Senator from Vermont Clara Moss.": [("Senator", "title"), ("Clara Moss", "person")],
    "{} asked the head of state to go.": [("head of state", "title")],
    f"{{}} read {LONG} twice.": [(LONG, "book")],
    "{} said so.": [],
}


def test_any_labelled_span_can_be_tagged_and_explained(tiny_backbone, tmp_path):
    rows = {text.format(who): labels for text, labels in LABELS.items() for who in ("He", "Then she", "We")}
    examples = [
        {"text": text, "entities": [{"text": words, "type": type_} for words, type_ in labels]}
        for text, labels in rows.items()
    ]
    (tmp_path / "e.jsonl").write_text("\n".join(map(json.dumps, examples)))
    (tmp_path / "o.yaml").write_text("entities: {person: {terms: [Zed]}, title: [job], book: [book]}")
    files = {"ontology": str(tmp_path / "o.yaml"), "examples": str(tmp_path / "e.jsonl")}
    tagger = Tagger.load(write_model(tiny_backbone, tmp_path / "model", **files))
    documents = list(tagger.tag(rows))
    assert [[(one.text, one.type) for one in d.entities] for d in documents] == list(rows.values())

    (with_term,) = tagger.tag(["He asked the head of Zed to go."])
    assert ("Zed", 1.0) in [(one.text, one.score) for one in with_term.entities]

    document = documents[3]
    explained = Explainer(tagger.cloze, tmp_path / "model").explain(document)
    (learned,) = (one for one in explained if one.kind == "learned_span")
    assert (learned.text, learned.types[0].type, learned.types[0].tagged) == ("head of state", "title", True)
    assert learned.types[0].score == pytest.approx(document.entities[0].score, abs=1e-4)
