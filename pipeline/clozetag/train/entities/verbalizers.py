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

_FILLERS = 3
_LEAST_FILLER_SHARE = 0.03
# A word is telling if one type has this much of its probability, summed over the types and "none".
_LEAST_OWN_SHARE = 0.8
_USUAL_FILLERS, _USUAL_MASKS = 60, 1000
_MASKS_A_TYPE = 200


def inferred_kinds(name: str, word: str, texts: Sequence[LabelledPassage], language: str) -> tuple[Kind, ...]:
    """The kinds that are usual for the word, and those of a fair share of the type's examples.

    `texts` hold candidates of every kind. The usual kinds go if three or more examples are all of others.
    """
    seen: Counter[Kind] = Counter()
    for text in texts:
        kinds = {candidate[:2]: candidate.kind for candidate in reversed(text.passage.names)}
        seen.update(kinds[label.start, label.end] for label in text.entities or () if label.type == name)
    # One mis-tagged name must not open the type to every noun.
    least = min(max(3, 0.3 * seen.total()), max(5, 0.1 * seen.total()), seen.total())
    kinds_seen = {kind for kind, count in seen.items() if count >= least}
    usual = set(usual_kinds(word, language))
    if seen.total() >= 3 and not kinds_seen & usual:
        usual = set()
    return tuple(kind for kind in KINDS if kind in kinds_seen | usual)


def telling_fillers(
    texts: Sequence[LabelledPassage], backbone: Backbone, words: Sequence[str]
) -> Mapping[str, list[str]]:
    """By type, the words that fill the blank for its examples far more than for any other candidate."""
    shares = _filler_shares(texts, backbone, words)
    total = sum(shares.values())
    own = {name: share * (share > _LEAST_OWN_SHARE * total) for name, share in shares.items() if name}
    best = {name: share.topk(_FILLERS) for name, share in own.items()}
    return {
        name: [words[n] for share, n in zip(*top, strict=True) if share >= _LEAST_FILLER_SHARE]
        for name, top in best.items()
    }


def likeliest_fillers(
    texts: Sequence[LabelledPassage], backbone: Backbone, words: Sequence[str], most: int
) -> Mapping[str, list[str]]:
    """By type, the likeliest fillers for its examples. A word goes to the type that it is likeliest for."""
    shares = {name: share for name, share in _filler_shares(texts, backbone, words).items() if name}
    if not shares:
        raise UsageError("`entities.words=fillers` needs examples with entities. Add --examples FILE.")
    peak = torch.stack(list(shares.values())).amax(dim=0)
    best = {name: (share * (share == peak)).topk(min(most, len(words))) for name, share in shares.items()}
    return {name: [words[n] for share, n in zip(*top, strict=True) if share] for name, top in best.items()}


@torch.no_grad()
def usual_fillers(texts: Sequence[LabelledPassage], backbone: Backbone, words: Sequence[str]) -> list[str]:
    """The likeliest fillers over all candidates: what names in these texts commonly are."""
    masks = [text.reading.entities.masks[:, 0].cpu() for text in texts if text.reading.entities]
    if not masks:
        return []
    logits = torch.nn.functional.linear(torch.cat(masks)[:_USUAL_MASKS], *backbone.output_rows(words))
    shares = logits.softmax(dim=1).mean(dim=0)
    return [words[n] for n in shares.topk(min(_USUAL_FILLERS, len(words))).indices]


@torch.no_grad()
def _filler_shares(
    texts: Sequence[LabelledPassage], backbone: Backbone, words: Sequence[str]
) -> dict[str, torch.Tensor]:
    """By type, or "" for none, the mean probability at its examples' masks of each of the words."""
    weight, bias = backbone.output_rows(words)
    masks: dict[str, list[torch.Tensor]] = {}
    for text in texts:
        if text.entities is not None and text.reading.entities:
            types = {(label.start, label.end): label.type for label in text.entities}
            for name, states in zip(text.passage.names, text.reading.entities.masks, strict=True):
                masks.setdefault(types.get(name[:2], ""), []).append(states[0].cpu())
    return {
        name: (torch.stack(rows[:_MASKS_A_TYPE]) @ weight.T + bias).softmax(dim=1).mean(dim=0)
        for name, rows in masks.items()
    }
