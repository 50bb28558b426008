"""The cloze model: sentences are cut into passages, and each distinct passage goes through the network."""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch

from clozetag.document import Document, Mention, Span
from clozetag.encoder.runtimes import load_encoder
from clozetag.encoder.settings import RuntimeName
from clozetag.entities.hybrid import Hybrid
from clozetag.model import folder as files
from clozetag.model.design import Design
from clozetag.model.manifest import BACKBONE, HYBRID, POS
from clozetag.model.network import Found, Network
from clozetag.model.passages import Preparer
from clozetag.model.reader import Reader
from clozetag.text.pos import PosTagger
from clozetag.text.sentences import split_sentences

_PASSAGES_AT_ONCE = 256
_REMEMBERED_PASSAGES = 20_000


class Cloze:
    def __init__(self, preparer: Preparer, network: Network) -> None:
        self.preparer, self.network = preparer, network
        self._recent: OrderedDict[str, Found] = OrderedDict()

    @classmethod
    def load(cls, folder: Path, runtime: RuntimeName, device: torch.device) -> "Cloze":
        design = files.read_design(folder)
        encoder = load_encoder(folder / BACKBONE, design.shape, design.layers, runtime, device)
        heads = files.read_heads(folder, design).to(device)
        hybrid = Hybrid.load(folder / HYBRID, encoder.vocabulary).to(device) if design.hybrid else None
        network = Network(design, Reader(design, encoder), heads, hybrid=hybrid)
        pos = PosTagger(folder / POS) if design.ontology.entities else None
        return cls(Preparer(design, encoder.vocabulary, pos), network)

    @property
    def runtime(self) -> RuntimeName:
        return self.network.reader.runtime

    @property
    def language(self) -> str:
        return self.network.design.ontology.language

    def documents(self, texts: Sequence[str]) -> list[Document]:
        documents = [Document(text, split_sentences(text, self.language), [], []) for text in texts]
        places = ((one, *place) for one in documents for place in self.places(one.text, one.sentences))
        while group := list(islice(places, _PASSAGES_AT_ONCE)):
            found = self._found([passage for _, passage, _, _ in group])
            for document, passage, offset, core in group:
                document.events.extend(_moved(found[passage].events, offset, core))
                # Two windows may cut a name differently.
                free = document.entities[-1].end_char if document.entities else 0
                document.entities.extend(
                    _moved(found[passage].entities, offset, range(max(free, core.start), core.stop))
                )
        return documents

    def localize(self, text: str, types: Collection[str]) -> Document:
        """The text as tagged if identification had found exactly these event types in each sentence."""
        return Cloze(self.preparer, replace(self.network, given_types=types)).documents([text])[0]

    def decoding_by(self, design: Design) -> "Cloze":
        """The same weights, with the scales and thresholds of another design."""
        return Cloze(self.preparer, replace(self.network, design=design))

    def candidates(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        """For each text, the spans that could be tagged as entities."""
        for text in texts:
            places = list(self.places(text, split_sentences(text, self.language)))
            found = self.preparer.names([passage for passage, _, _ in places])
            yield [
                (offset + name.start, offset + name.end)
                for (_, offset, core), names in zip(places, found, strict=True)
                for name in names
                if offset + name.start in core
            ]

    def places(self, text: str, sentences: Iterable[Span]) -> Iterator[tuple[str, int, range]]:
        """Each passage, its offset in the text, and the offsets that it answers for."""
        for start, end in sentences:
            for window in self.preparer.windows(text[start:end]):
                core = range(start + window.core.start, start + window.core.stop)
                yield text[start + window.start : start + window.end], start + window.start, core

    def _found(self, texts: Sequence[str]) -> dict[str, Found]:
        """Datelines, signatures and other repeated sentences are tagged once."""
        # Taken out and put back, which keeps the most recently used last.
        found = {text: known for text in texts if (known := self._recent.pop(text, None))}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            found.update(zip(new, self.network(self.preparer.passages(new)), strict=True))
        self._recent.update(found)
        while len(self._recent) > _REMEMBERED_PASSAGES:
            self._recent.popitem(last=False)
        return found


def _moved(mentions: Iterable[Mention], offset: int, core: range) -> Iterator[Mention]:
    for one in mentions:
        if offset + one.start_char in core:
            yield Mention(one.type, one.text, offset + one.start_char, offset + one.end_char, one.score)
