"""The cloze model: sentences are cut into passages, and each distinct passage goes through the network."""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch

from clozetag.document import Document, Mention, Span
from clozetag.model import folder as files
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.runtimes import load_encoder
from clozetag.model.encoder.settings import RuntimeName
from clozetag.model.features import FeatureExtractor
from clozetag.model.hybrid.network import HybridNetwork
from clozetag.model.manifest import BACKBONE, POS
from clozetag.model.network import Network, PassageMentions
from clozetag.model.passages import Preprocessor
from clozetag.model.span_network import SpanNetwork
from clozetag.text.cleaning import clean, tag_cleaned
from clozetag.text.pos import PosTagger
from clozetag.text.sentences import split_sentences

_PASSAGES_AT_ONCE = 256
_CACHED_PASSAGES = 20_000


def network_class(config: ModelConfig) -> type[Network]:
    return HybridNetwork if config.hybrid else SpanNetwork if config.max_span_words else Network


class ClozeModel:
    def __init__(self, preprocessor: Preprocessor, network: Network) -> None:
        self.preprocessor, self.network = preprocessor, network
        self._cache: OrderedDict[str, PassageMentions] = OrderedDict()

    @classmethod
    def load(cls, folder: Path, runtime: RuntimeName, device: torch.device) -> "ClozeModel":
        config = files.read_config(folder)
        encoder = load_encoder(folder / BACKBONE, config.shape, config.layers, runtime, device)
        network = network_class(config).load(folder, config, FeatureExtractor(config, encoder))
        pos = PosTagger(folder / POS) if config.ontology.entities else None
        return cls(Preprocessor(config, encoder.vocabulary, pos), network)

    @property
    def runtime(self) -> RuntimeName:
        return self.network.extractor.encoder.runtime

    @property
    def language(self) -> str:
        return self.network.config.ontology.language

    def documents(self, texts: Sequence[str]) -> list[Document]:
        return tag_cleaned(self.tag_clean, texts, self.network.config.address_types)

    def tag_clean(self, texts: Sequence[str]) -> list[Document]:
        """For texts that have been through `clean`."""
        documents = [Document(text, split_sentences(text, self.language), [], []) for text in texts]
        windows = ((one, *window) for one in documents for window in self.windows(one.text, one.sentences))
        while group := list(islice(windows, _PASSAGES_AT_ONCE)):
            found = self._tag_passages([passage for _, passage, _, _ in group])
            for document, passage, offset, core in group:
                document.events.extend(_shifted(found[passage].events, offset, core))
                # Two windows may cut a name differently.
                free = document.entities[-1].end_char if document.entities else 0
                document.entities.extend(
                    _shifted(found[passage].entities, offset, range(max(free, core.start), core.stop))
                )
        return documents

    def localize(self, text: str, types: Collection[str]) -> Document:
        """The text as tagged if identification had found exactly these event types in each sentence."""
        return ClozeModel(self.preprocessor, replace(self.network, given_types=types)).documents([text])[0]

    def with_config(self, config: ModelConfig) -> "ClozeModel":
        """The same weights, with the scales and thresholds of another config."""
        return ClozeModel(self.preprocessor, replace(self.network, config=config))

    def candidates(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        """For each text, the spans that could be tagged as entities."""
        for text in texts:
            cleaned = clean(text, self.network.config.address_types)
            windows = list(self.windows(cleaned.text, split_sentences(cleaned.text, self.language)))
            found = self.preprocessor.candidates([passage for passage, _, _ in windows])
            yield [
                cleaned.to_stored(offset + name.start, offset + name.end)
                for (_, offset, core), names in zip(windows, found, strict=True)
                for name in names
                if offset + name.start in core
            ]

    def windows(self, text: str, sentences: Iterable[Span]) -> Iterator[tuple[str, int, range]]:
        """Each passage, its offset in the text, and the offsets that it answers for."""
        for start, end in sentences:
            for window in self.preprocessor.windows(text[start:end]):
                core = range(start + window.core.start, start + window.core.stop)
                yield text[start + window.start : start + window.end], start + window.start, core

    def _tag_passages(self, texts: Sequence[str]) -> dict[str, PassageMentions]:
        """Datelines, signatures and other repeated sentences are tagged once."""
        # Taken out and put back, which keeps the most recently used last.
        found = {text: known for text in texts if (known := self._cache.pop(text, None))}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            found.update(zip(new, self.network(self.preprocessor.passages(new)), strict=True))
        self._cache.update(found)
        while len(self._cache) > _CACHED_PASSAGES:
            self._cache.popitem(last=False)
        return found


def _shifted(mentions: Iterable[Mention], offset: int, core: range) -> Iterator[Mention]:
    for one in mentions:
        if offset + one.start_char in core:
            yield Mention(one.type, one.text, offset + one.start_char, offset + one.end_char, one.score)
