"""P4E: identify a sentence's event types by a cloze, then localize the triggers of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from clozetag.document import Span
from clozetag.model.encoder.verbalizer import Verbalizer
from clozetag.model.encoder.whitening import Whitening
from clozetag.model.events.localization import HINTS, Localizer

# Each pair has a copy of its sentence's states, and a sentence may have every type.
_PAIRS_AT_ONCE = 64

ALONE, IN_CONTEXT = 0, 1
"""The two views of a word: its embedding, and its state in the sentence."""
Pair = tuple[int, int]
"""The indices of a sentence and of a type."""


class TypePrompt(NamedTuple):
    """What follows a sentence in the second pass (P4E, figure 3)."""

    filled_template: str
    knowledge: str


SecondPass = Callable[[Sequence[tuple[int, TypePrompt]]], list[Tensor]]
"""Encodes each sentence, given by its index, with a prompt. Returns the words' states [words, width]."""


@dataclass(frozen=True, slots=True)
class EventFeatures:
    """One sentence, encoded. It has at least one word."""

    words: Tensor  # [words, 2, width]: ALONE and IN_CONTEXT
    mask: Tensor  # [width]


@dataclass(frozen=True, slots=True)
class Identification:
    logits: Tensor  # [sentences, 1 + types], NULL first
    words: Sequence[Tensor]  # for each sentence [words, 2, width], whitened
    # A detector with evidence also classifies each word.
    word_logits: Tensor | None = None  # [words of all sentences, 1 + types]
    word_log_odds: Sequence[Tensor] = ()  # for each sentence [words, types]

    @property
    def margins(self) -> Tensor:
        """[sentences, types]: each type's logit less NULL's."""
        return self.logits[:, 1:] - self.logits[:, :1]


class Trigger(NamedTuple):
    type: int
    first: int
    last: int
    """Half-open, in words."""
    margin: float


class Identifier(Verbalizer):
    """Scores each type by its verbalizers at the mask (P4E, section 2.1)."""

    uses_cloze = True
    """If false, it reads the sentence's first token, and no prompt is encoded."""
    filters_types = True
    """If false, it passes every type on, and the localizer has to refuse the wrong ones."""


class Conditioning(Protocol):
    """How the localizer, none of whose weights belongs to a type, learns which type to look for."""

    reads_first_pass: bool

    def __call__(
        self,
        detector: "EventDetector",
        found: Identification | None,
        pairs: Sequence[Pair],
        second_pass: SecondPass,
        /,
    ) -> list[Tensor]:
        """For each pair, the localizer's states [words, width]."""


class EventDetector(nn.Module):
    """The paper's two stages. `EvidenceDetector`, the default, extends them."""

    descriptions: Tensor  # [types, width]: the mean embedding of each type's description, or zero

    def __init__(self, identifier: Identifier, conditioning: Conditioning, localizer: Localizer) -> None:
        super().__init__()
        width = identifier.weight.shape[1]
        self.identifier, self.conditioning, self.localizer = identifier, conditioning, localizer
        self.register_buffer("descriptions", torch.zeros(identifier.classes - 1, width))
        self.whitening = Whitening(2, width)
        self.localizes_from_first_pass = conditioning.reads_first_pass

    def identify(self, inputs: Sequence[EventFeatures]) -> Identification:
        logits = self.identifier(torch.stack([one.mask for one in inputs]))
        words = self.whitening(torch.cat([one.words for one in inputs]))
        return Identification(logits, words.split([len(one.words) for one in inputs]))

    def localizer_inputs(
        self, found: Identification | None, pairs: Sequence[Pair], second_pass: SecondPass
    ) -> tuple[list[Tensor], list[Tensor]]:
        """For each pair, states [words, width] and hints [words, 4]. `found` is the first pass, if needed."""
        states = self.conditioning(self, found, pairs, second_pass)
        return states, [rows.new_zeros(len(rows), HINTS) for rows in states]

    def trigger_margin(self, found: Identification, margin: Tensor, pair: Pair, words: slice) -> Tensor:
        """That of the trigger at `words`, given its type's `margin` in the sentence."""
        return margin

    def forward(
        self, inputs: Sequence[EventFeatures], min_margins: Tensor, second_pass: SecondPass
    ) -> list[list[Trigger]]:
        """Each sentence's triggers whose margin over NULL is at least `min_margins` [types]."""
        found = self.identify(inputs)
        margins = found.margins
        pairs = [(sentence, type_) for sentence, type_ in (margins >= min_margins).nonzero().tolist()]
        triggers: list[list[Trigger]] = [[] for _ in inputs]
        located: list[list[Span]] = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            located += self.localizer.decode(*self.localizer_inputs(found, some, second_pass))
        for (sentence, type_), spans in zip(pairs, located, strict=True):
            for first, last in spans:
                pair = sentence, type_
                margin = self.trigger_margin(found, margins[pair], pair, slice(first, last))
                if margin >= min_margins[type_]:
                    triggers[sentence].append(Trigger(type_, first, last, float(margin)))
        return triggers

    def best_triggers(self, features: EventFeatures, second_pass: SecondPass) -> dict[int, tuple[int, int]]:
        """By type, the words that would be its trigger if it were present."""
        (located,) = self([features], torch.full_like(self.descriptions[:, 0], -torch.inf), second_pass)
        return {one.type: (one.first, one.last) for one in reversed(located)}
