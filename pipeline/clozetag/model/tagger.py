"""Texts in, documents out. Every command and job tags through this class."""

import os
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import cast, get_args

import torch

from clozetag.document import Document, Mention, Span
from clozetag.encoder.runtimes import choose_device, load_encoder
from clozetag.encoder.settings import RuntimeName
from clozetag.entities.hybrid import Hybrid
from clozetag.errors import UsageError
from clozetag.model import folder as files
from clozetag.model.design import Design
from clozetag.model.manifest import BACKBONE, HYBRID, POS, Manifest
from clozetag.model.network import Found, Network
from clozetag.model.passages import Preparer
from clozetag.model.reader import Reader
from clozetag.model.references import resolve_model
from clozetag.text.pos import PosTagger
from clozetag.text.sentences import split_sentences

# How far `tag` reads ahead, and how many passages are in memory at once.
_GROUP_TEXTS, _GROUP_CHARS, _GROUP_PASSAGES = 512, 100_000, 256
_REMEMBERED_PASSAGES = 20_000


class Tagger:
    """A loaded model. A text's result does not depend on the texts around it."""

    manifest: Manifest
    runtime: RuntimeName

    def __init__(self, preparer: Preparer, network: Network) -> None:
        self._preparer, self._network = preparer, network
        self._recent: OrderedDict[str, Found] = OrderedDict()

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        runtime: str = "auto",
        device: str = "auto",
    ) -> "Tagger":
        """`model` is a folder, an object-store URL or an MLflow URI. Left out, it is the starter model.

        `runtime` is auto, int8, bf16 or fp32. `threads` sets torch's for the whole process.
        """
        if runtime not in get_args(RuntimeName):
            raise UsageError(
                f"There is no runtime {runtime!r}. There are: {', '.join(get_args(RuntimeName))}."
            )
        resolved = resolve_model(model if model is None else os.fspath(model))
        folder, place = resolved.folder, choose_device(device)
        if threads:
            torch.set_num_threads(threads)
        with files.reading(folder):
            design = files.read_design(folder)
            if runtime == "auto" and place.type == "cpu":
                runtime = files.read_card(folder).cpu_runtime
            encoder = load_encoder(
                folder / BACKBONE, design.shape, design.layers, cast(RuntimeName, runtime), place
            )
            heads = files.read_heads(folder, design).to(place)
            hybrid = Hybrid.load(folder / HYBRID, encoder.vocabulary).to(place) if design.hybrid else None
            network = Network(design, Reader(design, encoder), heads, hybrid=hybrid)
            pos = PosTagger(folder / POS) if design.ontology.entities else None
        tagger = cls(Preparer(design, encoder.vocabulary, pos), network)
        tagger.manifest, tagger.runtime = resolved.manifest, encoder.runtime
        return tagger

    def tag(self, texts: Iterable[str]) -> Iterator[Document]:
        """A document for each text, in order. It reads at most 512 texts ahead."""
        if isinstance(texts, str | bytes):
            raise TypeError("tag takes several texts. For one, write tagger.tag([text]).")
        return (document for group in _groups(texts) for document in self._documents(group))

    def localize(self, text: str, types: Collection[str]) -> Document:
        """The text as tagged if identification had found exactly these event types in each sentence."""
        return Tagger(self._preparer, replace(self._network, given_types=types))._documents([text])[0]

    def decoding_by(self, design: Design) -> "Tagger":
        """The same weights, with the scales and thresholds of another design."""
        return Tagger(self._preparer, replace(self._network, design=design))

    def candidates(self, texts: Iterable[str]) -> Iterator[list[Span]]:
        """For each text, the spans that could be tagged as entities."""
        for text in texts:
            places = list(self._places(text, split_sentences(text)))
            found = self._preparer.names([passage for passage, _, _ in places])
            yield [
                (offset + name.start, offset + name.end)
                for (_, offset, core), names in zip(places, found, strict=True)
                for name in names
                if offset + name.start in core
            ]

    def _documents(self, texts: Sequence[str]) -> list[Document]:
        documents = [Document(text, split_sentences(text), [], []) for text in texts]
        places = ((one, *place) for one in documents for place in self._places(one.text, one.sentences))
        while group := list(islice(places, _GROUP_PASSAGES)):
            found = self._found([passage for _, passage, _, _ in group])
            for document, passage, offset, core in group:
                document.events.extend(_moved(found[passage].events, offset, core))
                # Two windows may cut a name differently.
                free = document.entities[-1].end_char if document.entities else 0
                document.entities.extend(
                    _moved(found[passage].entities, offset, range(max(free, core.start), core.stop))
                )
        return documents

    def _places(self, text: str, sentences: Iterable[Span]) -> Iterator[tuple[str, int, range]]:
        """Each passage, its offset in the text, and the offsets that it answers for."""
        for start, end in sentences:
            for window in self._preparer.windows(text[start:end]):
                core = range(start + window.core.start, start + window.core.stop)
                yield text[start + window.start : start + window.end], start + window.start, core

    def _found(self, texts: Sequence[str]) -> dict[str, Found]:
        """Datelines, signatures and other repeated sentences are tagged once."""
        # Taken out and put back, which keeps the most recently used last.
        found = {text: known for text in texts if (known := self._recent.pop(text, None))}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            found.update(zip(new, self._network(self._preparer.passages(new)), strict=True))
        self._recent.update(found)
        while len(self._recent) > _REMEMBERED_PASSAGES:
            self._recent.popitem(last=False)
        return found


def _groups(texts: Iterable[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"tag takes strings, and item {number} is {type(text).__name__}.")
        group.append(text)
        size += len(text)
        if size >= _GROUP_CHARS or len(group) == _GROUP_TEXTS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _moved(mentions: Iterable[Mention], offset: int, core: range) -> Iterator[Mention]:
    for one in mentions:
        if offset + one.start_char in core:
            yield Mention(one.type, one.text, offset + one.start_char, offset + one.end_char, one.score)
