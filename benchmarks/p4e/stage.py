"""Scores of the first stage alone, which the paper calls Id.

`clozetag evaluate` sees a type as identified only if a trigger of it was then found, which is less often.
"""

from collections.abc import Sequence
from typing import Any

import torch

from clozetag.evaluation.scores import Counts
from clozetag.examples.labelled import Example
from clozetag.model.network import Network
from clozetag.model.tagger import Tagger
from clozetag.text.sentences import split_sentences


@torch.inference_mode()
def identification(tagger: Tagger, examples: Sequence[Example]) -> dict[str, Any]:
    """A baseline has no such stage."""
    network = tagger.cloze.network
    if not isinstance(network, Network) or (detector := network.heads.events) is None:
        return {}
    names = list(network.design.ontology.events)
    places = [
        (number, passage)
        for number, one in enumerate(examples)
        for passage, _, _ in tagger.cloze.places(one.text, split_sentences(one.text))
    ]
    readings = network.reader.read(tagger.cloze.preparer.passages([passage for _, passage in places]))
    found = {
        (number, name)
        for (number, _), reading in zip(places, readings, strict=True)
        if reading.events
        for name, margin in zip(names, detector.identify([reading.events]).margins[0].tolist(), strict=True)
        if margin >= 0
    }
    labelled = {(number, label.type) for number, one in enumerate(examples) for label in one.events or ()}
    counts = Counts(labelled=len(labelled), found=len(found), correct=len(found & labelled))
    return {"identification": counts.model_dump()}
