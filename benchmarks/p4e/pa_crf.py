"""PA-CRF (Cong et al., 2021) as P4E adapts it: no episodes, and stored prototypes that each epoch renews.

A tag's prototype is the mean state of its words, and a word's emission its dot product with that. The CRF
has no weights: its transitions are Gaussians that a small network makes of the prototypes.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torchcrf import CRF

from clozetag.model.tagger import Tagger
from clozetag.train.settings import TrainSettings
from p4e.sequence import Head, fit_tagger

_UNSEEN = -1e4


class PrototypeCrf(Head):
    prototypes: Tensor  # [tags, width]
    seen: Tensor  # [tags]

    def __init__(self, width: int, tags: int, samples: int) -> None:
        super().__init__()
        self.samples = samples
        self.register_buffer("prototypes", torch.zeros(tags, width))
        self.register_buffer("seen", torch.zeros(tags, dtype=torch.bool))
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))
        # For each tag, a mean and a log variance of starting, ending, being left and being entered.
        self.roles = nn.Linear(width, 4 * 2)
        self.crf = CRF(tags, batch_first=True).requires_grad_(False)

    def survey(self, everything: Callable[[], tuple[Tensor, Tensor]]) -> None:
        states, tags = everything()
        counts = tags.bincount(minlength=len(self.seen))
        sums = torch.zeros_like(self.prototypes).index_add(0, tags, states)
        self.prototypes, self.seen = sums / counts.clamp(min=1)[:, None], counts > 0

    def emissions(self, states: Tensor) -> Tensor:
        return (states @ self.prototypes.T).masked_fill(~self.seen, _UNSEEN)

    def transitions(self) -> dict[str, Tensor]:
        """The CRF's weights: a sample in training, else the means."""
        affinity = self.query(self.prototypes) @ self.key(self.prototypes).T
        mixed = (affinity / math.sqrt(self.key.out_features)).softmax(dim=1) @ self.value(self.prototypes)
        start, end, left, entered = self.roles(mixed.relu()).unflatten(1, (4, 2)).unbind(1)
        gaussians = {
            "start_transitions": start,
            "end_transitions": end,
            "transitions": left[:, None] + entered,
        }
        drawn = {}
        for name, gaussian in gaussians.items():
            mean, log_variance = gaussian.unbind(-1)
            drawn[name] = mean + (log_variance / 2).exp() * torch.randn_like(mean) if self.training else mean
        return drawn

    def losses(self, states: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        # Stored prototypes pass no gradient, so the encoder would learn that most words are O by moving all
        # states alike, which the next survey undoes. This takes that move out of the gradient.
        centre = states[real].mean(dim=0)
        inputs = self.emissions(states - (centre - centre.detach())), tags, real, "none"
        draws = [
            torch.func.functional_call(self.crf, self.transitions(), inputs) for _ in range(self.samples)
        ]
        return -torch.stack(draws).mean(dim=0)

    def decode(self, states: Tensor, real: Tensor) -> list[list[int]]:
        self.crf.load_state_dict(self.transitions())
        return self.crf.decode(self.emissions(states), real)


def fit(settings: TrainSettings, samples: int = 5) -> Tagger:
    return fit_tagger(settings, partial(PrototypeCrf, samples=samples))
