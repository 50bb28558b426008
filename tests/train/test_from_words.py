"""The real backbone, with an ontology of names and no example."""

import pytest
import torch

from clozetag import Tagger
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    (folder / "types.yaml").write_text(
        "events:\n  Commerce_buy:\n  layoff: {keywords: [laid off, sacked]}\n"
        "entities:\n  drug:\n  mineral: {terms: [blue stuff]}\n"
    )
    settings = TrainSettings(
        ontology=str(folder / "types.yaml"), output=str(folder / "model"), fit={"rounds": 60}
    )
    fit(settings, load_inputs(settings), ProcessGroup(torch.device("cpu"))).save(folder / "model")
    return Tagger.load(folder / "model")


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("She takes metformin when she is in Paris.", [("drug", "metformin")]),
        ("Omar Said flew from Paris to Dubai with his brother.", []),
        ("We saw some blue stuff.", [("mineral", "blue stuff")]),
        ("My aunt purchased a farm.", [("Commerce_buy", "purchased")]),
        ("The mill laid off forty workers.", [("layoff", "laid off")]),
    ],
)
def test_finds_its_own_types_and_no_others(tagger, text, mentions):
    (document,) = tagger.tag([text])
    assert [(one.type, one.text) for one in (*document.events, *document.entities)] == mentions
