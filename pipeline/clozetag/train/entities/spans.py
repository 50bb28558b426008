"""What the span head minimizes: the cross-entropy of its segmentations against target marginals q.

    loss = weight * (log_partition(logits) - sum over spans and types of q * logit)

In an example, q is 1 at the labels. In raw text, it comes from a first fit to the examples alone, joined with
the teacher's answers.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from clozetag.model.entities.predictions import Prediction, without_overlaps
from clozetag.model.entities.spans import Lattice
from clozetag.model.features import Features
from clozetag.model.heads import Heads
from clozetag.model.passages import Passage
from clozetag.model.span_network import span_logits
from clozetag.text.words import covering_words
from clozetag.train.dataset import LabelledPassage
from clozetag.train.encode import Encoded
from clozetag.train.entities.objective import typing_objective
from clozetag.train.loop import Objective, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

# The values below were chosen on the development sets.
_PENALTY_FACTOR = 0.5
# A raw sentence's weight, against an example's 1, and the most that all of them weigh together.
_RAW_WEIGHT, _MAX_RAW_WEIGHT = 0.15, 150.0
# The teacher proposes a mention at this multiple of its logit, less the penalty where the first fit has one.
_PROPOSAL_SCALE, _OVERLAP_PENALTY = 2.0, 2.0
# It corrects the first fit's own logits at this multiple, and by less if a type has only a name, which it
# may misread: "field", "task".
_CORRECTION_SCALE, _CORRECTION_SCALE_BY_NAME = 0.8, 0.4
# A common noun that the teacher did not even retrieve for a type is seldom of it.
_NOT_RETRIEVED_LOGIT = -2.0
_MIN_TARGET = 1e-3
_PASSAGES_AT_ONCE = 64


@dataclass(frozen=True)
class _SpanExample:
    source: LabelledPassage
    cells: Tensor  # [targets, 3]: a span's first word, its length less one, and a type
    targets: Tensor  # [targets]: q


_Extract = Callable[[Sequence[Passage]], list[Features]]


def span_objective(heads: Heads, encoded: Encoded, settings: TrainSettings) -> Objective:
    """Fits the typer, as the start of both. The objective then trains the two together."""
    first, labelled = _first_fit(heads, encoded, settings)
    soft = [one for batch in _raw_batches(encoded) for one in _with_soft_labels(first, batch, encoded)]
    weight = min(_RAW_WEIGHT, _MAX_RAW_WEIGHT / max(len(soft), 1))
    # Where labels are many, the first fit's errors would only hold the second back.
    weight *= min(1, _MAX_RAW_WEIGHT / max(len(labelled), 1))
    return _objective(heads, [labelled, soft], weight, encoded.features.entity_batch, encoded)


def likely_entities(heads: Heads, encoded: Encoded, settings: TrainSettings) -> dict[tuple[str, str], float]:
    """By type and phrase, the first fit's highest logit in the raw text, unless that is very low."""
    first, types = _first_fit(heads, encoded, settings)[0], list(encoded.config.ontology.entities)
    likely: dict[tuple[str, str], float] = {}
    for batch in _raw_batches(encoded):
        lattice, logits = _logits(first, batch, encoded.features, encoded)
        for one, q in zip(batch, lattice.marginals(logits.detach()).split(lattice.lengths), strict=True):
            text, words, kept = one.passage.text, one.passage.entity_words, q > _MIN_TARGET
            for (n, extent, t), logit in zip(
                kept.nonzero().tolist(), q[kept].logit(1e-6).tolist(), strict=True
            ):
                key = types[t], text[words[n][0] : words[n + extent][1]]
                likely[key] = max(logit, likely.get(key, logit))
    return likely


def _first_fit(heads: Heads, encoded: Encoded, settings: TrainSettings) -> tuple[Heads, list[_SpanExample]]:
    """A copy of the heads, fitted to the examples on the cached features by each worker alone."""
    assert heads.entities and heads.spans
    features, alone = encoded.features, ProcessGroup(heads.spans.by_length.device)
    usable = [one for one in encoded.dataset.passages if one.passage.entity_words]
    typing = typing_objective(heads.entities, encoded, settings, frozen=True)
    optimize(heads.entities, [typing], settings.fit, settings.seed, alone)
    if states := [
        one.entity_words for one in features(one.passage for one in usable) if one.entity_words is not None
    ]:
        heads.spans.whitening.fit(torch.cat(states))
    labelled = [_with_labels(one, encoded, alone.device) for one in usable if one.entities is not None]
    first = copy.deepcopy(heads).requires_grad_(False)
    assert first.spans
    objective = _objective(first, [labelled], 0, features, encoded)
    optimize(first.spans.requires_grad_(True), [objective], settings.fit, settings.seed, alone)
    return first, labelled


def _raw_batches(encoded: Encoded) -> Iterator[list[LabelledPassage]]:
    raw = [one for one in encoded.dataset.unlabelled if one.passage.entity_words]
    return (raw[n : n + _PASSAGES_AT_ONCE] for n in range(0, len(raw), _PASSAGES_AT_ONCE))


def _objective(
    heads: Heads, pools: list[list[_SpanExample]], raw_weight: float, extract: _Extract, encoded: Encoded
) -> Objective:
    typer, spans = heads.entities, heads.spans
    assert typer and spans

    def losses(batch: list[_SpanExample]) -> Tensor:
        lattice, logits = _logits(heads, [one.source for one in batch], extract, encoded)
        scores = [
            rows[one.cells.unbind(dim=1)] @ one.targets
            for one, rows in zip(batch, logits.split(lattice.lengths), strict=True)
        ]
        weights = [raw_weight if one.source.entities is None else 1.0 for one in batch]
        return (lattice.log_partition(logits) - torch.stack(scores)) * logits.new_tensor(weights)

    return Objective("typing", pools, losses, lambda: _PENALTY_FACTOR * (spans.penalty() + typer.penalty()))


def _logits(
    heads: Heads, batch: Sequence[LabelledPassage], extract: _Extract, encoded: Encoded
) -> tuple[Lattice, Tensor]:
    """As in tagging: with the model's own templates, and no candidate that only a label supplied."""
    passages, features, templates = [], [], len(encoded.config.entities.templates)
    for one, all_features in zip(batch, extract([one.passage for one in batch]), strict=True):
        own = slice(len(one.passage.candidates) - one.added_candidates)
        passages.append(replace(one.passage, candidates=one.passage.candidates[own]))
        if candidates := all_features.entities:
            candidates = replace(candidates[own], masks=candidates.masks[own, :templates])
        features.append(replace(all_features, entities=candidates))
    return span_logits(heads, passages, features)


def _with_labels(source: LabelledPassage, encoded: Encoded, device: torch.device) -> _SpanExample:
    """A segmentation has no overlaps, so of labels that share a word, the longest is learned."""
    types, labels = list(encoded.config.ontology.entities), source.entities or ()
    ranges = covering_words(source.passage.entity_words, [(one.start, one.end) for one in labels]).tolist()
    spans = (
        Prediction(a, b, types.index(one.type), b - a) for one, (a, b) in zip(labels, ranges, strict=True)
    )
    kept = without_overlaps(one for one in spans if 0 < one.end - one.start <= encoded.config.max_span_words)
    cells = torch.tensor([(a, b - a - 1, t) for a, b, t, *_ in kept], dtype=torch.long, device=device)
    return _SpanExample(source, cells.reshape(-1, 3), torch.ones(len(kept), device=device))


@torch.no_grad()
def _with_soft_labels(first: Heads, batch: Sequence[LabelledPassage], encoded: Encoded) -> list[_SpanExample]:
    lattice, logits = _logits(first, batch, encoded.features, encoded)
    targets = lattice.marginals(_with_answers(lattice, logits, batch, encoded)).split(lattice.lengths)
    return [
        _SpanExample(one, (q > _MIN_TARGET).nonzero(), q[q > _MIN_TARGET])
        for one, q in zip(batch, targets, strict=True)
    ]


def _with_answers(
    lattice: Lattice, logits: Tensor, batch: Sequence[LabelledPassage], encoded: Encoded
) -> Tensor:
    """The cloze knows some types well and others not at all, so it or the teacher may find a mention."""
    types = list(encoded.config.ontology.entities)
    joined = logits.clone()
    _, *nouns = lattice.index(
        [[c[:2] for c in one.candidates if c.kind == "noun_phrases"] for one in lattice.passages]
    )
    judged = logits.new_tensor([name in encoded.dataset.judged_entities for name in types])
    joined[tuple(nouns)] += _NOT_RETRIEVED_LOGIT * judged
    if not (answers := [answer for one in batch for answer in one.entity_answers]):
        return joined
    kept, first, extent = lattice.index([[(a.start, a.end) for a in one.entity_answers] for one in batch])
    cells = first, extent, first.new_tensor([types.index(one.type) for one in answers])[kept]
    meaning, boundary = logits.new_tensor([(one.logit, one.boundary_logit) for one in answers])[kept].T
    # A span overlaps a mention of the first fit if more of those start by its end than end before its start.
    starts, extents = (lattice.marginals(logits).amax(dim=2) > 0.5).nonzero().T
    overlaps = torch.searchsorted(starts, first + extent, right=True) > torch.searchsorted(
        starts + extents, first
    )
    proposed = _PROPOSAL_SCALE * (meaning + boundary - _OVERLAP_PENALTY * overlaps)
    scales = [
        _CORRECTION_SCALE if one.description else _CORRECTION_SCALE_BY_NAME
        for one in encoded.config.ontology.entities.values()
    ]
    joined[cells] = torch.maximum(proposed, logits[cells] + logits.new_tensor(scales)[cells[2]] * meaning)
    return joined
