"""A sentence's length must not decide how much the model holds at once."""

import random

import pytest
import torch
from torch.overrides import TorchFunctionMode

from clozetag import Tagger
from clozetag.model import features
from clozetag.model.events import detector

NAMES = ["Maria Lopez", "John Smith", "Oslo", "Siemens", "Omar Khan", "New York"]
TRIGGERS = ["attacked", "killed", "arrested", "bought", "elected", "resigned", "protested"]
NUMBERS = [f"${n} on {n} May" for n in range(1, 9)]


class LargestTensor(TorchFunctionMode):
    size = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.nbytes)
        return result


def tagged(model, items, count):
    """The mentions of one sentence of `count` items, and the bytes of the largest tensor on the way."""
    tagger, text = Tagger.load(model), ", ".join(random.Random(0).choices(items, k=count))
    with LargestTensor() as largest:
        (document,) = tagger.tag([text])
    assert len(document.sentences) == 1
    mentions = (*document.events, *document.entities)
    return {(one.type, one.start_char, one.end_char): one.score for one in mentions}, largest.size


@pytest.mark.parametrize("items", [NAMES, TRIGGERS, NUMBERS], ids=["names", "triggers", "numbers"])
def test_a_longer_sentence_takes_no_more_memory_and_keeps_its_mentions(tiny_model, items, monkeypatch):
    monkeypatch.setattr(features, "_PIECES_AT_ONCE", {"cpu": 10**9})
    monkeypatch.setattr(detector, "_PAIRS_AT_ONCE", 10**9)
    expected, _ = tagged(tiny_model, items, 1200)
    # Limits in proportion to the tiny model.
    monkeypatch.setattr(features, "_PIECES_AT_ONCE", {"cpu": 1000})
    monkeypatch.setattr(detector, "_PAIRS_AT_ONCE", 4)
    (_, short), (mentions, long) = tagged(tiny_model, items, 300), tagged(tiny_model, items, 1200)
    assert long < 1.5 * short
    assert len(mentions) > 100 and mentions == pytest.approx(expected, abs=1e-4)
