"""Where one core's time goes, how near that is to the processor's limit, and what more types cost."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from invented import write_task
from onnx import TensorProto

from clozetag import Tagger
from clozetag.model.encoder.int8 import Graph, Int8Backbone
from clozetag.model.folder import read_config
from clozetag.model.student.network import StudentNetwork
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

# A square product of this size stays in the cache, and is as fast as any.
SIDE = 1024


@dataclass
class Spent:
    seconds: float = 0.0
    operations: float = 0.0


@contextmanager
def timing(owner: type, method: str, operations: Callable[..., float]) -> Iterator[Spent]:
    spent, original = Spent(), getattr(owner, method)

    def timed(*arguments):
        began = time.perf_counter()
        result = original(*arguments)
        spent.seconds += time.perf_counter() - began
        spent.operations += operations(*arguments)
        return result

    with mock.patch.object(owner, method, timed):
        yield spent


def seconds_to_tag(tagger: Tagger, texts: Sequence[str]) -> float:
    began = time.perf_counter()
    list(tagger.tag(texts))
    return time.perf_counter() - began


def shares(folder: Path, texts: Sequence[str]) -> str:
    """The encoder's share of the time, and its linear layers' operations against the limit of its format."""
    tagger = Tagger.load(folder, threads=1, device="cpu")
    if tagger.cloze is None:
        watch = timing(StudentNetwork, "forward", lambda net, words, *_: 2 * len(words) * _weights(net))
    elif tagger.runtime == "int8":
        config = json.loads((folder / "backbone" / "config.json").read_bytes())
        width, depth = config["hidden_size"], config["num_hidden_layers"]
        rest = width * (width + 2 * config["intermediate_size"])
        # The last layer finishes the masks alone.
        weights = depth * 3 * width**2 + (depth - 1) * rest
        watch = timing(Int8Backbone, "__call__", lambda _, batch: 2 * batch.ids.size * weights)
    else:
        return f"not measured for {tagger.runtime}"
    with watch as spent:
        seconds = seconds_to_tag(tagger, texts)
    reached, limit = spent.operations / spent.seconds, multiply_limit(tagger.runtime)
    return (
        f"encoder {spent.seconds / seconds:.0%} of the time, at {reached / 1e9:.0f} GOP/s: "
        f"{reached / limit:.0%} of the {limit / 1e9:.0f} that a core multiplies in {tagger.runtime}"
    )


def _weights(network: StudentNetwork) -> int:
    return sum(layer.mix.weight.numel() for layer in network.layers) + network.output.weight.numel()


def multiply_limit(runtime: str) -> float:
    """Operations a second of the best of many large products, in the library that the runtime uses."""
    if runtime == "int8":
        graph, ones = Graph(), np.ones((SIDE, SIDE), np.uint8)
        product = graph.op("MatMulInteger", "bytes", graph.constant(ones.astype(np.int8)))
        session = graph.session({"bytes": TensorProto.UINT8}, [product], threads=1)
        multiply = lambda: session.run(None, {"bytes": ones})  # noqa: E731
    else:
        matrix = torch.randn(SIDE, SIDE, dtype=torch.bfloat16 if runtime == "bf16" else torch.float32)
        multiply = lambda: matrix @ matrix  # noqa: E731
    times = []
    for _ in range(30):
        began = time.perf_counter()
        multiply()
        times.append(time.perf_counter() - began)
    return 2 * SIDE**3 / min(times)


def with_event_types(model: Path, count: int, sentences: Sequence[str], folder: Path) -> Path:
    """A model on the same backbone for so many invented types."""
    write_task(folder, count, sentences)
    settings = TrainSettings(
        ontology=str(folder / "ontology.yaml"),
        examples=str(folder / "examples.jsonl"),
        output=str(folder / "model"),
        encoder={**read_config(model).encoder.model_dump(), "backbone": str(model / "backbone")},
        fit={"rounds": 50, "epochs": 0},
    )
    fit(settings, load_inputs(settings), ProcessGroup(torch.device("cpu"))).save(folder / "model")
    return folder / "model"
