"""Passages through the encoder, with all their prompts, into what the heads take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.labels.ontology import EventType
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.packs import Pack, Prompt, joined_pack, pack
from clozetag.model.encoder.runtimes import Encoder
from clozetag.model.encoder.settings import MASK, RuntimeName
from clozetag.model.entities.typer import KINDS, EntityFeatures
from clozetag.model.events.detector import EventFeatures, Pair
from clozetag.model.passages import Passage

# Attention's cost is quadratic, so past this many pieces of prompts a second pack is the cheaper.
_PROMPT_PIECES = 192
_DESCRIPTION_PIECES = 64
# `read` holds the states of all its packs: 12 KB a piece with roberta-base. A GPU needs more to stay busy.
_PIECES_AT_ONCE = {"cpu": 4096, "cuda": 32_768}


@dataclass(frozen=True, slots=True)
class Features:
    """Either is None if the passage has nothing for that head."""

    events: EventFeatures | None
    entities: EntityFeatures | None


class FeatureExtractor:
    def __init__(self, config: ModelConfig, encoder: Encoder) -> None:
        self._config, self._encoder, self._vocabulary = config, encoder, encoder.vocabulary
        self._ends = config.shape.opening, config.shape.closing
        asks = config.ontology.events and config.events.identifier == "cloze"
        self._event_prompt = self._vocabulary.prompt(config.events.template) if asks else Prompt([])
        self._type_prompts = [self._type_prompt(type_) for type_ in config.ontology.events.values()]

    @property
    def runtime(self) -> RuntimeName:
        return self._encoder.runtime

    def groups(
        self, passages: Sequence[Passage], more_templates: Sequence[str] = ()
    ) -> Iterator[list[Passage]]:
        """The passages in order, as many at a time as `read` can take in bounded memory."""
        templates = (*self._config.entities.templates, *more_templates)
        most = _PIECES_AT_ONCE.get(self._encoder.device.type, _PIECES_AT_ONCE["cpu"])
        first = size = 0
        for last, passage in enumerate(passages, start=1):
            size += sum(len(one.ids) for one in self._packs(passage, templates))
            if size >= most or last == len(passages):
                yield list(passages[first:last])
                first, size = last, 0

    def read(self, passages: Sequence[Passage], more_templates: Sequence[str] = ()) -> list[Features]:
        """`more_templates` are asked of each candidate after the model's own."""
        templates = (*self._config.entities.templates, *more_templates)
        packs = [list(self._packs(passage, templates)) for passage in passages]
        states = self._encoder.encode([one for group in packs for one in group])
        if not states:
            return [Features(None, None) for _ in passages]
        # All passages are pooled at once: on a GPU, a copy for each would take longer than the encoding.
        firsts = np.cumsum([0, *map(len, packs)])
        asked = [passage for passage, group in zip(passages, packs, strict=True) if group]
        pieces = torch.cat([states[firsts[n]].pieces for n, group in enumerate(packs) if group])
        word_counts, name_counts = [len(one.words) for one in passages], [len(one.names) for one in passages]
        words = self._words(asked, pieces[:, :1]).split(word_counts)
        names = zip(*(column.split(name_counts) for column in self._names(asked, pieces[:, 1:])), strict=True)
        # A passage's masks are that of its event prompt, if it has words, and then those of its names.
        mask_counts = [bool(one.words) + len(one.names) * len(templates) for one in passages]
        masks = torch.cat([one.masks for one in states]).split(mask_counts)

        readings = []
        for passage, own_words, own_names, answers in zip(passages, words, names, masks, strict=True):
            events = entities = None
            if passage.words:
                events, answers = EventFeatures(own_words, answers[0]), answers[1:]
            if passage.names:
                entities = EntityFeatures(answers.unflatten(0, (-1, len(templates))), *own_names)
            readings.append(Features(events, entities))
        return readings

    def _words(self, passages: Sequence[Passage], pieces: Tensor) -> Tensor:
        """[words of all passages, 2, width]: each alone, and in context."""
        lower = [one.text[start:end].lower() for one in passages for start, end in one.words]
        alone = self._vocabulary.word_vectors(lower).to(self._encoder.device)
        return torch.cat([alone[:, None], _pooled(passages, [one.words for one in passages], pieces)], dim=1)

    def _names(self, passages: Sequence[Passage], pieces: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The `spans`, `kinds` and `terms` of an EntityFeatures, for the names of all passages."""
        names, device = [name for one in passages for name in one.names], self._encoder.device
        spans = _pooled(
            passages, [[(name.start, name.end) for name in one.names] for one in passages], pieces
        )
        kinds = torch.tensor([KINDS.index(name.kind) for name in names], dtype=torch.long, device=device)
        terms = torch.tensor([name.term for name in names], dtype=torch.long, device=device)
        return spans, kinds, terms

    def second_pass(self, passages: Sequence[Passage], pairs: Sequence[Pair]) -> list[Tensor]:
        """The words' states [words, width] with the type's filled prompt in sight (P4E, figure 3)."""
        packs = [joined_pack(passages[n].pieces.ids, self._type_prompts[t], *self._ends) for n, t in pairs]
        texts = [passages[n] for n, _ in pairs]
        pieces = torch.cat([states.pieces[:, :1] for states in self._encoder.encode(packs)])
        words = _pooled(texts, [passage.words for passage in texts], pieces)[:, 0]
        return list(words.split([len(passage.words) for passage in texts]))

    def _packs(self, passage: Passage, templates: Sequence[str]) -> Iterator[Pack]:
        prompts = [self._event_prompt] if passage.words else []
        for start, end, *_ in passage.names:
            prompts += [self._vocabulary.prompt(template, passage.text[start:end]) for template in templates]
        if not self._config.encoder.packed:
            yield from (joined_pack(passage.pieces.ids, prompt, *self._ends) for prompt in prompts)
            return
        first = size = 0
        for last, prompt in enumerate(prompts, start=1):
            size += len(prompt.ids)
            if size >= _PROMPT_PIECES or last == len(prompts):
                yield pack(passage.pieces.ids, prompts[first:last], *self._ends)
                first, size = last, 0

    def _type_prompt(self, type_: EventType) -> Prompt:
        events = self._config.events
        knowledge = {
            "description": type_.description,
            "keywords": ", ".join(type_.keywords[: events.keywords]),
        }
        filled = self._vocabulary.ids(events.template.replace(MASK, type_.words[0]))
        return Prompt(
            filled + self._vocabulary.ids(knowledge.get(events.condition, ""))[:_DESCRIPTION_PIECES]
        )


def _pooled(passages: Sequence[Passage], spans: Sequence[Sequence[Span]], pieces: Tensor) -> Tensor:
    """The mean of each span's pieces: [pieces of all passages, layers, width] to [spans, layers, width]."""
    offsets = np.cumsum([0, *(len(passage.pieces.ids) for passage in passages)])
    ranges = [
        offset + passage.pieces.covering(np.array(some).reshape(-1, 2))
        for passage, some, offset in zip(passages, spans, offsets, strict=False)
    ]
    firsts, lasts = np.concatenate(ranges).T
    # Every span's pieces in one list, and where each span begins in it.
    bounds = np.cumsum([0, *(lasts - firsts)])
    members = np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], lasts - firsts)
    means = torch.nn.functional.embedding_bag(
        torch.from_numpy(members).to(pieces.device),
        pieces.flatten(1),
        torch.from_numpy(bounds).to(pieces.device),
        include_last_offset=True,
    )
    return means.unflatten(1, pieces.shape[1:])
