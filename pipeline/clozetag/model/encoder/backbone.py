"""The language model in torch, for training, GPUs and full precision."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from clozetag.model.encoder.families import FAMILIES, Layout, load_language_model
from clozetag.model.encoder.packs import Batch, pack
from clozetag.model.encoder.vocabulary import BackboneSpec, Vocabulary

INPUT_PEAKS = "input_peaks"
PEAKS_FILE = "peaks.safetensors"

# Any text shows which dimensions are large, for they are the same in all.
_PEAK_TEXT = (
    "On 14 March 2019, Dr. Amara Osei told the city council that 3,200 homes (about 7%) had lost power. "
    '"We won\'t give up," she said; repairs by Northgate Energy Ltd. should end within two weeks! '
    "lol i really dont know why the game keeps crashing :( any ideas? The enzyme binds glucose-6-phosphate."
)


class Backbone(nn.Module):
    def __init__(self, name: str | Path) -> None:
        super().__init__()
        self.model, self._tokenizer = load_language_model(str(name))
        self._family = FAMILIES[self.model.config.model_type]
        masked, tokenizer = self._family.masked, self._tokenizer
        weights = self.model.get_input_embeddings().weight
        padding = getattr(getattr(self.model.base_model, "embeddings", None), "padding_idx", None)
        shape = BackboneSpec(
            depth=self.model.config.num_hidden_layers,
            width=self.model.config.hidden_size,
            opening=tokenizer.cls_token_id if masked else tokenizer.bos_token_id,
            closing=tokenizer.sep_token_id if masked else tokenizer.eos_token_id,
            mask=tokenizer.mask_token_id if masked else None,
            first_position=0 if padding is None else padding + 1,  # RoBERTa counts on from its padding.
            embeddings=next(key for key, value in self.model.named_parameters() if value is weights),
        )
        self.vocabulary = Vocabulary(self._tokenizer.backend_tokenizer, shape, weights.detach())
        self.requires_grad_(False).eval()

    def output_layer(self) -> tuple[Tensor, Tensor]:
        """Its weights [vocabulary, width] and biases [vocabulary]."""
        layer = self.model.get_output_embeddings()
        weight = layer.weight.detach().cpu()
        return weight, torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach().cpu()

    def output_rows(self, words: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The output layer's weights [words, width] and biases [words].

        A word of several pieces is one new token, started from their mean (P4E, section 2.1).
        """
        weight, bias = self.output_layer()
        means = self.vocabulary.word_vectors
        return means(words, weight), means(words, bias[:, None])[:, 0]

    def unfreeze(self, layers: int | None) -> None:
        """Let the top `layers` learn, or with None everything."""
        if layers is None:
            self.requires_grad_(True)
        elif layers:
            stack = next(module for module in self.model.modules() if isinstance(module, nn.ModuleList))
            stack[-layers:].requires_grad_(True)

    def forward(self, batch: Batch, layers: Sequence[int]) -> tuple[Tensor, Tensor]:
        """States [packs, length, layers, width], and what the output layer reads at masks [masks, width]."""
        ids, positions, visible, masks = (
            torch.from_numpy(array).to(self.model.device)
            for array in (batch.ids, batch.positions, batch.visible, batch.masks)
        )
        seen = self._family.attention_mask(
            Layout(ids, positions, visible), self._tokenizer, self.model.config
        )
        read: list[Tensor] = []

        def divert(_: nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
            # Verbalizers need a few rows of the output layer at a few places: give it nothing to compute.
            read.append(inputs[0].flatten(0, 1)[masks])
            return (inputs[0][:, :0],)

        with self.model.get_output_embeddings().register_forward_pre_hook(divert):
            states = self.model(
                input_ids=ids,
                position_ids=positions + self.vocabulary.shape.first_position,
                attention_mask=seen,
                output_hidden_states=True,
            ).hidden_states
        return torch.stack([states[layer] for layer in layers], dim=2).float(), read[0].float()

    @torch.no_grad()
    def input_peaks(self) -> dict[str, Tensor]:
        """The largest magnitude of each dimension of each linear layer's input, which int8 needs."""
        peaks: dict[str, Tensor] = {}
        words = self.vocabulary
        prompts = [words.prompt("[TOKEN] is a [MASK].", name) for name in ("Amara Osei", "glucose")]
        one = pack(words.split(_PEAK_TEXT).ids[:100], prompts, words.shape.opening, words.shape.closing)

        def note(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
            peaks[f"{name}.{INPUT_PEAKS}"] = inputs[0].abs().flatten(0, -2).amax(dim=0).cpu()

        with ExitStack() as hooks:
            for name, module in self.model.named_modules():
                if isinstance(module, nn.Linear):
                    hooks.enter_context(module.register_forward_pre_hook(partial(note, name)))
            self(Batch.of([one], len(one.ids)), [0])
        return peaks

    def save(self, folder: Path) -> None:
        weights = self.model.state_dict()
        # Models that were pre-trained in half precision take half the space, and lose nothing.
        lossless = all(torch.equal(value.half().to(value.dtype), value) for value in weights.values())
        self.model.to(torch.float16 if lossless else torch.float32)
        self.model.save_pretrained(folder, save_original_format=False)
        self.model.float()
        self._tokenizer.save_pretrained(folder)
        save_file(self.input_peaks(), folder / PEAKS_FILE)
