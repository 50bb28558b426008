"""The identifiers and localizers that P4E compares with its own (tables 8 and 9).

`variants.py` picks among them, by the names in `settings.py`.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from clozetag.document import Span
from clozetag.model.events.detector import Identifier
from clozetag.model.events.localization import Localizer

_MAX_SPAN_WORDS = 5  # Stored models have a weight for each length, so this cannot change.


class ClsIdentifier(Identifier):
    """A linear classifier on the first token: the cloze's output rows, started at random."""

    uses_cloze = False

    def initialize(self, weight: Tensor, bias: Tensor) -> None:
        super().initialize(0.02 * torch.randn_like(self.weight), torch.zeros_like(bias))  # As BERT's layers.


class EnumeratingIdentifier(Identifier):
    """No identification: every type ties with NULL, and so is tried."""

    uses_cloze = filters_types = False

    def forward(self, masks: Tensor, temperature: float = 1.0) -> Tensor:
        return masks.new_zeros(len(masks), self.classes)


class _EdgeScorer(Localizer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.edges = nn.Linear(width, 2)

    def edge_logits(self, states: Tensor, hints: Tensor) -> Tensor:
        """[words, 2]: of each word's being a trigger's first, and its last. Hint 1 is its log odds."""
        return self.edges(states) + hints[:, 1:2]

    def penalty(self) -> Tensor:
        return self.edges.weight.square().sum()


class QaLocalizer(_EdgeScorer):
    """Chooses a first and a last word, so it finds exactly one trigger."""

    def loss(
        self, states: Sequence[Tensor], hints: Sequence[Tensor], spans: Sequence[Sequence[Span]]
    ) -> Tensor:
        losses = []
        for rows, hinted, triggers in zip(states, hints, spans, strict=True):
            log_probs = self.edge_logits(rows, hinted).log_softmax(dim=0)
            firsts, lasts = [first for first, _ in triggers], [last - 1 for _, last in triggers]
            losses.append(-(log_probs[firsts, 0] + log_probs[lasts, 1]).sum() / max(len(triggers), 1))
        return torch.stack(losses)

    def decode(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> list[list[Span]]:
        found = []
        for logits in map(self.edge_logits, states, hints):
            firsts, lasts = torch.triu_indices(len(logits), len(logits), device=logits.device)
            best = (logits[firsts, 0] + logits[lasts, 1]).argmax()
            found.append([(int(firsts[best]), int(lasts[best]) + 1)])
        return found


class SpanLocalizer(_EdgeScorer):
    """Says yes or no to each span of up to five words, on its own."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.by_length = nn.Parameter(torch.zeros(_MAX_SPAN_WORDS))

    def span_logits(self, states: Tensor, hints: Tensor) -> tuple[list[Span], Tensor]:
        logits, words = self.edge_logits(states, hints), len(states)
        spans = [(n, m) for n in range(words) for m in range(n + 1, min(n + _MAX_SPAN_WORDS, words) + 1)]
        firsts, lasts = torch.tensor(spans, device=logits.device).T
        return spans, logits[firsts, 0] + logits[lasts - 1, 1] + self.by_length[lasts - firsts - 1]

    def loss(
        self, states: Sequence[Tensor], hints: Sequence[Tensor], spans: Sequence[Sequence[Span]]
    ) -> Tensor:
        losses = []
        for (tried, logits), triggers in zip(map(self.span_logits, states, hints), spans, strict=True):
            labels = logits.new_tensor([span in triggers for span in tried])
            losses.append(nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum"))
        return torch.stack(losses)

    def decode(self, states: Sequence[Tensor], hints: Sequence[Tensor]) -> list[list[Span]]:
        return [
            [span for span, logit in zip(tried, logits.tolist(), strict=True) if logit > 0]
            for tried, logits in map(self.span_logits, states, hints)
        ]
