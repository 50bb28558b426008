"""How many actors fit the cluster, and the resources that each requests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from clozetag.annotate.settings import AnnotateSettings
from clozetag.services.cluster.gpus import Node, gpu_label_selector

# An actor's memory beside its model: Python, the libraries and a batch.
BASE_MEMORY = 600 * 2**20
# Less work than this does not repay loading the model once more.
MIN_WORDS_PER_ACTOR = 1_000
# While one actor splits sentences, tags parts of speech or builds rows, the others keep the GPU busy.
MAX_ACTORS_PER_GPU = 4


@dataclass(frozen=True)
class Capacity:
    actors: int
    gpus: float
    nodes: frozenset[str]
    label_selector: dict[str, str] | None = None


def plan_capacity(
    nodes: Sequence[Node], settings: AnnotateSettings, model_bytes: int, words: int
) -> Capacity:
    """`nodes` is from `usable_nodes`. Actors that do not fit stay pending, which triggers autoscaling."""
    alive = {node["NodeID"]: node["Resources"] for node in nodes if node["Alive"]}
    gpus = int(sum(resources.get("GPU", 0) for resources in alive.values()))
    on_gpus = settings.device == "cuda" or (settings.device == "auto" and gpus > 0)
    slots = 0
    for resources in alive.values():
        memory_limit = max(resources.get("memory", math.inf) / (BASE_MEMORY + model_bytes), 1)
        gpu_limit = MAX_ACTORS_PER_GPU * resources.get("GPU", 0) if on_gpus else math.inf
        slots += int(min(resources.get("CPU", 0), memory_limit, gpu_limit))
    actors = settings.actors or max(1, min(slots, math.ceil(words / MIN_WORDS_PER_ACTOR)))
    if not on_gpus:
        return Capacity(actors, gpus=0, nodes=frozenset(alive))
    fraction = math.floor(100 / math.ceil(actors / gpus)) / 100 if gpus else 1
    return Capacity(actors, max(fraction, 0.01), frozenset(alive), gpu_label_selector(nodes))
