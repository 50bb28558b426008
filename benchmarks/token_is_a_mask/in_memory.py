"""The product's training and tagging, for tables of many cells.

It saves no model, and it encodes a test sentence once for all the cells whose cloze is the same.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from clozetag.document import Document
from clozetag.model.cloze import ClozeModel
from clozetag.model.encoder.runtimes import choose_device, make_encoder
from clozetag.model.entities.predictions import Prediction
from clozetag.model.features import FeatureExtractor, Features
from clozetag.model.hybrid.network import HybridNetwork
from clozetag.model.network import Network
from clozetag.model.passages import Passage, Preprocessor
from clozetag.model.tagger import Tagger
from clozetag.text.pos import PosTagger
from clozetag.train.fit import FittedModel
from clozetag.train.hybrid.fit import FittedHybrid
from clozetag.train.inputs import load_inputs
from clozetag.train.local import fit as fit_model
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings

Memory = dict[Any, Any]
_FEATURES: dict[str, Memory] = defaultdict(dict)


def _remembered(memory: Memory, passages: Sequence[Passage], work: Callable[[list[Passage]], list]) -> list:
    keys = [(one.text, *one.candidates) for one in passages]
    if new := {key: one for key, one in zip(keys, passages, strict=True) if key not in memory}:
        memory.update(zip(new, work(list(new.values())), strict=True))
    return [memory[key] for key in keys]


@dataclass
class _CachingExtractor:
    fitted: FittedModel
    memory: Memory

    @cached_property
    def extractor(self) -> FeatureExtractor:
        config = self.fitted.config
        return FeatureExtractor(config, make_encoder(self.fitted.backbone, config.layers, "auto"))

    def batches(self, passages: Sequence[Passage]) -> Iterator[list[Passage]]:
        return self.extractor.batches(passages)

    def extract(self, passages: Sequence[Passage]) -> list[Features]:
        return _remembered(self.memory, passages, lambda new: self.extractor.extract(new))


@dataclass(frozen=True)
class _HybridNetwork(HybridNetwork):
    memory: Memory = field(default_factory=dict)

    def tagger_predictions(self, passages: Sequence[Passage]) -> list[list[Prediction]]:
        return _remembered(self.memory, passages, super().tagger_predictions)


@dataclass(frozen=True)
class InMemory:
    preprocessor: Preprocessor
    network: Network

    def tag(self, texts: Sequence[str], threshold: float | None = None) -> Iterator[Document]:
        """`threshold` replaces a hybrid's own. With 1, its tagger answers alone."""
        config = self.network.config
        if config.hybrid and threshold is not None:
            config = config.model_copy(
                update={"hybrid": config.hybrid.model_copy(update={"threshold": threshold})}
            )
        return Tagger(ClozeModel(self.preprocessor, replace(self.network, config=config))).tag(texts)


def fit(settings: TrainSettings) -> InMemory:
    """It tags in int8 where the backbone allows it, else in bf16 where that is native."""
    inputs = load_inputs(settings)
    fitted = fit_model(settings, inputs, ProcessGroup(choose_device(settings.device)))
    config, tuned = fitted.config, settings.fit.tuned_layers and inputs.examples
    assert fitted.pos_model, "These tables are of entities."
    memory = {} if tuned else _FEATURES[repr((settings.encoder, config.entities.templates, config.layers))]
    extractor: Any = _CachingExtractor(fitted, memory)
    preprocessor = Preprocessor(config, fitted.backbone.vocabulary, PosTagger(fitted.pos_model))
    if isinstance(fitted, FittedHybrid):
        return InMemory(preprocessor, _HybridNetwork(config, extractor, fitted.heads, hybrid=fitted.hybrid))
    return InMemory(preprocessor, Network(config, extractor, fitted.heads))
