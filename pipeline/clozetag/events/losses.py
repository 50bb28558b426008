"""Losses of identification. Logits are [sentences, 1 + types], with NULL first."""

import torch
from torch import Tensor


def threshold_loss(logits: Tensor, present: Tensor) -> Tensor:
    """P4E's equations 2 to 4, negated, for each sentence. `present` is a boolean [sentences, types].

    A sentence with no event has no positive term.
    """
    margins = logits[:, 1:] - logits[:, :1]
    positive = -(torch.nn.functional.logsigmoid(margins) * present).sum(1) / present.sum(1).clamp(
        min=1
    )  # (2)
    rivals = torch.cat([logits[:, :1], logits[:, 1:].masked_fill(present, -torch.inf)], dim=1)
    negative = -rivals.log_softmax(dim=1)[:, 0]  # (3)
    return positive + negative  # (4)
