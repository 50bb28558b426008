import json

import pytest

from clozetag.train.inputs import load_inputs
from clozetag.train.loop import Objective
from models import tiny_settings


@pytest.mark.parametrize(("items", "size"), [(10, 4), (8, 8), (3, 32), (33, 32)])
def test_an_epoch_draws_each_item_once(items, size):
    objective = Objective("any", [list(range(items))], None, None)
    batches = [objective.sample(round_, size, seed=0) for round_ in range(-(-items // size))]
    assert sorted(item for batch in batches for item, _ in batch) == list(range(items))
    assert all(
        len(batch) <= size and sum(count for _, count in batch) == pytest.approx(items) for batch in batches
    )


def test_the_corpus_sample_is_bounded_seeded_and_holds_rare_words(tmp_path):
    texts = [f"This is plain sentence number {number}." for number in range(3000)] + [
        "A ferry capsized there."
    ]
    (tmp_path / "raw.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))

    def sample(seed):
        return load_inputs(
            tiny_settings("", "", corpus=[str(tmp_path / "raw.jsonl")], raw_text={"words": 600}, seed=seed)
        ).corpus

    assert sample(0) == sample(0) != sample(1)
    assert texts[-1] in sample(0)
    assert 600 <= sum(len(text.split()) for text in sample(0)) < 610
