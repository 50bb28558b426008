"""StructShot (Yang and Katiyar, 2020): a word takes the label of the nearest example word, by Viterbi.

Class 0 is "outside", and each other class is a type. There is no B tag, so adjacent names of a type merge.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torchcrf import CRF


class StructShot(nn.Module):
    exemplars: Tensor  # [example words, width], of unit length
    classes: Tensor  # [example words]
    transitions: Tensor  # [1 + classes (from the start, then from each class), classes (to)], as logs

    def __init__(self, exemplars: Tensor, classes: Tensor, transitions: Tensor) -> None:
        super().__init__()
        self.register_buffer("exemplars", nn.functional.normalize(exemplars, dim=1))
        self.register_buffer("classes", classes)
        self.register_buffer("transitions", transitions)
        crf = CRF(transitions.shape[1], batch_first=True).requires_grad_(False)
        crf.start_transitions.copy_(transitions[0])
        crf.transitions.copy_(transitions[1:])
        crf.end_transitions.zero_()
        self._viterbi = crf.decode

    def forward(self, states: Tensor) -> tuple[list[int], Tensor]:
        """[words, width] to each word's class, and its probability of every class [words, classes]."""
        cosines = nn.functional.normalize(states, dim=1) @ self.exemplars.T
        nearness = 2 * cosines - 2  # Minus the squared distance.
        far = nearness.new_full((len(states), self.transitions.shape[1]), -1e4)
        nearest = far.scatter_reduce(1, self.classes.expand_as(nearness), nearness, "amax")
        emissions = nearest.log_softmax(dim=1)
        (path,) = self._viterbi(emissions[None].cpu(), torch.ones(1, len(states), dtype=torch.bool))
        return path, emissions.exp()


def abstract_transitions(source: Iterable[Sequence[str]], types: int, temperature: float) -> Tensor:
    """Counts moves between "outside", a type and another type, and shares them evenly among new types.

    `source` has a label for each word of each sentence, empty outside a name.
    """
    # From the start, outside or a type; to outside, a type (the same, if from one) or another type.
    counts = torch.tensor([[1.0, 1.0, 0.0], [1.0, 1.0, 0.0], [1.0, 1.0, 1.0]])  # No move is ruled out.
    for labels in source:
        for before, label in pairwise([None, *labels]):
            row = 0 if before is None else 1 + bool(before)
            counts[row, 2 if before and label and label != before else int(bool(label))] += 1
    shares = counts / counts.sum(dim=1, keepdim=True)
    table = torch.empty(2 + types, 1 + types)
    table[:2, :1], table[:2, 1:] = shares[:2, :1], shares[:2, 1:2] / types
    table[2:, 0], table[2:, 1:] = shares[2, 0], shares[2, 2] / max(types - 1, 1)
    table[2:, 1:].fill_diagonal_(float(shares[2, 1]))
    return (temperature * table.log()).log_softmax(dim=1)
