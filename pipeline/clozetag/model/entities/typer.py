"""TOKEN is a MASK: a candidate's type is the one whose words best fill the blank after it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from typing import get_args

import torch
from torch import Tensor, nn

from clozetag.labels.ontology import EntityType, Kind
from clozetag.model.constants import EntityConstants
from clozetag.model.encoder.verbalizer import Verbalizer
from clozetag.model.encoder.whitening import Whitening
from clozetag.model.entities.settings import EntitySettings

KINDS: tuple[Kind, ...] = get_args(Kind)
FORBIDDEN = -1e4  # -inf would make the loss NaN.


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

    def __getitem__(self, rows: Tensor | slice) -> "EntityFeatures":
        return EntityFeatures(self.masks[rows], self.spans[rows], self.kinds[rows], self.terms[rows])

    @property
    def views(self) -> Tensor:
        """What the probe reads [candidates, 1 + layers, width]."""
        return torch.cat([self.masks[:, :1], self.spans], dim=1)


class EntityTyper(nn.Module):
    """The paper's cloze. `ProbingTyper`, the default, extends it."""

    forbidden: Tensor  # [kinds, 1 + types]

    def __init__(
        self,
        settings: EntitySettings,
        constants: EntityConstants,
        none_words: Sequence[str],
        types: Collection[EntityType],
        width: int,
    ) -> None:
        super().__init__()
        self._constants = constants
        combine = "logsumexp" if settings.combine == "sum" else settings.combine
        self.verbalizer = Verbalizer([none_words, *(type_.words for type_ in types)], width, combine)
        forbidden = [[not settings.none, *(kind not in t.candidates for t in types)] for kind in KINDS]
        self.register_buffer("forbidden", torch.tensor(forbidden), persistent=False)

    def class_logits(self, candidates: EntityFeatures, temperature: float = 1.0) -> Tensor:
        """Equation 1 [candidates, 1 + types]."""
        # The output layer is linear, so the mean of the states gives the mean of the templates' logits.
        return self.verbalizer(candidates.masks.mean(dim=1), temperature).clamp(min=FORBIDDEN)

    def forward(self, candidates: EntityFeatures) -> Tensor:
        """Logits [candidates, 1 + types], with "none of these" first, as the ontology constrains them."""
        logits = self.class_logits(candidates)
        listed = nn.functional.one_hot(candidates.terms, logits.shape[1]).bool()
        listed[:, 0] = False
        logits = logits.masked_fill(self.forbidden[candidates.kinds] & ~listed, FORBIDDEN)
        # A known term is nearly certain, whatever the backbone makes of a word that it never saw.
        certain = logits.amax(dim=1, keepdim=True).detach() + self._constants.term_bonus
        return torch.where(listed, certain, logits)

    def penalty(self) -> Tensor:
        """The sum of its squared new weights."""
        return 0 * self.verbalizer.bias.sum()  # A worker with no part of a batch still needs a gradient.


class ProbingTyper(EntityTyper):
    """Adds a linear probe on the states of the mask and of the candidate."""

    def __init__(
        self,
        settings: EntitySettings,
        constants: EntityConstants,
        none_words: Sequence[str],
        types: Collection[EntityType],
        width: int,
    ) -> None:
        super().__init__(settings, constants, none_words, types, width)
        self.probe = _Probe(1 + len(settings.layers), width, 1 + len(types))

    def class_logits(self, candidates: EntityFeatures, temperature: float = 1.0) -> Tensor:
        cloze = super().class_logits(candidates, temperature * self._constants.temperature)
        return self._constants.cloze_weight * cloze + self.probe(candidates)

    def penalty(self) -> Tensor:
        return self.probe.weight.square().sum() + 3 * self.probe.by_kind.square().sum()


class _Probe(nn.Module):
    def __init__(self, views: int, width: int, classes: int) -> None:
        super().__init__()
        self.whitening = Whitening(views, width)
        self.weight = nn.Parameter(torch.zeros(classes, views * width))
        self.by_kind = nn.Parameter(torch.zeros(len(KINDS), classes))

    def forward(self, candidates: EntityFeatures) -> Tensor:
        return self.whitening(candidates.views).flatten(1) @ self.weight.T + self.by_kind[candidates.kinds]
