"""BERT and RoBERTa in 8-bit integers on ONNX Runtime: the fast path on a CPU.

The graph is written out rather than exported. That takes a second when a model loads, so a model folder
stores its weights once, and it allows a scale for each token. The stock quantizer has one scale for a whole
batch, which makes a sentence's answer depend on its batch-mates and lets one token's outliers blur the rest.
"""

import itertools
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from clozetag.model.encoder.backbone import INPUT_PEAKS
from clozetag.model.encoder.packs import Batch
from clozetag.model.encoder.vocabulary import Vocabulary

# The dense layer and the norm that precede the output layer.
_HEADS = {
    "bert": ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm"),
    "roberta": ("lm_head.dense", "lm_head.layer_norm"),
    "xlm-roberta": ("lm_head.dense", "lm_head.layer_norm"),
}
_FUSED = "com.microsoft"


def supports(config: Mapping[str, Any]) -> bool:
    return config["model_type"] in _HEADS and config["hidden_act"] == "gelu"


class Int8Backbone:
    """Computes what `Backbone` does, for a fixed choice of layers. `weights` include its input peaks."""

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Tensor],
        vocabulary: Vocabulary,
        layers: Sequence[int],
        threads: int,
    ) -> None:
        shape = vocabulary.shape
        base = shape.embeddings.removesuffix(".embeddings.word_embeddings.weight")
        self._words = vocabulary.embeddings
        self._positions = (
            weights[f"{base}.embeddings.position_embeddings.weight"][shape.first_position :].float()
            + weights[f"{base}.embeddings.token_type_embeddings.weight"][0].float()
        )
        graph = _Transformer(config, weights)
        states = [graph.norm("embedded", f"{base}.embeddings.LayerNorm")]
        # Unless its states are wanted, the last layer has only the masks to finish.
        masks_only = shape.depth not in layers
        for index in range(shape.depth):
            last = index == shape.depth - 1
            states.append(graph.layer(states[-1], f"{base}.encoder.layer.{index}", last and masks_only))
        dense, norm = _HEADS[config["model_type"]]
        at_masks = states[-1] if masks_only else graph.at_masks(states[-1])
        read = graph.norm(graph.activated(at_masks, dense), norm)
        inputs = {"embedded": TensorProto.FLOAT, "hidden": TensorProto.FLOAT, "masks": TensorProto.INT64}
        self._session = graph.session(inputs, [read, *(states[layer] for layer in layers)], threads)

    def __call__(self, batch: Batch) -> tuple[Tensor, Tensor]:
        embedded = (
            self._words[torch.from_numpy(batch.ids)] + self._positions[torch.from_numpy(batch.positions)]
        )
        hidden = np.where(batch.visible, np.float32(0), np.float32(-1e9))
        # The operators reject an empty tensor, so a batch with no mask asks for one more.
        masks = batch.masks if len(batch.masks) else np.zeros(1, dtype=np.int64)
        read, *states = self._session.run(
            None, {"embedded": embedded.numpy(), "hidden": hidden, "masks": masks}
        )
        return torch.from_numpy(np.stack(states, axis=2)), torch.from_numpy(read[: len(batch.masks)])


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = (f"v{number}" for number in itertools.count())

    def constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), next(self._names)))
        return self._constants[-1].name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [next(self._names)], **attributes))
        return self._nodes[-1].output[0]

    def session(self, inputs: Mapping[str, int], outputs: Sequence[str], threads: int) -> Any:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=10)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


class _Bytes(NamedTuple):
    """Activations as `(levels - zero) * step * peak * spread`."""

    levels: str  # [..., width]
    peak: str  # [..., 1]
    step: str
    zero: str
    spread: Tensor | float  # [width]


class _Transformer(Graph):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self._config, self._weights = config, weights

    def layer(self, states: str, name: str, masks_only: bool) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        smoothed = self.smoothed(states, parts)
        projected = (self.linear(smoothed, part) for part in parts)
        heads = self._config["num_attention_heads"]
        mixed = self.op("MultiHeadAttention", *projected, "", "", "hidden", num_heads=heads, domain=_FUSED)
        if masks_only:
            mixed, states = self.at_masks(mixed), self.at_masks(states)
        states = self.residual(self.signed(mixed), states, f"{name}.attention.output")
        return self.residual(
            self.after_gelu(self.activated(states, f"{name}.intermediate.dense")), states, f"{name}.output"
        )

    def at_masks(self, states: str) -> str:
        flat = self.op("Reshape", states, self.constant([-1, self._config["hidden_size"]]))
        return self.op("Gather", flat, "masks")

    def activated(self, states: str, name: str) -> str:
        return self.op("Gelu", self.linear(self.smoothed(states, [name]), name), domain=_FUSED)

    def residual(self, inputs: _Bytes, skipped: str, name: str) -> str:
        return self.norm(self.op("Add", self.linear(inputs, f"{name}.dense"), skipped), f"{name}.LayerNorm")

    def norm(self, states: str, name: str) -> str:
        weight, bias = (self.constant(self._weights[f"{name}.{part}"].float()) for part in ("weight", "bias"))
        return self.op("LayerNormalization", states, weight, bias, epsilon=self._config["layer_norm_eps"])

    def smoothed(self, states: str, readers: Sequence[str]) -> _Bytes:
        """A few dimensions are always huge. Move half of their size into the weights that read them."""
        weight = torch.cat([self._weights[f"{name}.weight"].float() for name in readers])
        sizes = weight.square().mean(dim=0).sqrt().clamp(min=1e-5)
        spread = (self._weights[f"{readers[0]}.{INPUT_PEAKS}"].clamp(min=1e-3) / sizes).sqrt()
        return self.signed(self.op("Mul", states, self.constant(1 / spread)))._replace(spread=spread)

    def signed(self, inputs: str) -> _Bytes:
        return self._quantized(inputs, self.op("Abs", inputs), least_peak=1e-12, zero=128)

    def after_gelu(self, inputs: str) -> _Bytes:
        # GELU never falls below -0.17, which 37 of the 255 levels cover once the peak is 1 or more.
        return self._quantized(inputs, inputs, least_peak=1, zero=37)

    def _quantized(self, inputs: str, sizes: str, least_peak: float, zero: int) -> _Bytes:
        peak = self.op("ReduceMax", sizes, self.constant([-1]))
        peak = self.op("Max", peak, self.constant(np.float32(least_peak)))
        scale = self.constant(np.float32(1 / (255 - zero))), self.constant(np.uint8(zero))
        return _Bytes(self.op("QuantizeLinear", self.op("Div", inputs, peak), *scale), peak, *scale, 1.0)

    def linear(self, inputs: _Bytes, name: str) -> str:
        weight = self._weights[f"{name}.weight"].float() * inputs.spread  # [out, in]
        step = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
        zero = np.int8(0) if _signed_products_are_exact() else np.uint8(128)
        levels = ((weight / step[:, None]).round() + int(zero)).numpy().astype(zero.dtype).T
        product = self.op(
            "MatMulIntegerToFloat",
            *(inputs.levels, self.constant(levels)),
            *(inputs.step, self.constant(step)),
            *(inputs.zero, self.constant(zero)),
            domain=_FUSED,
        )
        bias = self.constant(self._weights[f"{name}.bias"].float())
        return self.op("Add", self.op("Mul", product, inputs.peak), bias)


@cache
def _signed_products_are_exact() -> bool:
    """An x86 without VNNI adds signed products in 16 bits, which overflow. It adds unsigned ones in 32."""
    graph = Graph()
    product = graph.op("MatMulInteger", "bytes", graph.constant(np.full((64, 64), 127, dtype=np.int8)))
    session = graph.session({"bytes": TensorProto.UINT8}, [product], threads=1)
    return bool(
        (session.run(None, {"bytes": np.full((64, 64), 255, dtype=np.uint8)})[0] == 64 * 255 * 127).all()
    )
