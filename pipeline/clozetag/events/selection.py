"""Choosing verbalizers from the examples' triggers (P4E, section 2.2)."""

from torch import Tensor


def reciprocal_rank_scores(logits: Tensor, present: Tensor) -> Tensor:
    """Equation 5 [types, words], from the frozen backbone's `logits` [sentences, words] at the mask.

    `present` is a boolean [sentences, types].
    """
    ranks = 1 + logits.argsort(dim=1, descending=True).argsort(dim=1)
    return present.float().T @ (1 / ranks)
