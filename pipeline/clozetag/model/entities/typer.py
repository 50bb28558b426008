"""TOKEN is a MASK: a candidate's type is the one whose words best fill the blank after it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import get_args

import torch
from torch import Tensor, nn

from clozetag.labels.ontology import Kind
from clozetag.model.encoder.verbalizer import Verbalizer
from clozetag.model.encoder.whitening import Whitening
from clozetag.model.entities.settings import EntitySettings

KINDS: tuple[Kind, ...] = get_args(Kind)
_NEVER = -1e4
_TERM_BONUS = 8.0
# With a probe, the cloze's words compete more sharply, and its verdict is one of two voices.
_TEMPERATURE, _CLOZE_SHARE = 0.7, 0.5


@dataclass(frozen=True, slots=True)
class EntityFeatures:
    """Candidates, encoded."""

    masks: Tensor  # [candidates, templates, width]
    spans: Tensor  # [candidates, layers, width]
    kinds: Tensor  # [candidates]: indices into KINDS
    terms: Tensor  # [candidates]: 1 + the type that lists it as a term, else 0

    @classmethod
    def join(cls, parts: Sequence["EntityFeatures"]) -> "EntityFeatures":
        return cls(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __getitem__(self, rows: Tensor) -> "EntityFeatures":
        return EntityFeatures(self.masks[rows], self.spans[rows], self.kinds[rows], self.terms[rows])

    @property
    def views(self) -> Tensor:
        """What the probe reads [candidates, 1 + layers, width]."""
        return torch.cat([self.masks[:, :1], self.spans], dim=1)


class EntityTyper(nn.Module):
    barred: Tensor  # [kinds, 1 + types]

    def __init__(
        self,
        settings: EntitySettings,
        none_words: Sequence[str],
        words: Sequence[Sequence[str]],
        kinds: Sequence[Collection[Kind]],
        width: int,
    ) -> None:
        super().__init__()
        combine = "logsumexp" if settings.combine == "sum" else settings.combine
        self.verbalizer = Verbalizer([none_words, *words], width, combine)
        self.probe = _Probe(1 + len(settings.layers), width, 1 + len(words)) if settings.probe else None
        barred = [[not settings.none, *(kind not in allowed for allowed in kinds)] for kind in KINDS]
        self.register_buffer("barred", torch.tensor(barred), persistent=False)

    def forward(self, candidates: EntityFeatures) -> Tensor:
        """Logits [candidates, 1 + types], with "none of these" first. Without a probe, equation 1."""
        # The output layer is linear, so the mean of the states gives the mean of the templates' logits.
        logits = self.verbalizer(candidates.masks.mean(dim=1), _TEMPERATURE if self.probe else 1.0)
        logits = logits.clamp(min=_NEVER)
        if self.probe:
            logits = _CLOZE_SHARE * logits + self.probe(candidates)
        listed = nn.functional.one_hot(candidates.terms, logits.shape[1]).bool()
        listed[:, 0] = False
        logits = logits.masked_fill(self.barred[candidates.kinds] & ~listed, _NEVER)
        # A known term is nearly certain, whatever the backbone makes of a word that it never saw.
        return torch.where(listed, logits.amax(dim=1, keepdim=True).detach() + _TERM_BONUS, logits)


class _Probe(nn.Module):
    def __init__(self, views: int, width: int, classes: int) -> None:
        super().__init__()
        self.whitening = Whitening(views, width)
        self.weight = nn.Parameter(torch.zeros(classes, views * width))
        self.by_kind = nn.Parameter(torch.zeros(len(KINDS), classes))

    def forward(self, candidates: EntityFeatures) -> Tensor:
        return self.whitening(candidates.views).flatten(1) @ self.weight.T + self.by_kind[candidates.kinds]

    def penalty(self) -> Tensor:
        return self.weight.square().sum() + 3 * self.by_kind.square().sum()
