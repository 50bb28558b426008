"""StructShot (Yang and Katiyar, 2020): a word takes the label of the nearest example word, by Viterbi.

Class 0 is "outside", and each other class is a type. There is no B tag, so adjacent names of a type merge.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchcrf import CRF

from clozetag.labels.bio import Tag
from clozetag.model.hybrid.token_tagger import TokenTagger, WordOutputs

_FILE = "structshot.safetensors"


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
        scores = 2 * cosines - 2  # Minus the squared distance.
        far = scores.new_full((len(states), self.transitions.shape[1]), -1e4)
        nearest = far.scatter_reduce(1, self.classes.expand_as(scores), scores, "amax")
        emissions = nearest.log_softmax(dim=1)
        (path,) = self._viterbi(emissions[None].cpu(), torch.ones(1, len(states), dtype=torch.bool))
        return path, emissions.exp()


class StructShotTagger(TokenTagger):
    """Reads the encoder's states through StructShot, in place of the classifier."""

    structshot: StructShot

    def _decode(self, output: WordOutputs, types: Sequence[str]) -> tuple[list[Tag], Tensor]:
        chosen, probabilities = self.structshot(output.states)
        return [Tag("I", ("", *types)[n]) for n in chosen], probabilities[range(len(chosen)), chosen]

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file(self.structshot.state_dict(), folder / _FILE)


def load_token_tagger(folder: Path) -> TokenTagger:
    if not (folder / _FILE).is_file():
        return TokenTagger(folder)
    tagger = StructShotTagger(folder)
    tagger.structshot = StructShot(**load_file(folder / _FILE))
    return tagger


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
    rates = counts / counts.sum(dim=1, keepdim=True)
    table = torch.empty(2 + types, 1 + types)
    table[:2, :1], table[:2, 1:] = rates[:2, :1], rates[:2, 1:2] / types
    table[2:, 0], table[2:, 1:] = rates[2, 0], rates[2, 2] / max(types - 1, 1)
    table[2:, 1:].fill_diagonal_(float(rates[2, 1]))
    return (temperature * table.log()).log_softmax(dim=1)
