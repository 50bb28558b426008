"""BERT-CRF: plain fine-tuning, with a linear layer and a CRF over every type's tags."""

from torch import Tensor, nn
from torchcrf import CRF

from clozetag.model.tagger import Tagger
from clozetag.train.settings import TrainSettings
from p4e.sequence import Head, fit_tagger


class LinearCrf(Head):
    def __init__(self, width: int, tags: int) -> None:
        super().__init__()
        self.emissions, self.crf = nn.Linear(width, tags), CRF(tags, batch_first=True)

    def losses(self, states: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        return -self.crf(self.emissions(states), tags, real, reduction="none")

    def decode(self, states: Tensor, real: Tensor) -> list[list[int]]:
        return self.crf.decode(self.emissions(states), real)


def fit(settings: TrainSettings) -> Tagger:
    return fit_tagger(settings, LinearCrf)
