"""The hybrid's supervised half: a Hugging Face token classifier, read at the first piece of each word."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from clozetag.document import Span
from clozetag.errors import UsageError
from clozetag.labels.bio import Tag, tagged_spans
from clozetag.model.encoder.families import load_pretrained
from clozetag.model.encoder.pieces import Splitter
from clozetag.model.entities.predictions import Prediction
from clozetag.text.words import word_spans

_MAX_PIECES = 512


class WordOutputs(NamedTuple):
    """A text's words, and what the classifier makes of them."""

    words: list[Span]
    logits: Tensor  # [words, tags]
    states: Tensor  # [words, width]


class TokenTagger(nn.Module):
    def __init__(self, name: str | Path, tags: Sequence[str] | None = None) -> None:
        """Given `tags`, the classifier is a new one for them, on any encoder."""
        from transformers import AutoModelForTokenClassification

        super().__init__()
        options: dict[str, Any] = {}
        if tags:
            options = {"id2label": dict(enumerate(tags)), "ignore_mismatched_sizes": True}
            options["label2id"] = {tag: n for n, tag in enumerate(tags)}
        self.model, self._tokenizer, untrained = load_pretrained(
            str(name), "hybrid.tagger", lambda _: AutoModelForTokenClassification, **options
        )
        if untrained and not tags:
            raise UsageError(
                f"{str(name)!r} is not a trained token classifier. Name one as `hybrid.tagger`, "
                "or train one with hybrid.method=fine_tuning."
            )
        self.tags = [self.model.config.id2label[n] for n in range(self.model.config.num_labels)]
        self._split = Splitter(self._tokenizer.backend_tokenizer).split
        framed = self._tokenizer("a", return_special_tokens_mask=True)
        own = [n for n, special in enumerate(framed["special_tokens_mask"]) if not special]
        self._opening, self._closing = framed["input_ids"][: own[0]], framed["input_ids"][own[-1] + 1 :]
        # RoBERTa's first two positions are spare.
        places = getattr(self.model.config, "max_position_embeddings", 0) - 2
        room = min(self._tokenizer.model_max_length, places if places > 0 else _MAX_PIECES, _MAX_PIECES)
        self._room = room - len(self._opening) - len(self._closing)
        self.eval()

    def forward(self, texts: Sequence[str]) -> list[WordOutputs]:
        """The texts run as one batch. A word that the tokenizer drops is left out."""
        pieces = [self._split(text) for text in texts]
        parts = [
            [one.ids[n : n + self._room].tolist() for n in range(0, max(len(one.ids), 1), self._room)]
            for one in pieces
        ]
        outputs = iter(self._run([part for some in parts for part in some]))
        results = []
        for text, one, some in zip(texts, pieces, parts, strict=True):
            logits, states = map(torch.cat, zip(*(next(outputs) for _ in some), strict=True))
            spans = word_spans(text)
            first, last = one.covering(np.array(spans, dtype=np.int64).reshape(-1, 2)).T
            words = [span for span, kept in zip(spans, first < last, strict=True) if kept]
            rows = torch.from_numpy(first[first < last])
            results.append(WordOutputs(words, logits[rows], states[rows]))
        return results

    def _run(self, parts: Sequence[list[int]]) -> Iterator[tuple[Tensor, Tensor]]:
        rows = [torch.tensor([*self._opening, *part, *self._closing] or [0]) for part in parts]
        ids = nn.utils.rnn.pad_sequence(rows, True, self._tokenizer.pad_token_id or 0).to(self.model.device)
        real = nn.utils.rnn.pad_sequence(list(map(torch.ones_like, rows)), True).to(self.model.device)
        output = self.model(input_ids=ids, attention_mask=real, output_hidden_states=True)
        for part, logits, states in zip(parts, output.logits, output.hidden_states[-1], strict=True):
            own = slice(len(self._opening), len(self._opening) + len(part))
            yield logits[own].float(), states[own].float()

    @torch.inference_mode()
    def predict(self, text: str, types: Sequence[str], labels: Mapping[str, str]) -> list[Prediction]:
        """`labels` gives the type of each label that has one. A text runs alone, so no other affects it."""
        (output,) = self([text])
        if not (words := output.words):
            return []
        tags, probabilities = self._decode(output, types)
        return [
            Prediction(
                words[first][0],
                words[last - 1][1],
                types.index(labels[label]),
                probabilities[first:last].mean().logit(eps=1e-6).item(),
            )
            for first, last, label in tagged_spans(tags)
            if label in labels
        ]

    def _decode(self, output: WordOutputs, types: Sequence[str]) -> tuple[list[Tag], Tensor]:
        """Each word's tag and its probability [words]."""
        probabilities, chosen = output.logits.softmax(dim=1).max(dim=1)
        return [Tag.parse(self.tags[n]) for n in chosen.tolist()], probabilities

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
