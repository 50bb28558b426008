"""The product's training and tagging, for tables of many cells.

It saves no model, and it encodes a test sentence once for all the cells whose cloze is the same.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from clozetag.document import Document
from clozetag.encoder.runtimes import choose_device, make_encoder
from clozetag.entities.guesses import Guess
from clozetag.model.cloze import Cloze
from clozetag.model.network import Network
from clozetag.model.passages import Passage, Preparer
from clozetag.model.reader import Reader, Reading
from clozetag.model.tagger import Tagger
from clozetag.text.pos import PosTagger
from clozetag.training import fitting
from clozetag.training.fitted import Fitted
from clozetag.training.material import gather
from clozetag.training.settings import TrainSettings
from clozetag.training.team import Team

Memory = dict[Any, Any]
_READINGS: dict[str, Memory] = defaultdict(dict)


def _remembered(memory: Memory, passages: Sequence[Passage], work: Callable[[list[Passage]], list]) -> list:
    keys = [(one.text, *one.names) for one in passages]
    if new := {key: one for key, one in zip(keys, passages, strict=True) if key not in memory}:
        memory.update(zip(new, work(list(new.values())), strict=True))
    return [memory[key] for key in keys]


@dataclass
class _Reader:
    fitted: Fitted
    memory: Memory

    @cached_property
    def reader(self) -> Reader:
        design = self.fitted.design
        return Reader(design, make_encoder(self.fitted.backbone, design.layers, "auto"))

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return _remembered(self.memory, passages, lambda new: self.reader.read(new))


@dataclass(frozen=True)
class _Network(Network):
    memory: Memory = field(default_factory=dict)

    def tagger_guesses(self, passages: Sequence[Passage]) -> list[list[Guess]]:
        return _remembered(self.memory, passages, super().tagger_guesses)


@dataclass(frozen=True)
class InMemory:
    preparer: Preparer
    network: Network

    def tag(self, texts: Sequence[str], threshold: float | None = None) -> Iterator[Document]:
        """`threshold` replaces a hybrid's own. With 1, its tagger answers alone."""
        design = self.network.design
        if design.hybrid and threshold is not None:
            design = design.model_copy(
                update={"hybrid": design.hybrid.model_copy(update={"threshold": threshold})}
            )
        return Tagger(Cloze(self.preparer, replace(self.network, design=design))).tag(texts)


def fit(settings: TrainSettings) -> InMemory:
    """It tags in int8 where the backbone allows it, else in bf16 where that is native."""
    material = gather(settings)
    fitted = fitting.fit(settings, material, Team(choose_device(settings.device)))
    design, tuned = fitted.design, settings.fit.tuned_layers and material.examples
    assert fitted.pos_model, "These tables are of entities."
    memory = {} if tuned else _READINGS[repr((settings.encoder, design.entities.templates, design.layers))]
    reader: Any = _Reader(fitted, memory)
    preparer = Preparer(design, fitted.backbone.vocabulary, PosTagger(fitted.pos_model))
    return InMemory(preparer, _Network(design, reader, fitted.heads, hybrid=fitted.hybrid))
