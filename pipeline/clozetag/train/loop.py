"""The training loop: a batch of each task in turn (P4E, section 2.4)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import FitSettings

# These matrices are as wide as the backbone's, or come from it.
_SLOW = ("backbone.", "verbalizer.weight", "verbalizer.bias", ".query.", ".key.")
_GRADIENT_NORM = 1.0
_LOGGED_ROUNDS = 10


@dataclass(frozen=True)
class Objective:
    name: str
    pools: Sequence[Sequence[Any]]
    """The labelled items, then any from raw text. A batch draws as many from each."""
    losses: Callable[[list[Any]], Tensor]
    """A loss for each item."""
    penalty: Callable[[], Tensor]

    def draw(self, round_: int, size: int, seed: int) -> list[tuple[Any, float]]:
        """The round's items, each with the number that it stands for. Every worker draws the same."""
        drawn = []
        for number, pool in enumerate(filter(len, self.pools)):
            batches = math.ceil(len(pool) / size)
            epoch, batch = divmod(round_, batches)
            chosen = np.random.default_rng([seed, number, epoch]).permutation(len(pool))[batch::batches]
            drawn += [(pool[index], len(pool) / len(chosen)) for index in chosen]
        return drawn


def no_penalty(weight: Tensor) -> Callable[[], Tensor]:
    """Zero, as a function of a weight: a worker with no share of a batch still needs a gradient."""
    return lambda: 0 * weight.sum()


class _Objective(nn.Module):
    def __init__(self, weights: nn.Module, penalty: float, group: ProcessGroup) -> None:
        super().__init__()
        self.weights, self._penalty, self._group = weights, penalty, group

    def forward(self, task: Objective, drawn: list[tuple[Any, float]]) -> Tensor:
        """Its mean over the workers estimates the whole task's loss, for each labelled item."""
        loss = self._penalty * task.penalty()
        if share := drawn[self._group.rank :: self._group.size]:
            items, counts = zip(*share, strict=True)
            losses = task.losses(list(items))
            loss = loss + self._group.size * losses @ losses.new_tensor(counts)
        return loss / len(next(filter(len, task.pools)))


def optimize(
    weights: nn.Module,
    tasks: Sequence[Objective],
    settings: FitSettings,
    seed: int,
    group: ProcessGroup,
    decay: float = 1e-5,
) -> list[dict[str, float]]:
    """Fits `weights`, from the group's checkpoint if it has one. Returns the losses, by round."""
    tasks = [task for task in tasks if any(map(len, task.pools))]
    examples = max((len(task.pools[0]) for task in tasks), default=0)
    rounds = max(settings.rounds, settings.epochs * math.ceil(examples / settings.batch_size)) if tasks else 0
    learning = {name: value for name, value in weights.named_parameters() if value.requires_grad}
    is_slow = {name: any(part in name for part in _SLOW) for name in learning}
    slow = [value for name, value in learning.items() if is_slow[name]]
    fast = [value for name, value in learning.items() if not is_slow[name]]
    rates = settings.backbone_rate, settings.head_rate
    optimizer = torch.optim.AdamW([{"params": slow}, {"params": fast}], weight_decay=decay, fused=True)
    first, history = 0, []
    if state := group.saved():
        weights.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        first, history = state["rounds"], [*state["history"], {"round": state["rounds"], "resumed": 1.0}]
    objective = group.parallel(_Objective(weights, settings.penalty, group))
    for round_ in range(first, rounds):
        torch.manual_seed(hash((seed, round_, group.rank)))  # Dropout, the same after a resume.
        for parameters, rate in zip(optimizer.param_groups, rates, strict=True):
            parameters["lr"] = rate * (1 - round_ / rounds)
        losses = {"round": float(round_)}
        for task in tasks:
            loss = objective(task, task.draw(round_, settings.batch_size, seed))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(slow, _GRADIENT_NORM)
            optimizer.step()
            losses[f"loss.{task.name}"] = loss.item()
        if round_ % _LOGGED_ROUNDS == 0 or round_ == rounds - 1:
            history.append(losses)
        if (round_ + 1) % settings.checkpoint_rounds == 0 and round_ + 1 < rounds:
            values = {name: value.detach() for name, value in learning.items()}
            reached = {"rounds": round_ + 1, "history": history}
            group.save({**reached, "weights": values, "optimizer": optimizer.state_dict()})
    return history
