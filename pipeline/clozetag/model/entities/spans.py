"""Where entities begin and end: a semi-Markov CRF over every span of a sentence.

A segmentation gives each word to one mention or to none, and its score is the sum of its mentions' logits.
A candidate's logit starts from the cloze's, any other span's from a low prior, and linear functions of the
words' states add to both. Untrained, it therefore answers as the cloze does.

Sentences lie end to end. A span is indexed by its first word and by its length less one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from clozetag.document import Span
from clozetag.model.constants import SpanConstants
from clozetag.model.encoder.whitening import Whitening
from clozetag.model.entities.typer import FORBIDDEN
from clozetag.model.passages import Passage
from clozetag.text.words import covering_words


@dataclass(frozen=True)
class Lattice:
    """The spans of a batch of passages, each of which has words."""

    passages: Sequence[Passage]
    max_words: int
    device: torch.device

    @cached_property
    def lengths(self) -> list[int]:
        return [len(one.entity_words) for one in self.passages]

    @cached_property
    def words_left(self) -> Tensor:
        """[words]: how many words of its passage a word is or precedes."""
        left = np.concatenate([np.arange(length, 0, -1) for length in self.lengths])
        return torch.from_numpy(left).to(self.device)

    def index(self, spans: Sequence[Sequence[Span]]) -> tuple[Tensor, Tensor, Tensor]:
        """Of each passage's character spans: which are in the lattice, and those spans' two indices."""
        offsets = np.cumsum([0, *self.lengths])
        ranges = [
            offset + covering_words(one.entity_words, some)
            for one, some, offset in zip(self.passages, spans, offsets, strict=False)
        ]
        first, end = torch.from_numpy(np.concatenate(ranges)).to(self.device).T
        kept = (first < end) & (end - first <= self.max_words)
        return kept, first[kept], (end - first - 1)[kept]

    @cached_property
    def candidates(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.index([[one[:2] for one in passage.candidates] for passage in self.passages])

    def log_partition(self, logits: Tensor) -> Tensor:
        """[passages]: the log of the sum of exp(score) over all segmentations."""
        return _suffix_sums(self._padded(logits.logsumexp(dim=2)))[:, 0]

    def marginals(self, logits: Tensor) -> Tensor:
        """[words, max_words, types]: the probability that a span is a mention of a type."""
        by_start = self._padded(logits.logsumexp(dim=2))  # [passages, longest, max_words]
        sizes = torch.arange(self.max_words, device=self.device)
        # The same spans by their last word, so that the recursion can run from the other end.
        starts = torch.arange(by_start.shape[1], device=self.device)[:, None] - sizes
        by_end = by_start[:, starts.clamp(min=0), sizes].masked_fill(starts < 0, FORBIDDEN)
        before, after = _suffix_sums(by_end.flip(1)).flip(1), _suffix_sums(by_start)
        ahead = nn.functional.pad(after[:, 1:], (0, self.max_words - 1)).unfold(1, self.max_words, 1)
        context = before[:, :-1, None] + ahead - after[:, :1, None]
        rows = torch.cat([one[:length] for one, length in zip(context, self.lengths, strict=True)])
        return (logits + rows[..., None]).exp()

    def _padded(self, rows: Tensor) -> Tensor:
        return pad_sequence(list(rows.split(self.lengths)), batch_first=True, padding_value=FORBIDDEN)


def _suffix_sums(spans: Tensor) -> Tensor:
    """The backward recursion: from span logits [passages, words, max_words] to [passages, words + 1]."""
    ahead = spans.new_zeros(len(spans), spans.shape[2])
    sums = [ahead[:, 0]]
    for starting in reversed(spans.unbind(dim=1)):
        sums.append(torch.logaddexp(sums[-1], (starting + ahead).logsumexp(dim=1)))
        ahead = torch.cat([sums[-1][:, None], ahead[:, :-1]], dim=1)
    return torch.stack(sums[::-1], dim=1)


class SpanHead(nn.Module):
    def __init__(self, types: int, layers: int, width: int, max_words: int, constants: SpanConstants) -> None:
        super().__init__()
        self.max_words, self._constants = max_words, constants
        self.whitening = Whitening(layers, width)
        # For a span's mean, first and last word. The last row serves all types.
        self.by_type = nn.Parameter(torch.zeros(3, types + 1, layers * width))
        # For the sum of its words, the word before it and the word after it.
        self.by_context = nn.Parameter(torch.zeros(3, layers * width))
        self.by_length = nn.Parameter(torch.zeros(max_words))
        self.by_origin = nn.Parameter(torch.zeros(2, types))  # For other spans, and for candidates.
        self.by_edge = nn.Parameter(torch.zeros(2))  # For starting, and for ending, where a candidate does.

    def forward(self, lattice: Lattice, states: Tensor, cloze: Tensor) -> Tensor:
        """Logits [words, max_words, types].

        `states` are [words, layers, width], and `cloze` the typer's logits [candidates, 1 + types].
        """
        words = self.whitening(states).flatten(1)
        typed = (words @ self.by_type.flatten(0, 1).T).unflatten(1, (3, -1))
        mean, first, last = (typed[..., :-1] + typed[..., -1:]).unbind(dim=1)  # [words, types]
        inside, before, after = (words @ self.by_context.T).unbind(dim=1)  # [words]
        ends_passage = lattice.words_left == 1
        before, after = (before * ~ends_passage).roll(1), after.roll(-1) * ~ends_passage
        sizes = torch.arange(1, self.max_words + 1, device=words.device)
        shared = self._ahead(inside).cumsum(dim=1) + before[:, None] + self._ahead(after) + self.by_length
        logits = self._ahead(mean).cumsum(dim=1) / sizes[:, None] + first[:, None] + self._ahead(last)
        logits = logits + shared[..., None] + self._priors(lattice, cloze, sizes)
        return logits.masked_fill((sizes > lattice.words_left[:, None])[..., None], FORBIDDEN)

    def _priors(self, lattice: Lattice, cloze: Tensor, sizes: Tensor) -> Tensor:
        kept, first, extent = lattice.candidates
        margins, words = (cloze[:, 1:] - cloze[:, :1])[kept], len(lattice.words_left)
        # A span can be a candidate of two kinds.
        cells = (first * self.max_words + extent)[:, None].expand_as(margins)
        by_cloze = margins.new_full((words * self.max_words, margins.shape[1]), FORBIDDEN)
        by_cloze = by_cloze.scatter_reduce(0, cells, margins, "amax").unflatten(0, (words, -1))
        starts, ends = (cloze.new_zeros(words).index_fill(0, at, 1) for at in (first, first + extent))
        other = self.by_edge[0] * starts[:, None] + self.by_edge[1] * self._ahead(ends)
        other = other + self._constants.other_span_logit + self._constants.logit_per_word * (sizes - 1)
        # To a type that does not take its kind, a candidate is a span like any other.
        is_typed = by_cloze > FORBIDDEN / 10
        return torch.where(is_typed, by_cloze + self.by_origin[1], other[..., None] + self.by_origin[0])

    def _ahead(self, rows: Tensor) -> Tensor:
        """[words, ...] to [words, max_words, ...]: each word's row, and those of the words after it."""
        padded = torch.cat([rows, rows.new_zeros(self.max_words - 1, *rows.shape[1:])])
        return padded.unfold(0, self.max_words, 1).movedim(-1, 1)

    def penalty(self) -> Tensor:
        """The few scalars need less regularization than the vectors."""
        scalars = torch.cat([self.by_length, self.by_origin.flatten(), self.by_edge])
        return self.by_type.square().sum() + self.by_context.square().sum() + 0.3 * scalars.square().sum()
