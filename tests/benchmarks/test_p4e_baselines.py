"""BERT-CRF and the adapted PA-CRF on the tiny backbone."""

import json
from itertools import pairwise, product

import pytest
import torch
from p4e import bert_crf, pa_crf

from models import tiny_settings

TRIGGERS = {"purchase": ["bought", "acquired"], "layoff": ["dismissed", "laid off"]}
ROWS = [
    {"text": f"{subject} {trigger} them all.", "events": [{"type": name, "text": trigger}]}
    for name, triggers in TRIGGERS.items()
    for trigger in triggers
    for subject in ("The company", "A bank")
] + [{"text": "A bank saw them all.", "events": []}]


@pytest.mark.parametrize("baseline", [bert_crf, pa_crf])
def test_learns_its_examples(baseline, tiny_backbone, tmp_path):
    (tmp_path / "ontology.yaml").write_text("events: [purchase, layoff]")
    (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    files = {"ontology": str(tmp_path / "ontology.yaml"), "examples": str(tmp_path / "examples.jsonl")}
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
