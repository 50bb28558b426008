"""Passages through the encoder, with all their prompts, into what the heads take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.encoder.packs import Pack, Prompt, joined_pack, pack
from clozetag.encoder.runtimes import Encoder
from clozetag.encoder.settings import MASK
from clozetag.entities.typer import KINDS, EntityInput
from clozetag.events.detector import EventInput, Pair
from clozetag.examples.ontology import EventType
from clozetag.model.design import Design
from clozetag.model.passages import Passage

# Attention's cost is quadratic, so past this many pieces of prompts a second pack is the cheaper.
_PROMPT_PIECES = 192
_DESCRIPTION_PIECES = 64


@dataclass(frozen=True, slots=True)
class Reading:
    """Either is None if the passage has nothing for that head."""

    events: EventInput | None
    entities: EntityInput | None


class Reader:
    def __init__(self, design: Design, encoder: Encoder) -> None:
        self._design, self._encoder, self._vocabulary = design, encoder, encoder.vocabulary
        self._ends = design.shape.opening, design.shape.closing
        asks = design.ontology.events and design.events.identifier == "cloze"
        self._event_prompt = self._vocabulary.prompt(design.events.template) if asks else Prompt([])
        self._type_prompts = [self._type_prompt(type_) for type_ in design.ontology.events.values()]

    def read(self, passages: Sequence[Passage], more_templates: Sequence[str] = ()) -> list[Reading]:
        """`more_templates` are asked of each candidate after the model's own."""
        templates = (*self._design.entities.templates, *more_templates)
        packs = [list(self._packs(passage, templates)) for passage in passages]
        states = iter(self._encoder.encode([one for group in packs for one in group]))
        alone = self._vocabulary.word_vectors(
            [passage.text[start:end].lower() for passage in passages for start, end in passage.words]
        ).to(self._encoder.device)
        readings = []
        for passage, group, words in zip(
            passages, packs, alone.split([len(passage.words) for passage in passages]), strict=True
        ):
            parts = list(islice(states, len(group)))
            events = entities = None
            if parts:
                pieces, masks = parts[0].pieces, torch.cat([part.masks for part in parts])
            if passage.words:
                in_context = _pooled(passage, passage.words, pieces[:, :1])
                events = EventInput(torch.cat([words[:, None], in_context], dim=1), masks[0])
            if names := passage.names:
                entities = EntityInput(
                    masks[bool(passage.words) :].unflatten(0, (len(names), len(templates))),
                    _pooled(passage, [name[:2] for name in names], pieces[:, 1:]),
                    torch.tensor([KINDS.index(name.kind) for name in names], device=masks.device),
                    torch.tensor([name.term for name in names], device=masks.device),
                )
            readings.append(Reading(events, entities))
        return readings

    def second_pass(self, passages: Sequence[Passage], pairs: Sequence[Pair]) -> list[Tensor]:
        """The words' states [words, width] with the type's filled prompt in sight (P4E, figure 3)."""
        packs = [joined_pack(passages[n].pieces.ids, self._type_prompts[t], *self._ends) for n, t in pairs]
        return [
            _pooled(passages[n], passages[n].words, states.pieces[:, :1])[:, 0]
            for (n, _), states in zip(pairs, self._encoder.encode(packs), strict=True)
        ]

    def _packs(self, passage: Passage, templates: Sequence[str]) -> Iterator[Pack]:
        prompts = [self._event_prompt] if passage.words else []
        for start, end, *_ in passage.names:
            prompts += [self._vocabulary.prompt(template, passage.text[start:end]) for template in templates]
        if not self._design.encoder.packed:
            yield from (joined_pack(passage.pieces.ids, prompt, *self._ends) for prompt in prompts)
            return
        first = size = 0
        for last, prompt in enumerate(prompts, start=1):
            size += len(prompt.ids)
            if size >= _PROMPT_PIECES or last == len(prompts):
                yield pack(passage.pieces.ids, prompts[first:last], *self._ends)
                first, size = last, 0

    def _type_prompt(self, type_: EventType) -> Prompt:
        events = self._design.events
        knowledge = {
            "description": type_.description,
            "keywords": ", ".join(type_.keywords[: events.keywords]),
        }
        filled = self._vocabulary.ids(events.template.replace(MASK, type_.words[0]))
        return Prompt(
            filled + self._vocabulary.ids(knowledge.get(events.condition, ""))[:_DESCRIPTION_PIECES]
        )


def _pooled(passage: Passage, spans: Sequence[Span], pieces: Tensor) -> Tensor:
    """The mean of each span's pieces: [pieces, layers, width] to [spans, layers, width]."""
    ranges, places = passage.pieces.covering(np.array(spans)), np.arange(len(pieces))
    inside = ((ranges[:, :1] <= places) & (places < ranges[:, 1:])).astype(np.float32)
    shares = torch.from_numpy(inside / inside.sum(axis=1, keepdims=True).clip(1)).to(pieces.device)
    return (shares @ pieces.flatten(1)).unflatten(1, pieces.shape[1:])
