"""Losses of identification. Logits are [sentences, 1 + types], with NULL first."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid


def threshold_loss(logits: Tensor, present: Tensor) -> Tensor:
    """P4E's equations 2 to 4, negated, for each sentence. `present` is a boolean [sentences, types].

    A sentence with no event has no positive term.
    """
    margins = logits[:, 1:] - logits[:, :1]
    counts = present.sum(dim=1).clamp(min=1)
    positive = -(logsigmoid(margins) * present).sum(dim=1) / counts  # (2)
    rivals = torch.cat([logits[:, :1], logits[:, 1:].masked_fill(present, -torch.inf)], dim=1)
    negative = -rivals.log_softmax(dim=1)[:, 0]  # (3)
    return positive + negative  # (4)


def margin_loss(logits: Tensor, present: Tensor) -> Tensor:
    """Each type should be at least 1 above NULL if it is present, and 1 below if not (P4E, table 8)."""
    margins = logits[:, 1:] - logits[:, :1]
    return (1 - torch.where(present, margins, -margins)).clamp(min=0).mean(dim=1)


def cross_entropy_loss(logits: Tensor, present: Tensor) -> Tensor:
    """A yes or no for each type, on its own."""
    margins = logits[:, 1:] - logits[:, :1]
    return -logsigmoid(torch.where(present, margins, -margins)).mean(dim=1)


LOSSES = {"threshold": threshold_loss, "margin": margin_loss, "cross_entropy": cross_entropy_loss}
