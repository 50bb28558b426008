"""What the ontology leaves out of an entity type: its words, and the kinds of span that it takes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import torch

from clozetag.errors import UsageError
from clozetag.labels.ontology import Kind
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.entities.typer import KINDS
from clozetag.train.dataset import LabelledPassage
from clozetag.train.entities.classes import usual_kinds
from clozetag.train.features import FeatureCache

_FILLERS = 3
_MIN_FILLER_PROBABILITY = 0.03
# A word is distinctive if one type has this much of its probability, summed over the types and "none".
_MIN_OWN_FRACTION = 0.8
_USUAL_FILLERS, _USUAL_MASKS = 60, 1000
_MASKS_PER_TYPE = 200


def inferred_kinds(
    name: str, word: str, passages: Sequence[LabelledPassage], language: str
) -> tuple[Kind, ...]:
    """The kinds that are usual for the word, and those of a fair part of the type's examples.

    `passages` hold candidates of every kind. The usual kinds go if three or more examples are all of others.
    """
    seen: Counter[Kind] = Counter()
    for one in passages:
        kinds = {candidate[:2]: candidate.kind for candidate in reversed(one.passage.candidates)}
        seen.update(kinds[label.start, label.end] for label in one.entities or () if label.type == name)
    # One mis-tagged name must not open the type to every noun.
    minimum = min(max(3, 0.3 * seen.total()), max(5, 0.1 * seen.total()), seen.total())
    kinds_seen = {kind for kind, count in seen.items() if count >= minimum}
    usual = set(usual_kinds(word, language))
    if seen.total() >= 3 and not kinds_seen & usual:
        usual = set()
    return tuple(kind for kind in KINDS if kind in kinds_seen | usual)


def distinctive_fillers(
    passages: Sequence[LabelledPassage], features: FeatureCache, backbone: Backbone, words: Sequence[str]
) -> Mapping[str, list[str]]:
    """By type, the words that fill the blank for its examples far more than for any other candidate."""
    probs = _filler_probabilities(passages, features, backbone, words)
    total = sum(probs.values())
    own = {name: prob * (prob > _MIN_OWN_FRACTION * total) for name, prob in probs.items() if name}
    best = {name: prob.topk(_FILLERS) for name, prob in own.items()}
    return {
        name: [words[n] for prob, n in zip(*top, strict=True) if prob >= _MIN_FILLER_PROBABILITY]
        for name, top in best.items()
    }


def likeliest_fillers(
    passages: Sequence[LabelledPassage],
    features: FeatureCache,
    backbone: Backbone,
    words: Sequence[str],
    limit: int,
) -> Mapping[str, list[str]]:
    """By type, the likeliest fillers for its examples. A word goes to the type that it is likeliest for."""
    probs = {
        name: prob
        for name, prob in _filler_probabilities(passages, features, backbone, words).items()
        if name
    }
    if not probs:
        raise UsageError("`entities.words=fillers` needs examples with entities. Add --examples FILE.")
    peak = torch.stack(list(probs.values())).amax(dim=0)
    best = {name: (prob * (prob == peak)).topk(min(limit, len(words))) for name, prob in probs.items()}
    return {name: [words[n] for prob, n in zip(*top, strict=True) if prob] for name, top in best.items()}


@torch.no_grad()
def usual_fillers(
    passages: Sequence[LabelledPassage], features: FeatureCache, backbone: Backbone, words: Sequence[str]
) -> list[str]:
    """The likeliest fillers over all candidates: what names in these passages commonly are."""
    masks = [encoded.masks[:, 0].cpu() for encoded in features.entities(one.passage for one in passages)]
    if not masks:
        return []
    logits = torch.nn.functional.linear(torch.cat(masks)[:_USUAL_MASKS], *backbone.output_rows(words))
    probs = logits.softmax(dim=1).mean(dim=0)
    return [words[n] for n in probs.topk(min(_USUAL_FILLERS, len(words))).indices]


@torch.no_grad()
def _filler_probabilities(
    passages: Sequence[LabelledPassage], features: FeatureCache, backbone: Backbone, words: Sequence[str]
) -> dict[str, torch.Tensor]:
    """By type, or "" for none, the mean probability at its examples' masks of each of the words."""
    weight, bias = backbone.output_rows(words)
    masks: dict[str, list[torch.Tensor]] = {}
    for one in passages:
        if one.entities is not None and one.passage.candidates:
            (encoded,) = features.entities([one.passage])
            types = {(label.start, label.end): label.type for label in one.entities}
            for candidate, states in zip(one.passage.candidates, encoded.masks, strict=True):
                masks.setdefault(types.get(candidate[:2], ""), []).append(states[0].cpu())
    return {
        name: (torch.stack(rows[:_MASKS_PER_TYPE]) @ weight.T + bias).softmax(dim=1).mean(dim=0)
        for name, rows in masks.items()
    }
