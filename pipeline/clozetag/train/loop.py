"""The training loop: each round is one batch of each objective (P4E, section 2.4)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import FitSettings

# These matrices are as wide as the backbone's, or come from it, so they take its learning rate.
_AT_BACKBONE_RATE = (
    "backbone.",
    "identifier.weight",
    "identifier.bias",
    "verbalizer.weight",
    "verbalizer.bias",
    ".query.",
    ".key.",
)
_MAX_GRADIENT_NORM = 1.0
_LOGGED_ROUNDS = 10

History = list[dict[str, float]]
"""Each objective's loss, every few rounds."""


@dataclass(frozen=True)
class Objective:
    """loss = (the sum of all items' losses + penalty * `penalty()`) / the number of labelled items."""

    name: str
    pools: Sequence[Sequence[Any]]
    """The labelled items, then any from raw text. A batch draws as many from each."""
    losses: Callable[[list[Any]], Tensor]
    """A loss for each item."""
    penalty: Callable[[], Tensor]

    def sample(self, round_: int, size: int, seed: int) -> list[tuple[Any, float]]:
        """The round's items, each with its sampling weight. Every worker draws the same."""
        items = []
        for number, pool in enumerate(filter(len, self.pools)):
            batches = math.ceil(len(pool) / size)
            epoch, step = divmod(round_, batches)
            chosen = np.random.default_rng([seed, number, epoch]).permutation(len(pool))[step::batches]
            items += [(pool[index], len(pool) / len(chosen)) for index in chosen]
        return items


def no_penalty(weight: Tensor) -> Callable[[], Tensor]:
    """Zero, as a function of a weight: a worker with no part of a batch still needs a gradient."""
    return lambda: 0 * weight.sum()


class _Loss(nn.Module):
    def __init__(self, weights: nn.Module, penalty: float, group: ProcessGroup) -> None:
        super().__init__()
        self.weights, self._penalty, self._group = weights, penalty, group

    def forward(self, objective: Objective, batch: list[tuple[Any, float]]) -> Tensor:
        """Its mean over the workers estimates the whole objective's loss, for each labelled item."""
        loss = self._penalty * objective.penalty()
        if shard := batch[self._group.rank :: self._group.size]:
            items, counts = zip(*shard, strict=True)
            losses = objective.losses(list(items))
            loss = loss + self._group.size * losses @ losses.new_tensor(counts)
        return loss / len(next(filter(len, objective.pools)))


def optimize(
    weights: nn.Module,
    objectives: Sequence[Objective],
    settings: FitSettings,
    seed: int,
    group: ProcessGroup,
    decay: float = 1e-5,
) -> History:
    """Fits `weights`, from the group's checkpoint if it has one. Returns the losses, by round."""
    objectives = [objective for objective in objectives if any(map(len, objective.pools))]
    examples = max((len(objective.pools[0]) for objective in objectives), default=0)
    rounds = (
        max(settings.rounds, settings.epochs * math.ceil(examples / settings.batch_size)) if objectives else 0
    )
    learning = {name: value for name, value in weights.named_parameters() if value.requires_grad}
    is_slow = {name: any(part in name for part in _AT_BACKBONE_RATE) for name in learning}
    slow = [value for name, value in learning.items() if is_slow[name]]
    fast = [value for name, value in learning.items() if not is_slow[name]]
    rates = settings.backbone_rate, settings.head_rate
    optimizer = torch.optim.AdamW([{"params": slow}, {"params": fast}], weight_decay=decay, fused=True)
    first, history = 0, []
    if state := group.load_checkpoint():
        weights.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        first, history = state["rounds"], [*state["history"], {"round": state["rounds"], "resumed": 1.0}]
    step = group.data_parallel(_Loss(weights, settings.penalty, group))
    for round_ in range(first, rounds):
        torch.manual_seed(hash((seed, round_, group.rank)))  # Dropout, the same after a resume.
        for parameters, rate in zip(optimizer.param_groups, rates, strict=True):
            parameters["lr"] = rate * (1 - round_ / rounds)  # The schedule: linear decay to 0.
        losses = {"round": float(round_)}
        for objective in objectives:
            loss = step(objective, objective.sample(round_, settings.batch_size, seed))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(slow, _MAX_GRADIENT_NORM)
            optimizer.step()
            losses[f"loss.{objective.name}"] = loss.item()
        if round_ % _LOGGED_ROUNDS == 0 or round_ == rounds - 1:
            history.append(losses)
        if (round_ + 1) % settings.checkpoint_rounds == 0 and round_ + 1 < rounds:
            values = {name: value.detach() for name, value in learning.items()}
            reached = {"rounds": round_ + 1, "history": history}
            group.save_checkpoint({**reached, "weights": values, "optimizer": optimizer.state_dict()})
    return history
