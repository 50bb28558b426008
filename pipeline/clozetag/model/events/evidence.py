"""The default event head: P4E's stages, with the evidence of the sentence's own words.

With five examples a type, the mask alone finds a third of the events. So each word is also classified by its
cosine similarity to known triggers, in two views: its embedding, and its state in the sentence.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from clozetag.model.constants import EventConstants
from clozetag.model.encoder.verbalizer import log_odds
from clozetag.model.events.detector import (
    ALONE,
    IN_CONTEXT,
    Conditioning,
    EventDetector,
    EventFeatures,
    Identification,
    Identifier,
    Pair,
    SecondPass,
)
from clozetag.model.events.localization import Localizer

# A handful of triggers cannot pin down a weight for each dimension, so these get a stronger L2 penalty.
_PENALTY = 5.0


class EvidenceDetector(EventDetector):
    """logit(type) = cloze_weight * the mask's logit + max over words of log odds(word is its trigger)."""

    def __init__(
        self,
        identifier: Identifier,
        conditioning: Conditioning,
        localizer: Localizer,
        constants: EventConstants,
    ) -> None:
        super().__init__(identifier, conditioning, localizer)
        types, width = self.descriptions.shape
        self.evidence, self._constants = Evidence(types, width, constants), constants
        self.localizes_from_first_pass = True

    def identify(self, inputs: Sequence[EventFeatures], hidden: Tensor | None = None) -> Identification:
        """`hidden` [words, exemplars] keeps a training sentence from matching its own triggers."""
        found = super().identify(inputs)
        word_logits = self.evidence(torch.cat(list(found.words)), hidden)
        # Detached, as the words have a loss of their own.
        by_word = log_odds(word_logits.detach()).split([len(words) for words in found.words])
        best = torch.stack([rows.amax(dim=0) for rows in by_word])
        logits = self._constants.cloze_weight * found.logits + nn.functional.pad(best, (1, 0))
        return Identification(logits, found.words, word_logits, by_word)

    def localizer_inputs(
        self, found: Identification | None, pairs: Sequence[Pair], second_pass: SecondPass
    ) -> tuple[list[Tensor], list[Tensor]]:
        assert found
        hints, (target, max_shift) = [], self._constants.best_word_hint
        for sentence, type_ in pairs:
            logits = found.word_log_odds[sentence][:, type_]
            # The type is taken as present, so its best word counts as likely however unlikely it was.
            logits = (logits - (logits.max() - target).clamp(max=max_shift)).clamp(
                *self._constants.hint_range
            )
            joins = self.evidence.joins(found.words[sentence], type_)
            hints.append(torch.stack([torch.ones_like(logits), logits, joins, joins.roll(-1)], dim=1))
        return self.conditioning(self, found, pairs, second_pass), hints

    def trigger_margin(self, found: Identification, margin: Tensor, pair: Pair, words: slice) -> Tensor:
        """The sentence's margin is that of its best word, so a weaker trigger gets less."""
        logits = found.word_log_odds[pair[0]][:, pair[1]]
        return margin - logits.max() + logits[words].max()

    def best_triggers(self, features: EventFeatures, second_pass: SecondPass) -> dict[int, tuple[int, int]]:
        best = self.identify([features]).word_log_odds[0].argmax(dim=0)
        return {type_: (word, word + 1) for type_, word in enumerate(best.tolist())}


class Evidence(nn.Module):
    """Logistic regression on a word's similarities to each type's exemplars, and on its vectors."""

    def __init__(self, types: int, width: int, constants: EventConstants) -> None:
        super().__init__()
        self._constants = constants
        self.alone, self.in_context = Exemplars(types, width), Exemplars(types, width)
        self.words = Exemplars(types, width)
        # The two sides of each join within a trigger of several words: "laid" and "off".
        self.before, self.after = Exemplars(types, width), Exemplars(types, width)
        # These two are offsets from their priors, so that the L2 penalty draws them back there.
        self.similarity_weights = nn.Parameter(torch.zeros(len(constants.similarity_prior)))
        self.bias = nn.Parameter(torch.zeros(()))
        self.by_type = nn.Parameter(torch.zeros(types, 2 * width))
        self.shared = nn.Parameter(torch.zeros(2 * width))

    def forward(self, words: Tensor, hidden: Tensor | None = None) -> Tensor:
        """Logits [words, 1 + types], with "no trigger" first, of whitened `words` [words, 2, width]."""
        similarities = [
            *self.alone(words[:, ALONE], hidden),  # The highest and the mean, of embeddings.
            *self.in_context(words[:, IN_CONTEXT], hidden),  # The same, of states.
            self.words(words[:, ALONE])[0],  # The highest, with the type's name and verbalizers.
        ]
        weights = self.similarity_weights + self.bias.new_tensor(self._constants.similarity_prior)
        logits = (
            torch.stack(similarities, dim=2) @ weights + words.flatten(1) @ (self.by_type + self.shared).T
        )
        return nn.functional.pad(logits + self.bias + self._constants.bias_prior, (1, 0))

    def joins(self, words: Tensor, type_index: int) -> Tensor:
        """[words], from 0 to 1: whether each word continues the one before it as in a known trigger."""
        before, after = (side.of_type(words[:, ALONE], type_index) for side in (self.before, self.after))
        cosines = torch.minimum(before[:-1], after[1:]).amax(dim=1)
        slope, intercept = self._constants.join_ramp
        return nn.functional.pad((slope * cosines + intercept).clamp(0, 1), (1, 0))

    def penalty(self) -> Tensor:
        free = self.by_type, self.shared, self.similarity_weights
        return _PENALTY * torch.stack([weights.square().sum() for weights in free]).sum()


class Exemplars(nn.Module):
    """Unit vectors, each of a type."""

    vectors: Tensor  # [exemplars, width]
    members: Tensor  # [types, the most exemplars of a type]: indices, or -1

    def __init__(self, types: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(0, width))
        self.register_buffer("members", torch.full((types, 1), -1))
        self.register_load_state_dict_pre_hook(_take_sizes)

    def keep(self, vectors: Tensor, types: Sequence[int]) -> None:
        groups = [[n for n, t in enumerate(types) if t == wanted] for wanted in range(len(self.members))]
        longest = max(1, *map(len, groups))
        self.vectors = vectors.clone()
        padded = [group + [-1] * (longest - len(group)) for group in groups]
        self.members = torch.tensor(padded, device=vectors.device)

    def forward(self, words: Tensor, hidden: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The highest and the mean cosine, at least 0, of each word with each type: both [words, types]."""
        cosines = (self.vectors @ words.T).clamp_(min=0)  # [exemplars, words]
        counts = (self.members >= 0).sum(dim=1, keepdim=True)  # [types, 1]
        members = self.members[self.members >= 0]
        starts = counts.cumsum(dim=0)[:, 0] - counts[:, 0]

        def by_type(rows: Tensor, mode: str) -> Tensor:
            return nn.functional.embedding_bag(members, rows, starts, mode=mode)

        if hidden is not None:
            cosines, counts = cosines * ~hidden.T, counts - by_type(hidden.T.float(), "sum")
        return by_type(cosines, "max").T, (by_type(cosines, "sum") / counts.clamp(min=1)).T

    def of_type(self, words: Tensor, type_index: int) -> Tensor:
        """Cosines [words, 1 + the type's exemplars], of which the first is 0."""
        members = self.members[type_index]
        return nn.functional.pad(words @ self.vectors[members[members >= 0]].T, (1, 0))


def _take_sizes(module: Exemplars, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, buffer in module.named_buffers():
        buffer.resize_(state.get(prefix + name, buffer).shape)  # A checkpoint has only what is learned.
