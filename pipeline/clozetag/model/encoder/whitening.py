"""States made comparable. A few of a backbone's dimensions are a hundred times as large as the rest."""

import torch
from torch import Tensor, nn


class Whitening(nn.Module):
    """Standardizes each dimension, then gives each view unit length, so that dot products are cosines."""

    mean: Tensor
    scale: Tensor

    def __init__(self, views: int, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(views, width))
        self.register_buffer("scale", torch.ones(views, width))

    def fit(self, states: Tensor) -> None:
        if len(states) > 1:
            self.mean.copy_(states.mean(dim=0))
            self.scale.copy_(states.std(dim=0).clamp(min=1e-4))

    def forward(self, states: Tensor) -> Tensor:
        """[..., views, width], in and out."""
        return nn.functional.normalize((states - self.mean) / self.scale, dim=-1)
