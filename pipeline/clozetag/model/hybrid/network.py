"""The hybrid of TOKEN is a MASK (section 3.2): what it adds to a model."""

from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from clozetag.model.encoder.vocabulary import Vocabulary
from clozetag.model.entities.typer import EntityFeatures, EntityTyper
from clozetag.model.hybrid.token_tagger import TokenTagger

_TAGGER, _OUTPUT_LAYER = "tagger", "output_layer.safetensors"
_ROWS_AT_ONCE = 256  # Each is as long as the vocabulary.


class HybridConfig(BaseModel, frozen=True):
    threshold: float
    """The cloze decides where its words' probability is above this."""
    labels: dict[str, str]
    """The type of each of the tagger's labels that has one."""


class Hybrid(nn.Module):
    """The tagger, and the whole output layer of the backbone, of which a verbalizer has a few rows."""

    weight: Tensor  # [vocabulary, width]
    bias: Tensor  # [vocabulary]

    def __init__(self, tagger: TokenTagger, vocabulary: Vocabulary, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.tagger, self._vocabulary = tagger, vocabulary
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)

    def probabilities(self, typer: EntityTyper, candidates: EntityFeatures, logits: Tensor) -> Tensor:
        """[candidates]: among the whole vocabulary, that of the words of the class that `logits` favour.

        It is 0 for "none", and 1 for a known term.
        """
        verbalizer, by_word = typer.verbalizer, []
        for masks in candidates.masks.mean(dim=1).split(_ROWS_AT_ONCE):
            by_piece = nn.functional.linear(masks, self.weight, self.bias).log_softmax(dim=1)
            by_word.append(self._vocabulary.word_vectors(verbalizer.words, by_piece.T.cpu()).T)
        by_class = verbalizer.combined(torch.cat(by_word).to(logits.device)).exp().clamp(max=1)
        best = logits.argmax(dim=1)
        return torch.where(candidates.terms > 0, 1, by_class.gather(1, best[:, None])[:, 0] * (best > 0))

    def save(self, folder: Path) -> None:
        self.tagger.save(folder / _TAGGER)
        save_file({"weight": self.weight, "bias": self.bias}, folder / _OUTPUT_LAYER)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> "Hybrid":
        # A copy lets go of the mapped file, which may be replaced while the model lives.
        layer = {name: value.clone() for name, value in load_file(folder / _OUTPUT_LAYER).items()}
        return cls(TokenTagger(folder / _TAGGER), vocabulary, **layer)
