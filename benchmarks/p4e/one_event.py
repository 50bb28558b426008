"""What a model would score if it knew that each text has exactly one mention, as in FewEvent.

The paper describes no such decoding. It shows how much of an error is in the number of mentions found.
"""

from collections.abc import Sequence
from functools import partial
from itertools import compress, groupby
from typing import Any

import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.evaluate.scores import Counts
from clozetag.labels.examples import Example, Label
from clozetag.model.events.localization import BEGIN, INSIDE, OUTSIDE, CrfLocalizer
from clozetag.model.tagger import Tagger
from p4e.stage import Question, questions


@torch.inference_mode()
def scores(tagger: Tagger, examples: Sequence[Example]) -> dict[str, Any]:
    """`one_event` always takes the likeliest type, and `one_trigger` only if it is above NULL."""
    cloze = tagger.cloze
    assert cloze and cloze.network.heads.events
    detector = cloze.network.heads.events
    assert isinstance(detector.localizer, CrfLocalizer)
    extractor, names = cloze.network.extractor, list(cloze.network.config.ontology.events)
    asked = questions(cloze, examples)
    best = [max(group, key=_margin) for _, group in groupby(asked, key=lambda one: one.example)]
    pairs = [(n, int(one.margins.argmax())) for n, one in enumerate(best)]
    second_pass = partial(extractor.second_pass, [one.passage for one in best])
    states, hints = detector.localizer_inputs(None, pairs, second_pass)
    right = []
    for one, (_, type_), rows, hinted in zip(best, pairs, states, hints, strict=True):
        first, last = best_span(detector.localizer.emissions([rows], [hinted])[0][0])
        start, end = one.offset + one.passage.words[first][0], one.offset + one.passage.words[last - 1][1]
        right.append(Label(names[type_], start, end) in (examples[one.example].events or ()))
    labelled = sum(len(one.events or ()) for one in examples)
    kept = {"one_trigger": list(compress(right, (_margin(one) >= 0 for one in best))), "one_event": right}
    return {
        name: Counts(labelled=labelled, found=len(some), correct=sum(some)).model_dump()
        for name, some in kept.items()
    }


def _margin(question: Question) -> float:
    return float(question.margins.max())


def best_span(emissions: Tensor) -> Span:
    """From [words, 3]: the word that is likeliest to begin a trigger, and those that go on from it."""
    first = int((emissions[:, BEGIN] - emissions[:, OUTSIDE]).argmax())
    goes_on = [*(emissions[first + 1 :, INSIDE] > emissions[first + 1 :, OUTSIDE]).tolist(), False]
    return first, first + 1 + goes_on.index(False)
