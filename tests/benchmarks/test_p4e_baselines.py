"""BERT-CRF and the adapted PA-CRF on the tiny backbone, and the score of P4E's first stage."""

import json
from itertools import pairwise, product

import pytest
import torch
from p4e import bert_crf, one_event, pa_crf, stage

from clozetag import Tagger
from clozetag.evaluate.scores import score
from clozetag.labels.examples import load_examples
from models import tiny_settings, write_model

TRIGGERS = {"purchase": ["bought", "acquired"], "layoff": ["dismissed", "laid off"]}
ROWS = [
    {"text": f"{subject} {trigger} them all.", "events": [{"type": name, "text": trigger}]}
    for name, triggers in TRIGGERS.items()
    for trigger in triggers
    for subject in ("The company", "A bank")
] + [{"text": "A bank saw them all.", "events": []}]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "ontology.yaml").write_text("events: [purchase, layoff]")
    (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return {"ontology": str(tmp_path / "ontology.yaml"), "examples": str(tmp_path / "examples.jsonl")}


@pytest.mark.parametrize("baseline", [bert_crf, pa_crf])
def test_learns_its_examples(baseline, files, tiny_backbone, tmp_path):
    fit = {"rounds": 30, "batch_size": 5, "backbone_rate": 2e-3, "head_rate": 0.01}
    tagger = baseline.fit(tiny_settings(tiny_backbone, tmp_path / "model", recipe="paper", fit=fit, **files))
    *documents, blank = tagger.tag([*(row["text"] for row in ROWS), " "])
    found = [[{"type": mention.type, "text": mention.text} for mention in one.events] for one in documents]
    assert found == [row["events"] for row in ROWS]
    assert blank.events == []


def test_pa_crf_scores_paths_by_mean_states_and_generated_transitions():
    torch.manual_seed(0)
    head = pa_crf.PrototypeCrf(4, 3, samples=2).eval()
    known, states = torch.randn(4, 4), torch.randn(3, 4)
    head.survey(lambda: (known, torch.tensor([0, 1, 0, 0])))
    prototypes, weights = [known[[0, 2, 3]].mean(dim=0), known[1]], head.transitions()
    scores = {  # No word had tag 2, so no path has.
        path: weights["start_transitions"][path[0]]
        + weights["end_transitions"][path[-1]]
        + sum(weights["transitions"][step] for step in pairwise(path))
        + sum(state @ prototypes[tag] for state, tag in zip(states, path, strict=True))
        for path in product(range(2), repeat=3)
    }
    real = torch.ones(1, 3, dtype=torch.bool)
    loss = head.losses(states[None], torch.tensor([[0, 1, 0]]), real)
    torch.testing.assert_close(loss[0], torch.stack(list(scores.values())).logsumexp(0) - scores[0, 1, 0])
    assert head.decode(states[None], real) == [list(max(scores, key=scores.get))]
    loss.backward()
    assert head.roles.weight.grad.any()


def test_pa_crf_does_not_teach_the_encoder_to_move_all_states_alike():
    torch.manual_seed(0)
    head, states = pa_crf.PrototypeCrf(4, 3, samples=1), torch.randn(2, 3, 4, requires_grad=True)
    head.survey(lambda: (torch.randn(3, 4), torch.arange(3)))
    real = torch.tensor([[True, True, True], [True, True, False]])
    head.losses(states, torch.tensor([[0, 1, 0], [0, 0, 0]]), real).sum().backward()
    assert states.grad[real].all()
    torch.testing.assert_close(states.grad.sum(dim=(0, 1)), torch.zeros(4))


def test_one_mention_is_the_best_beginning_and_what_goes_on_from_it():
    emissions = torch.tensor([[0.0, -2, 5], [0, -1, -9], [0, -3, 1], [0, -3, -1], [0, -3, 1]])
    assert one_event.best_span(emissions) == (1, 3)
    assert one_event.best_span(emissions[:2]) == (1, 2)


def test_one_mention_is_sought_in_the_likeliest_sentence(files, tiny_backbone, tmp_path):
    fit = {"rounds": 60, "backbone_rate": 2e-3, "head_rate": 0.01}
    tagger = Tagger.load(write_model(tiny_backbone, tmp_path / "model", recipe="paper", fit=fit, **files))
    rows = [ROWS[0] | {"text": f"{ROWS[-1]['text']} {ROWS[0]['text']}"}, ROWS[4], ROWS[-1]]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scores = one_event.scores(tagger, load_examples(str(tmp_path / "test.jsonl")))
    found = {name: (counts["found"], counts["correct"]) for name, counts in scores.items()}
    assert found == {"one_trigger": (2, 2), "one_event": (3, 2)}


def test_the_first_stage_is_scored_on_its_own(files, tiny_backbone, tmp_path):
    """QA gives every identified type a trigger, so its mentions show what the first stage found."""
    changes = {"recipe": "paper", "events": {"localizer": "qa"}, "fit": {"rounds": 25, "backbone_rate": 3e-3}}
    tagger = Tagger.load(write_model(tiny_backbone, tmp_path / "model", **files, **changes))
    examples = load_examples(files["examples"])
    wanted = score(examples, tagger.tag(one.text for one in examples)).events.identification
    assert wanted.found
    assert stage.identification(tagger, examples) == {"identification": wanted.model_dump()}
