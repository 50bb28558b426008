"""How much each word of a sentence looks like a trigger of each type.

With five examples a type, the mask alone finds a third of the events. Words are compared with the known
triggers in two views: the word alone (its embedding), and the word in its sentence (its state).
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

ALONE, IN_CONTEXT = 0, 1
# Where the weights start, and are drawn back to. In order: the likest trigger and the mean likeness of the
# word alone, the same in context, and the likest of the type's own words.
_LIKENESS_PRIOR = (3.0, 3.0, 2.5, 4.0, 5.0)
_BIAS_PRIOR = -10.0
# A handful of triggers cannot pin down a weight for each dimension, so these are held tighter than others.
_PENALTY = 5.0


class Exemplars(nn.Module):
    """Unit vectors, each of a type."""

    vectors: Tensor  # [exemplars, width]
    members: Tensor  # [types, the most exemplars of a type]: indices, or -1

    def __init__(self, types: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(0, width))
        self.register_buffer("members", torch.full((types, 1), -1))
        self.register_load_state_dict_pre_hook(_take_sizes)

    def keep(self, vectors: Tensor, types: Sequence[int]) -> None:
        groups = [[n for n, t in enumerate(types) if t == wanted] for wanted in range(len(self.members))]
        most = max(1, *map(len, groups))
        self.vectors = vectors.clone()
        padded = [group + [-1] * (most - len(group)) for group in groups]
        self.members = torch.tensor(padded, device=vectors.device)

    def forward(self, words: Tensor, barred: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The highest and the mean cosine, at least 0, of each word with each type: both [words, types]."""
        cosines = (self.vectors @ words.T).clamp_(min=0)  # [exemplars, words]
        counts = (self.members >= 0).sum(dim=1, keepdim=True)  # [types, 1]
        members = self.members[self.members >= 0]
        starts = counts.cumsum(dim=0)[:, 0] - counts[:, 0]

        def by_type(rows: Tensor, mode: str) -> Tensor:
            return nn.functional.embedding_bag(members, rows, starts, mode=mode)

        if barred is not None:
            cosines, counts = cosines * ~barred.T, counts - by_type(barred.T.float(), "sum")
        return by_type(cosines, "max").T, (by_type(cosines, "sum") / counts.clamp(min=1)).T

    def of_type(self, words: Tensor, type_index: int) -> Tensor:
        """Cosines [words, 1 + the type's exemplars], of which the first is 0."""
        members = self.members[type_index]
        return nn.functional.pad(words @ self.vectors[members[members >= 0]].T, (1, 0))


def _take_sizes(module: Exemplars, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, buffer in module.named_buffers():
        buffer.resize_(state.get(prefix + name, buffer).shape)  # A checkpoint has only what is learned.


class Evidence(nn.Module):
    def __init__(self, types: int, width: int) -> None:
        super().__init__()
        self.alone, self.in_context = Exemplars(types, width), Exemplars(types, width)
        self.words = Exemplars(types, width)
        # The two sides of each join within a trigger of several words: "laid" and "off".
        self.before, self.after = Exemplars(types, width), Exemplars(types, width)
        self.likeness = nn.Parameter(torch.zeros(len(_LIKENESS_PRIOR)))
        self.bias = nn.Parameter(torch.zeros(()))
        self.by_type = nn.Parameter(torch.zeros(types, 2 * width))
        self.shared = nn.Parameter(torch.zeros(2 * width))

    def forward(self, words: Tensor, barred: Tensor | None = None) -> Tensor:
        """Logits [words, 1 + types], with "no trigger" first, of whitened `words` [words, 2, width].

        `barred` [words, triggers] hides a sentence's own triggers from it in training.
        """
        likeness = [
            *self.alone(words[:, ALONE], barred),
            *self.in_context(words[:, IN_CONTEXT], barred),
            self.words(words[:, ALONE])[0],
        ]
        weights = self.likeness + self.likeness.new_tensor(_LIKENESS_PRIOR)
        logits = torch.stack(likeness, dim=2) @ weights + words.flatten(1) @ (self.by_type + self.shared).T
        return nn.functional.pad(logits + self.bias + _BIAS_PRIOR, (1, 0))

    def joins(self, words: Tensor, type_index: int) -> Tensor:
        """[words], from 0 to 1: whether each word goes on from the one before it as in a known trigger."""
        before, after = (side.of_type(words[:, ALONE], type_index) for side in (self.before, self.after))
        likest = torch.minimum(before[:-1], after[1:]).amax(dim=1)
        # A cosine of a third counts for nothing, and one of two thirds in full.
        return nn.functional.pad((3 * likest - 1).clamp(0, 1), (1, 0))

    def penalty(self) -> Tensor:
        by_type, shared, likeness = (w.square().sum() for w in (self.by_type, self.shared, self.likeness))
        return _PENALTY * (by_type + shared + likeness)
