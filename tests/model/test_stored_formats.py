"""Each folder of stored/ was written by the release that brought its format. Never write one again."""

import json
from pathlib import Path

import pytest

from clozetag import Tagger
from stored_models import MENTIONS, TEXT, mentions, thaw

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["cloze_1", "student_2", "cloze_3"])
def test_a_stored_model_tags_as_it_did(name, tmp_path):
    model, expected = (
        thaw(STORED / name, tmp_path / "model"),
        json.loads((STORED / name / MENTIONS).read_text()),
    )
    found = mentions(model)
    assert [list(one[:-1]) for one in found] == [one[:-1] for one in expected] != []
    assert [one[-1] for one in found] == pytest.approx([one[-1] for one in expected], abs=1e-3)
    assert next(Tagger.load(model).tag([TEXT])).sentences == [(0, 26), (27, 36)]
