"""Which of a cluster's GPUs torch can use.

Ray also counts Apple's and Intel's GPUs, and an NVIDIA card beside a CPU build of torch. Nodes may differ
from each other and from the driver, so each one that reports a GPU is asked.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from clozetag.errors import UsageError
from clozetag.services.cluster.session import joins_cluster
from clozetag.services.terminal import warn

Node = Mapping[str, Any]
"""An item of `ray.nodes()`."""

PROBE_SECONDS = 300
_has_cuda: dict[str, bool] = {}  # By node id, which Ray never reuses.


def usable_nodes(device: str) -> list[Node]:
    """The live nodes, with a `GPU` of 0 on those whose GPUs torch cannot use. Refuses `cuda` without any."""
    import ray

    nodes = [node for node in ray.nodes() if node["Alive"]]
    if device == "cpu":
        return nodes
    reported = {node["NodeID"] for node in nodes if node["Resources"].get("GPU")}
    _probe(reported - _has_cuda.keys())
    unusable = {node_id for node_id in reported if not _has_cuda[node_id]}
    if device == "cuda" and reported and unusable == reported:
        raise UsageError(
            "device is cuda, but torch cannot use the GPUs that Ray reports. Install a CUDA build of torch "
            "where they are, or set `device` to auto or cpu."
        )
    if device == "cuda" and not reported and not joins_cluster():  # A cluster may grow one.
        raise UsageError("device is cuda, but this machine has no GPU. Set `device` to auto or cpu.")
    return [
        node | {"Resources": node["Resources"] | {"GPU": 0}} if node["NodeID"] in unusable else node
        for node in nodes
    ]


def gpu_label_selector(nodes: Sequence[Node]) -> dict[str, str] | None:
    """Keeps work that claims a GPU off the unusable ones. `nodes` is from `usable_nodes`."""
    unusable = sorted(node["NodeID"] for node in nodes if node["Resources"].get("GPU") == 0)
    return {"ray.io/node-id": f"!in({','.join(unusable)})"} if unusable else None


def _probe(node_ids: set[str]) -> None:
    if not node_ids:
        return
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    # The task claims nothing, so that a busy node answers too, and must see the GPUs all the same.
    # Its process is not reused, as CUDA has fixed its visible devices.
    environment = {"env_vars": {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}}
    task = ray.remote(num_cpus=0, max_calls=1, runtime_env=environment)(_cuda_is_available)
    answers = {
        node_id: task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node_id, soft=False)
        ).remote()
        for node_id in node_ids
    }
    ray.wait(list(answers.values()), num_returns=len(answers), timeout=PROBE_SECONDS)
    for node_id, answer in answers.items():
        try:
            _has_cuda[node_id] = ray.get(answer, timeout=1)
        except ray.exceptions.RayError as error:
            _has_cuda[node_id] = False
            warn(f"Node {node_id[:8]} did not say if torch can use its GPUs ({type(error).__name__}).")


def _cuda_is_available() -> bool:
    import torch

    return torch.cuda.is_available()
