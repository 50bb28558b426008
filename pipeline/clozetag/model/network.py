"""From passages to their mentions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from clozetag.document import Mention
from clozetag.encoder.verbalizer import log_odds
from clozetag.entities.guesses import Guess, apart, merged
from clozetag.entities.hybrid import Hybrid
from clozetag.entities.typer import EntityInput
from clozetag.model.design import Design
from clozetag.model.heads import Heads
from clozetag.model.passages import Passage
from clozetag.model.reader import Reader, Reading


@dataclass(frozen=True, slots=True)
class Found:
    """With offsets into the passage, in the order of the text."""

    events: list[Mention]
    entities: list[Mention]


@dataclass(frozen=True)
class Network:
    design: Design
    reader: Reader
    heads: Heads
    given_types: Collection[str] | None = None
    """Event types to localize in every passage, in place of those identified."""
    hybrid: Hybrid | None = None

    @torch.inference_mode()
    def __call__(self, passages: Sequence[Passage]) -> list[Found]:
        return [found for group in self.reader.groups(passages) for found in self._found(group)]

    def _found(self, passages: Sequence[Passage]) -> list[Found]:
        readings = self.reader.read(passages)
        return list(map(Found, self._events(passages, readings), self._entities(passages, readings)))

    def _events(self, passages: Sequence[Passage], readings: Sequence[Reading]) -> list[list[Mention]]:
        mentions: list[list[Mention]] = [[] for _ in passages]
        inputs = {n: reading.events for n, reading in enumerate(readings) if reading.events}
        if not inputs or self.heads.events is None:
            return mentions
        types, scale = self.design.ontology.events, self.design.event_scale
        names, encoded = list(types), list(inputs.values())
        least = encoded[0].mask.new_tensor([scale.least_odds(type_.threshold) for type_ in types.values()])
        if self.given_types is not None:
            least = least.new_tensor(
                [-torch.inf if name in self.given_types else torch.inf for name in names]
            )
        second_pass = partial(self.reader.second_pass, [passages[n] for n in inputs])
        for n, triggers in zip(inputs, self.heads.events(encoded, least, second_pass), strict=True):
            text, words = passages[n].text, passages[n].words
            for type_, first, last, margin in sorted(triggers, key=lambda one: (one.first, one.last)):
                start, end = words[first][0], words[last - 1][1]
                mentions[n].append(Mention(names[type_], text[start:end], start, end, scale.score(margin)))
        return mentions

    def _entities(self, passages: Sequence[Passage], readings: Sequence[Reading]) -> list[list[Mention]]:
        types, scale = self.design.ontology.entities, self.design.entity_scale
        names, least = list(types), [scale.least_odds(type_.threshold) for type_ in types.values()]
        guesses = self.cloze_guesses(passages, readings)
        if self.design.hybrid:
            merge = partial(merged, threshold=self.design.hybrid.threshold)
            guesses = list(map(merge, guesses, self.tagger_guesses(passages)))
        return [
            [
                Mention(names[type_], passage.text[start:end], start, end, scale.score(odds))
                for start, end, type_, odds, _ in apart(one for one in some if one.odds >= least[one.type])
            ]
            for passage, some in zip(passages, guesses, strict=True)
        ]

    def cloze_guesses(self, passages: Sequence[Passage], readings: Sequence[Reading]) -> list[list[Guess]]:
        """The likeliest type of every candidate."""
        inputs = [reading.entities for reading in readings if reading.entities]
        if not inputs or self.heads.entities is None:
            return [[] for _ in passages]
        candidates = EntityInput.join(inputs)
        logits = self.heads.entities(candidates)
        odds, best = log_odds(logits).max(dim=1)
        columns = [best, odds]
        if self.hybrid:
            columns.append(self.hybrid.probabilities(self.heads.entities, candidates, logits))
        answers = zip(*(column.tolist() for column in columns), strict=True)
        return [[Guess(name.start, name.end, *next(answers)) for name in one.names] for one in passages]

    def tagger_guesses(self, passages: Sequence[Passage]) -> list[list[Guess]]:
        assert self.hybrid and self.design.hybrid
        types, labels = list(self.design.ontology.entities), self.design.hybrid.labels
        return [self.hybrid.tagger.guesses(passage.text, types, labels) for passage in passages]
