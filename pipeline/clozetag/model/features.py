"""Passages through the encoder, with all their prompts, into what the heads take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.packs import Pack, Prompt, joined_pack, pack
from clozetag.model.encoder.runtimes import Encoder
from clozetag.model.entities.typer import KINDS, EntityFeatures
from clozetag.model.events.detector import EventFeatures, TypePrompt
from clozetag.model.events.variants import IDENTIFIERS
from clozetag.model.passages import Passage

# Attention's cost is quadratic, so past this many pieces of prompts a second pack is the cheaper.
_PROMPT_PIECES = 192
# `extract` holds the states of all its packs: 12 KB a piece with roberta-base. A GPU needs more to stay busy.
_PIECES_AT_ONCE = {"cpu": 4096, "cuda": 32_768}


@dataclass(frozen=True, slots=True)
class Features:
    """Each is None if the passage has nothing for that head."""

    events: EventFeatures | None
    entities: EntityFeatures | None
    entity_words: Tensor | None  # [words, layers, width]


class FeatureExtractor:
    def __init__(self, config: ModelConfig, encoder: Encoder) -> None:
        self._config, self.encoder, self._vocabulary = config, encoder, encoder.vocabulary
        self._ends = config.shape.opening, config.shape.closing
        asks = config.ontology.events and IDENTIFIERS[config.events.identifier].uses_cloze
        self._event_prompt = self._vocabulary.prompt(config.events.template) if asks else Prompt([])

    def batches(
        self, passages: Sequence[Passage], more_templates: Sequence[str] = ()
    ) -> Iterator[list[Passage]]:
        """The passages in order, as many at a time as `extract` can take in bounded memory."""
        templates = (*self._config.entities.templates, *more_templates)
        limit = _PIECES_AT_ONCE.get(self.encoder.device.type, _PIECES_AT_ONCE["cpu"])
        first = size = 0
        for last, passage in enumerate(passages, start=1):
            size += sum(len(one.ids) for one in self._packs(passage, templates))
            if size >= limit or last == len(passages):
                yield list(passages[first:last])
                first, size = last, 0

    def extract(self, passages: Sequence[Passage], more_templates: Sequence[str] = ()) -> list[Features]:
        """`more_templates` are asked of each candidate after the model's own."""
        templates = (*self._config.entities.templates, *more_templates)
        packs = [list(self._packs(passage, templates)) for passage in passages]
        states = self.encoder.encode([one for group in packs for one in group])
        if not states:
            return [Features(None, None, None) for _ in passages]
        # All passages are pooled at once: on a GPU, a copy for each would take longer than the encoding.
        firsts = np.cumsum([0, *map(len, packs)])
        asked = [passage for passage, group in zip(passages, packs, strict=True) if group]
        pieces = torch.cat([states[firsts[n]].pieces for n, group in enumerate(packs) if group])
        words = self._words(asked, pieces[:, :1]).split([len(one.words) for one in passages])
        counts = [len(one.candidates) for one in passages]
        candidates = zip(
            *(part.split(counts) for part in self._candidates(asked, pieces[:, 1:])), strict=True
        )
        entity_words = _pooled(asked, [one.entity_words for one in asked], pieces[:, 1:])
        by_passage = entity_words.split([len(one.entity_words) for one in passages])
        # A passage's masks are that of its event prompt, if it has words, and then those of its candidates.
        mask_counts = [bool(one.words) + len(one.candidates) * len(templates) for one in passages]
        masks = torch.cat([one.masks for one in states]).split(mask_counts)

        features = []
        for passage, own_words, own_candidates, own_states, answers in zip(
            passages, words, candidates, by_passage, masks, strict=True
        ):
            events = entities = None
            if passage.words:
                events, answers = EventFeatures(own_words, answers[0]), answers[1:]
            if passage.candidates:
                entities = EntityFeatures(answers.unflatten(0, (-1, len(templates))), *own_candidates)
            features.append(Features(events, entities, own_states if passage.entity_words else None))
        return features

    def _words(self, passages: Sequence[Passage], pieces: Tensor) -> Tensor:
        """[words of all passages, 2, width]: each alone, and in context."""
        lower = [one.text[start:end].lower() for one in passages for start, end in one.words]
        alone = self._vocabulary.word_vectors(lower).to(self.encoder.device)
        return torch.cat([alone[:, None], _pooled(passages, [one.words for one in passages], pieces)], dim=1)

    def _candidates(self, passages: Sequence[Passage], pieces: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The `spans`, `kinds` and `terms` of an EntityFeatures, for the candidates of all passages."""
        candidates, device = (
            [candidate for one in passages for candidate in one.candidates],
            self.encoder.device,
        )
        spans = _pooled(
            passages,
            [[(candidate.start, candidate.end) for candidate in one.candidates] for one in passages],
            pieces,
        )
        kinds = torch.tensor(
            [KINDS.index(candidate.kind) for candidate in candidates], dtype=torch.long, device=device
        )
        terms = torch.tensor([candidate.term for candidate in candidates], dtype=torch.long, device=device)
        return spans, kinds, terms

    def second_pass(
        self, passages: Sequence[Passage], asked: Sequence[tuple[int, TypePrompt]]
    ) -> list[Tensor]:
        """The words' states [words, width] with a type's prompt in sight (P4E, figure 3)."""
        ids, limit = self._vocabulary.ids, self._config.constants.events.description_pieces
        packs = [
            joined_pack(passages[n].pieces.ids, Prompt(ids(filled) + ids(knowledge)[:limit]), *self._ends)
            for n, (filled, knowledge) in asked
        ]
        texts = [passages[n] for n, _ in asked]
        pieces = torch.cat([states.pieces[:, :1] for states in self.encoder.encode(packs)])
        words = _pooled(texts, [passage.words for passage in texts], pieces)[:, 0]
        return list(words.split([len(passage.words) for passage in texts]))

    def _packs(self, passage: Passage, templates: Sequence[str]) -> Iterator[Pack]:
        prompts = [self._event_prompt] if passage.words else []
        limit = self._config.constants.entities.name_pieces
        for start, end, *_ in passage.candidates:
            prompts += [
                self._vocabulary.prompt(template, passage.text[start:end], limit) for template in templates
            ]
        if passage.entity_words and not prompts:
            yield pack(passage.pieces.ids, [], *self._ends)
        if not self._config.encoder.packed:
            yield from (joined_pack(passage.pieces.ids, prompt, *self._ends) for prompt in prompts)
            return
        first = size = 0
        for last, prompt in enumerate(prompts, start=1):
            size += len(prompt.ids)
            if size >= _PROMPT_PIECES or last == len(prompts):
                yield pack(passage.pieces.ids, prompts[first:last], *self._ends)
                first, size = last, 0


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
