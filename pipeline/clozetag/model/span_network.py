"""Entities of learned spans: the default."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.model.entities.predictions import Prediction
from clozetag.model.entities.spans import Lattice
from clozetag.model.entities.typer import EntityFeatures
from clozetag.model.features import Features
from clozetag.model.heads import Heads
from clozetag.model.network import Network
from clozetag.model.passages import Passage

# Every span has some probability. Below this, one that is no candidate is dropped whatever the threshold.
_MIN_PROBABILITY = 0.002


def span_logits(
    heads: Heads, passages: Sequence[Passage], features: Sequence[Features]
) -> tuple[Lattice, Tensor]:
    """Logits [words, max_words, types] of passages that all have words."""
    assert heads.entities and heads.spans
    states = torch.cat([one.entity_words for one in features if one.entity_words is not None])
    if candidates := [one.entities for one in features if one.entities]:
        cloze = heads.entities(EntityFeatures.join(candidates))
    else:
        cloze = states.new_zeros(0, heads.entities.verbalizer.classes)
    lattice = Lattice(passages, heads.spans.max_words, states.device)
    return lattice, heads.spans(lattice, states, cloze)


@dataclass(frozen=True)
class SpanNetwork(Network):
    def predict_entities(
        self, passages: Sequence[Passage], features: Sequence[Features]
    ) -> list[list[Prediction]]:
        """The likeliest type of every candidate, and of every other span that has some probability."""
        predictions: list[list[Prediction]] = [[] for _ in passages]
        if not (worded := [n for n, one in enumerate(passages) if one.entity_words]):
            return predictions
        lattice, logits = span_logits(
            self.heads, [passages[n] for n in worded], [features[n] for n in worded]
        )
        probabilities, types = lattice.marginals(logits).max(dim=2)
        kept = probabilities >= _MIN_PROBABILITY
        kept[lattice.candidates[1:]] = True
        firsts, extents = kept.nonzero().T.tolist()
        rows = list(
            zip(
                firsts,
                extents,
                types[kept].tolist(),
                probabilities[kept].logit(eps=1e-6).tolist(),
                strict=True,
            )
        )
        offsets = np.cumsum([0, *lattice.lengths])
        for n, offset, (start, stop) in zip(
            worded, offsets, pairwise(np.searchsorted(firsts, offsets)), strict=False
        ):
            words = passages[n].entity_words
            found = (
                Prediction(words[first - offset][0], words[first - offset + extent][1], type_, logit)
                for first, extent, type_, logit in rows[start:stop]
            )
            # A listed term is certain, and so displaces whatever overlaps it.
            terms = [Prediction(c.start, c.end, c.term - 1, np.inf) for c in passages[n].candidates if c.term]
            predictions[n] = [*terms, *found]
        return predictions

    def type_logits(self, passage: Passage, features: Features, spans: Sequence[Span]) -> Tensor:
        lattice, logits = span_logits(self.heads, [passage], [features])
        kept, *cells = lattice.index([spans])
        probabilities = logits.new_zeros(len(spans), logits.shape[2])
        probabilities[kept] = lattice.marginals(logits)[tuple(cells)]
        return probabilities.logit(eps=1e-6)
