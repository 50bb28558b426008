"""The hybrid's decoding (equation 2), and the weights that it adds to a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from clozetag.model.config import ModelConfig
from clozetag.model.entities.predictions import Prediction, without_overlaps
from clozetag.model.entities.typer import EntityFeatures
from clozetag.model.features import FeatureExtractor, Features
from clozetag.model.hybrid.structshot import load_token_tagger
from clozetag.model.hybrid.token_tagger import TokenTagger
from clozetag.model.manifest import HYBRID
from clozetag.model.network import Network
from clozetag.model.passages import Passage

_TAGGER, _OUTPUT_LAYER = "tagger", "output_layer.safetensors"
_ROWS_AT_ONCE = 256  # Each is as long as the vocabulary.


class HybridWeights(nn.Module):
    """The tagger, and the whole output layer of the backbone, of which a verbalizer has a few rows."""

    weight: Tensor  # [vocabulary, width]
    bias: Tensor  # [vocabulary]

    def __init__(self, tagger: TokenTagger, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.tagger = tagger
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)

    def save(self, folder: Path) -> None:
        self.tagger.save(folder / _TAGGER)
        save_file({"weight": self.weight, "bias": self.bias}, folder / _OUTPUT_LAYER)

    @classmethod
    def load(cls, folder: Path) -> "HybridWeights":
        # A copy lets go of the mapped file, which may be replaced while the model lives.
        layer = {name: value.clone() for name, value in load_file(folder / _OUTPUT_LAYER).items()}
        return cls(load_token_tagger(folder / _TAGGER), **layer)


@dataclass(frozen=True)
class HybridNetwork(Network):
    hybrid: HybridWeights = field(kw_only=True)

    @classmethod
    def load(cls, folder: Path, config: ModelConfig, extractor: FeatureExtractor) -> "HybridNetwork":
        hybrid = HybridWeights.load(folder / HYBRID).to(extractor.encoder.device)
        return cls(config, extractor, Network.load(folder, config, extractor).heads, hybrid=hybrid)

    def predict_entities(
        self, passages: Sequence[Passage], features: Sequence[Features]
    ) -> list[list[Prediction]]:
        assert self.config.hybrid
        both = zip(self.cloze_predictions(passages, features), self.tagger_predictions(passages), strict=True)
        return [merge(cloze, tagged, self.config.hybrid.threshold) for cloze, tagged in both]

    def cloze_predictions(
        self, passages: Sequence[Passage], features: Sequence[Features]
    ) -> list[list[Prediction]]:
        return super().predict_entities(passages, features)

    def tagger_predictions(self, passages: Sequence[Passage]) -> list[list[Prediction]]:
        assert self.config.hybrid
        types, labels = list(self.config.ontology.entities), self.config.hybrid.labels
        return [self.hybrid.tagger.predict(passage.text, types, labels) for passage in passages]

    def _type_candidates(self, candidates: EntityFeatures) -> list[Tensor]:
        """Adds the probability, among the whole vocabulary, of the words of the likeliest class.

        It is 0 for "none", and 1 for a known term.
        """
        typer = self.heads.entities
        assert typer
        vocabulary, by_word = self.extractor.encoder.vocabulary, []
        for masks in candidates.masks.mean(dim=1).split(_ROWS_AT_ONCE):
            by_piece = nn.functional.linear(masks, self.hybrid.weight, self.hybrid.bias).log_softmax(dim=1)
            by_word.append(vocabulary.word_vectors(typer.verbalizer.words, by_piece.T.cpu()).T)
        best = typer(candidates).argmax(dim=1)
        by_class = typer.verbalizer.combined(torch.cat(by_word).to(best.device)).exp().clamp(max=1)
        probabilities = by_class.gather(1, best[:, None])[:, 0] * (best > 0)
        return [*super()._type_candidates(candidates), torch.where(candidates.terms > 0, 1, probabilities)]


def merge(cloze: Iterable[Prediction], tagged: Iterable[Prediction], threshold: float) -> list[Prediction]:
    """Equation 2: the cloze where it is sure enough, and the tagger everywhere else."""
    return without_overlaps(
        tagged, first=without_overlaps(one for one in cloze if one.probability > threshold)
    )
