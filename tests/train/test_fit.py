from dataclasses import replace

import torch

from clozetag.model.encoder.runtimes import Encoder
from clozetag.train.encode import encode
from clozetag.train.fit import fit_heads
from clozetag.train.inputs import load_inputs
from clozetag.train.process_group import ProcessGroup
from models import tiny_settings


def test_heads_are_fitted_again_without_the_encoder(tiny_backbone, monkeypatch):
    settings, group = tiny_settings(tiny_backbone, "", fit={"rounds": 3}), ProcessGroup(torch.device("cpu"))
    encoded = encode(settings, load_inputs(settings), group)
    monkeypatch.delattr(Encoder, "encode")

    def weights(passages):
        dataset = replace(encoded.dataset, passages=passages)
        heads = fit_heads(replace(encoded, dataset=dataset), settings, group).heads
        return torch.cat([value.flatten() for value in heads.parameters()])

    passages = encoded.dataset.passages
    relabelled = [replace(one, events=one.events and ()) if n % 2 else one for n, one in enumerate(passages)]
    assert torch.equal(weights(passages), weights(passages))
    assert not torch.equal(weights(passages), weights(relabelled))
