"""P4E: identify a sentence's event types by a cloze, then localize the triggers of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from clozetag.document import Span
from clozetag.model.encoder.verbalizer import Verbalizer, log_odds
from clozetag.model.encoder.whitening import Whitening
from clozetag.model.events.ablations import QaLocalizer, SpanLocalizer
from clozetag.model.events.evidence import IN_CONTEXT, Evidence
from clozetag.model.events.localization import CrfLocalizer
from clozetag.model.events.settings import EventSettings

Pair = tuple[int, int]
"""The indices of a sentence and of a type."""
SecondPass = Callable[[Sequence[Pair]], list[Tensor]]
"""Encodes each sentence with its type's prompt, and returns the words' states [words, width]."""

# Beside the words' evidence, the mask is one voice among several.
_CLOZE_SHARE = 0.1
# Each pair has a copy of its sentence's states, and a sentence may have every type.
_PAIRS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class EventFeatures:
    """One sentence, encoded. It has at least one word."""

    words: Tensor  # [words, 2, width]: alone, and in context
    mask: Tensor  # [width]


@dataclass(frozen=True, slots=True)
class Identification:
    logits: Tensor  # [sentences, 1 + types], NULL first
    words: Sequence[Tensor]  # for each sentence [words, 2, width], whitened
    word_logits: Tensor | None = None  # [words of all sentences, 1 + types]
    word_odds: Sequence[Tensor] | None = None  # for each sentence [words, types]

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


class EventDetector(nn.Module):
    descriptions: Tensor  # [types, width]: the mean embedding of each type's description, or zero

    def __init__(self, settings: EventSettings, words: Sequence[Sequence[str]], width: int) -> None:
        super().__init__()
        self.verbalizer = Verbalizer([[settings.null_word], *words], width, settings.combine)
        self.register_buffer("descriptions", torch.zeros(len(words), width))
        self.whitening = Whitening(2, width)
        self.evidence = Evidence(len(words), width) if settings.evidence else None
        self.localizer = _localizer(settings, width)
        self.settings = settings
        self._by_vector = settings.condition == "vector"
        self.localizes_from_first_pass = self._by_vector or settings.evidence

    def identify(self, inputs: Sequence[EventFeatures], barred: Tensor | None = None) -> Identification:
        logits = self.verbalizer(torch.stack([one.mask for one in inputs]))
        if self.settings.identifier == "enumerate":
            logits = torch.zeros_like(logits)  # Every type ties with NULL, and so is tried.
        lengths = [len(one.words) for one in inputs]
        words = self.whitening(torch.cat([one.words for one in inputs]))
        if self.evidence is None:
            return Identification(logits, words.split(lengths))
        word_logits = self.evidence(words, barred)
        # The evidence has a loss of its own, word by word.
        word_odds = log_odds(word_logits.detach()).split(lengths)
        best = torch.stack([odds.amax(dim=0) for odds in word_odds])
        logits = _CLOZE_SHARE * logits + nn.functional.pad(best, (1, 0))
        return Identification(logits, words.split(lengths), word_logits, word_odds)

    def conditioned(
        self, found: Identification | None, pairs: Sequence[Pair], second_pass: SecondPass
    ) -> tuple[list[Tensor], list[Tensor]]:
        """For each pair, the localizer's states [words, width] and hints [words, 4].

        `found` is needed if it reads the first pass.
        """
        if found and self._by_vector:
            vectors = self.verbalizer.class_vectors()[1:].detach() + self.descriptions
            vectors = nn.functional.normalize(vectors, dim=1)
            states = [found.words[sentence][:, IN_CONTEXT] + vectors[type_] for sentence, type_ in pairs]
        else:
            states = second_pass(pairs)
        if self.evidence is None or found is None or found.word_odds is None:
            return states, [rows.new_zeros(len(rows), 4) for rows in states]
        hints = []
        for sentence, type_ in pairs:
            odds = found.word_odds[sentence][:, type_]
            # The type is taken as present, so its best word counts as likely however unlikely it was.
            odds = (odds - (odds.max() - 2).clamp(max=-2)).clamp(-4, 3)
            joins = self.evidence.joins(found.words[sentence], type_)
            hints.append(torch.stack([torch.ones_like(odds), odds, joins, joins.roll(-1)], dim=1))
        return states, hints

    def forward(
        self, inputs: Sequence[EventFeatures], least: Tensor, second_pass: SecondPass
    ) -> list[list[Trigger]]:
        """Each sentence's triggers whose margin over NULL is at least `least` [types]."""
        found = self.identify(inputs)
        margins = found.margins
        pairs = [(sentence, type_) for sentence, type_ in (margins >= least).nonzero().tolist()]
        triggers: list[list[Trigger]] = [[] for _ in inputs]
        located: list[list[Span]] = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            located += self.localizer.decode(*self.conditioned(found, some, second_pass))
        for (sentence, type_), spans in zip(pairs, located, strict=True):
            for first, last in spans:
                margin = margins[sentence, type_]
                if found.word_odds is not None:  # The sentence's margin is that of its best word.
                    odds = found.word_odds[sentence][:, type_]
                    margin = margin - odds.max() + odds[first:last].max()
                if margin >= least[type_]:
                    triggers[sentence].append(Trigger(type_, first, last, float(margin)))
        return triggers


def _localizer(settings: EventSettings, width: int) -> CrfLocalizer | QaLocalizer | SpanLocalizer:
    if settings.localizer in ("qa", "span"):
        return QaLocalizer(width) if settings.localizer == "qa" else SpanLocalizer(width)
    return CrfLocalizer(
        width, (settings.attention_width or width) if settings.localizer == "attention_crf" else None
    )
