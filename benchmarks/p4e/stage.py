"""Scores of the first stage alone, which the paper calls Id.

`clozetag evaluate` sees a type as identified only if a trigger of it was then found, which is less often.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from clozetag.evaluate.scores import Counts
from clozetag.labels.examples import Example
from clozetag.model.cloze import ClozeModel
from clozetag.model.network import Network
from clozetag.model.passages import Passage
from clozetag.model.tagger import Tagger
from clozetag.text.sentences import split_sentences


class Question(NamedTuple):
    """The cloze, asked of one passage of an example."""

    example: int
    offset: int
    passage: Passage
    margins: Tensor  # [types], over NULL


def identification(tagger: Tagger, examples: Sequence[Example]) -> dict[str, Any]:
    """A baseline has no such stage."""
    if not (cloze := tagger.cloze) or not isinstance(cloze.network, Network):
        return {}
    found = {
        (one.example, name)
        for one in questions(cloze, examples)
        for name, margin in zip(cloze.network.config.ontology.events, one.margins.tolist(), strict=True)
        if margin >= 0
    }
    labelled = {(number, label.type) for number, one in enumerate(examples) for label in one.events or ()}
    counts = Counts(labelled=len(labelled), found=len(found), correct=len(found & labelled))
    return {"identification": counts.model_dump()}


@torch.inference_mode()
def questions(cloze: ClozeModel, examples: Sequence[Example]) -> list[Question]:
    if (detector := cloze.network.heads.events) is None:
        return []
    windows = [
        (number, offset, text)
        for number, one in enumerate(examples)
        for text, offset, _ in cloze.windows(one.text, split_sentences(one.text, cloze.language))
    ]
    passages = cloze.preprocessor.passages([text for _, _, text in windows])
    encoded = cloze.network.extractor.extract(passages)
    return [
        Question(number, offset, passage, detector.identify([features.events]).margins[0])
        for (number, offset, _), passage, features in zip(windows, passages, encoded, strict=True)
        if features.events
    ]
