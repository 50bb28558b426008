"""A backbone's tokenizer, special pieces and word embeddings: all of it that is not a forward pass."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain

import numpy as np
import torch
from pydantic import BaseModel
from tokenizers import Tokenizer
from torch import Tensor

from clozetag.errors import UsageError
from clozetag.model.encoder.packs import Prompt
from clozetag.model.encoder.pieces import Splitter
from clozetag.model.encoder.settings import MASK, TOKEN


class BackboneSpec(BaseModel, frozen=True):
    """What must be known of a backbone to use it without importing transformers."""

    depth: int
    width: int
    opening: int
    closing: int
    mask: int | None
    """None if the model is autoregressive. Its blank is then the next word."""
    first_position: int
    embeddings: str
    """The name of the word embeddings among the weights."""

    def layer(self, fraction: float) -> int:
        """The layer at this fraction of the depth. Layer 0 is the embeddings."""
        return round(fraction * self.depth)


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, shape: BackboneSpec, embeddings: Tensor) -> None:
        self.shape = shape
        self.embeddings = embeddings  # [vocabulary, width]
        splitter = Splitter(tokenizer)
        self.split = splitter.split
        self.ids = lru_cache(maxsize=100_000)(splitter.ids)
        self.tokenizer = tokenizer

    def can_ask(self, template: str) -> bool:
        """An autoregressive model sees nothing after the blank, so only punctuation may stand there."""
        return self.shape.mask is not None or not any(map(str.isalnum, template.partition(MASK)[2]))

    def prompt(self, template: str, name: str = "", max_name_pieces: int | None = None) -> Prompt:
        """The template is cut up before the name goes in, so nothing in a name is ever substituted.

        A name that is too long keeps its end, where an English phrase has its head.
        """
        before, after = template.split(MASK)
        name_ids = self.ids(name)[-max_name_pieces:] if max_name_pieces else self.ids(name)
        opening = self._filled(before, name_ids, attached=False)
        if self.shape.mask is None:
            if not self.can_ask(template):
                raise UsageError(
                    f"The backbone predicts the next word, so it cannot fill the blank in {template!r}. "
                    f"Use a template that ends in {MASK}, such as T1, or a masked language model."
                )
            return Prompt(opening, len(opening) - 1)
        return Prompt(
            [*opening, self.shape.mask, *self._filled(after, name_ids, attached=True)], len(opening)
        )

    def _filled(self, part: str, name_ids: list[int], *, attached: bool) -> list[int]:
        ids: list[int] = []
        for index, literal in enumerate(part.split(TOKEN)):
            if index:
                ids += name_ids
            ids += self.ids(literal, attached=(attached or index > 0) and not literal.startswith(" "))
        return ids

    def word_vectors(self, words: Sequence[str], table: Tensor | None = None) -> Tensor:
        """[words, width]: the mean of each word's pieces' rows of `table`, by default the embeddings."""
        return mean_rows(self.embeddings if table is None else table, [self.ids(word) for word in words])

    def is_word(self, word: str) -> bool:
        """Whether the backbone knows it as one piece."""
        return len(self.ids(word)) == 1

    def piece_texts(self) -> list[str]:
        """By id, each piece as it reads: after a space if it begins a word. A special piece is empty."""
        # Tokenizers mark a word's beginning in different ways, and show it only after another piece.
        before = self.ids("a")
        pairs = [[*before, index] for index in range(self.tokenizer.get_vocab_size())]
        skipped = len(self.tokenizer.decode(before))
        return [text[skipped:] for text in self.tokenizer.decode_batch(pairs)]

    @cached_property
    def single_pieces(self) -> dict[int, str]:
        """By id, the pieces that stand by themselves: neither special ones nor the ends of words."""
        texts = enumerate(self.piece_texts())
        return {index: text.strip() for index, text in texts if text[:1] == " " and self.ids(text) == [index]}


def mean_rows(table: Tensor, groups: Sequence[Sequence[int]]) -> Tensor:
    """[groups, width], in fp32. An empty group gives zeros."""
    starts = torch.tensor([0, *accumulate(map(len, groups))])
    ids = torch.from_numpy(np.fromiter(chain.from_iterable(groups), np.int64))
    rows = table[ids].float()
    return torch.nn.functional.embedding_bag(
        torch.arange(len(ids)), rows, starts, mode="mean", include_last_offset=True
    )
