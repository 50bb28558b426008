"""From the state at a mask to a logit for each class, through the words that stand for it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from clozetag.model.encoder.settings import Combine


class Verbalizer(nn.Module):
    """The rows of the output layer for a few words. They start as the backbone's, and may learn."""

    owners: Tensor  # [words]

    def __init__(self, classes: Sequence[Sequence[str]], width: int, combine: Combine) -> None:
        super().__init__()
        self.words = [word for words in classes for word in words]
        self.classes, self.combine = len(classes), combine
        owners = [index for index, words in enumerate(classes) for _ in words]
        self.register_buffer("owners", torch.tensor(owners), persistent=False)
        self.weight = nn.Parameter(torch.zeros(len(owners), width))
        self.bias = nn.Parameter(torch.zeros(len(owners)))
        self.word_weights = nn.Parameter(torch.zeros(len(owners))) if combine == "weighted" else None

    def initialize(self, weight: Tensor, bias: Tensor) -> None:
        self.weight.data.copy_(weight)
        self.bias.data.copy_(bias)

    def class_vectors(self) -> Tensor:
        """[classes, width]: the mean of each class's rows."""
        return self._by_class(self.weight.T, "mean").T

    def word_logits(self, masks: Tensor) -> Tensor:
        """[masks, width] to [masks, words]."""
        return nn.functional.linear(masks, self.weight, self.bias)

    def forward(self, masks: Tensor, temperature: float = 1.0) -> Tensor:
        """[masks, width] to [masks, classes]. A class with no word gets -inf."""
        return self.combined(self.word_logits(masks) / temperature)

    def combined(self, logits: Tensor) -> Tensor:
        """[masks, words] to [masks, classes]."""
        if self.word_weights is not None:
            weights = self.word_weights.exp().expand_as(logits)
            return self._by_class(logits * weights, "sum") / self._by_class(weights, "sum")
        if self.combine == "logsumexp":
            peaks = self._by_class(logits.detach(), "amax")
            return peaks + self._by_class((logits - peaks[:, self.owners]).exp(), "sum").clamp(min=1).log()
        return self._by_class(logits, "amax" if self.combine == "max" else "mean")

    def _by_class(self, values: Tensor, reduce: str) -> Tensor:
        empty = values.new_full((len(values), self.classes), -torch.inf)
        return empty.scatter_reduce(1, self.owners.expand_as(values), values, reduce, include_self=False)


def log_odds(logits: Tensor) -> Tensor:
    """Logits [rows, 1 + types], with "none" first, to each type's log odds [rows, types]."""
    log_probs = logits.log_softmax(dim=1)[:, 1:]
    return log_probs - torch.log(-torch.expm1(log_probs.clamp(max=-1e-7)))
