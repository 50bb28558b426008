"""The encoder: packs in, states out, on whichever runtime."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from clozetag.errors import UsageError
from clozetag.model.encoder import int8
from clozetag.model.encoder.backbone import PEAKS_FILE, Backbone
from clozetag.model.encoder.packs import Batch, Pack, batches, padded_length
from clozetag.model.encoder.settings import RuntimeName
from clozetag.model.encoder.vocabulary import BackboneSpec, Vocabulary


@dataclass(frozen=True, slots=True)
class States:
    """What the encoder made of one pack."""

    pieces: Tensor  # [pieces of the text, layers, width]
    masks: Tensor  # [prompts, width]


@dataclass(frozen=True)
class Encoder:
    vocabulary: Vocabulary
    runtime: RuntimeName
    device: torch.device
    run: Callable[[Batch], tuple[Tensor, Tensor]]
    budget: int
    """The most pieces in a batch."""
    step: int
    """Packs are padded to a multiple of this."""

    def encode(self, packs: Sequence[Pack]) -> list[States]:
        states: dict[int, States] = {}
        step, budget = self.step, self.budget
        # Each pass makes a gradient of every weight, so a training batch is padded to one length.
        if packs and torch.is_grad_enabled():
            step, budget = max(padded_length(one, step) for one in packs), 8 * budget
        for indices, length in batches(packs, budget, step):
            members = [packs[index] for index in indices]
            pieces, masks = self.run(Batch.of(members, length))
            by_pack = masks.split([len(one.masks) for one in members])
            for index, one, row, read in zip(indices, members, pieces, by_pack, strict=True):
                states[index] = States(row[1 : 1 + one.text_length], read)
        return [states[index] for index in range(len(packs))]


def make_encoder(backbone: Backbone, layers: Sequence[int], runtime: RuntimeName) -> Encoder:
    """From a backbone in memory. Gradients reach it through every runtime but int8."""
    device, config = backbone.model.device, backbone.model.config.to_dict()
    runtime = _resolved(runtime, config, device)
    if runtime == "int8":
        return _int8_encoder(
            config, backbone.model.state_dict() | backbone.input_peaks(), backbone.vocabulary, layers
        )

    def run(batch: Batch) -> tuple[Tensor, Tensor]:
        with torch.autocast(device.type, torch.bfloat16, enabled=runtime == "bf16"):
            return backbone(batch, layers)

    budget, step = (32_768, 32) if device.type == "cuda" else (1024, 8)
    return Encoder(backbone.vocabulary, runtime, device, run, budget, step)


def load_encoder(
    folder: Path, shape: BackboneSpec, layers: Sequence[int], runtime: RuntimeName, device: torch.device
) -> Encoder:
    """From a saved backbone. int8 loads without transformers, whose import takes seconds."""
    config = json.loads((folder / "config.json").read_bytes())
    if _resolved(runtime, config, device) != "int8":
        return make_encoder(Backbone(folder).to(device), layers, runtime)
    weights = load_file(folder / "model.safetensors") | load_file(folder / PEAKS_FILE)
    # A copy lets go of the mapped file, which may be replaced while the model lives.
    embeddings = weights[shape.embeddings].clone()
    vocabulary = Vocabulary(
        Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes()), shape, embeddings
    )
    return _int8_encoder(config, weights, vocabulary, layers)


def _int8_encoder(
    config: Mapping[str, Any], weights: Mapping[str, Tensor], vocabulary: Vocabulary, layers: Sequence[int]
) -> Encoder:
    run = int8.Int8Backbone(config, weights, vocabulary, layers, torch.get_num_threads())
    # A batch of this size keeps a layer's activations in the cache.
    return Encoder(vocabulary, "int8", torch.device("cpu"), run, budget=256, step=2)


def _resolved(runtime: RuntimeName, config: Mapping[str, Any], device: torch.device) -> RuntimeName:
    has_int8 = device.type == "cpu" and int8.supports(config)
    if runtime == "int8" and not has_int8:
        raise UsageError("int8 runs BERT and RoBERTa models, on a CPU. Set `runtime` to auto, bf16 or fp32.")
    if runtime == "auto":
        return "int8" if has_int8 else mixed_precision(device)
    return runtime


def mixed_precision(device: torch.device) -> RuntimeName:
    """bf16 where the hardware computes in it. Elsewhere it is emulated, and slower than fp32."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise UsageError(f"There is no device {name!r}. Set `device` to auto, cpu or cuda.") from None
    if device.type == "cuda" and not torch.cuda.is_available():
        raise UsageError("torch finds no GPU here. Set `device` to auto or cpu.")
    return device
