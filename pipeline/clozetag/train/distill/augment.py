"""New sentences from the corpus's own, for the teacher to label.

A corpus shows the student few of the words that it will meet. So words of the backbone's vocabulary are put
where the corpus has a word like them, and the backbone fills in masked pieces to vary the words around.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from clozetag.document import Document
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.packs import masked_pack
from clozetag.model.encoder.runtimes import make_encoder

# A piece's kind is made of these flags, or is 0 if it is not all letters. It stands in only for its kind.
_LETTERS, _BEGINS, _CAPITAL = 1, 2, 4
_WORD, _NAME = _LETTERS | _BEGINS, _LETTERS | _BEGINS | _CAPITAL
# By kind, how often each piece of the vocabulary is used, the commonest first.
_USES = {_NAME: 1.5, _WORD: 0.3, _LETTERS | _CAPITAL: 0.5, _LETTERS: 0.2}
_USES_PER_KEYWORD, _NEIGHBOURS_PER_KEYWORD, _USES_PER_NEIGHBOUR = 10, 15, 2
_MAX_PER_KIND = 20_000
_NEAREST_PIECES, _COSINE_SCALE, _MAX_COSINE = 30, 12.0, 0.5
_MASKINGS, _MASKINGS_WITH_MENTION = 3, 15
_MASKED_IN_NAMES, _MASKED_ELSEWHERE = 0.75, 0.2
_FILLERS, _FILLINGS, _NAME_TEMPERATURE = 1000, 3, 1.3
_AT_ONCE = 64
# A few words can be a thousand pieces, as in Thai, and the backbone has positions for 512.
_LONGEST_SOURCE = 256


class Augmenter:
    def __init__(self, backbone: Backbone, sources: Sequence[Document], seed: int) -> None:
        """`sources` are short sentences, as the teacher labelled them."""
        self._backbone, self._vocabulary = backbone, backbone.vocabulary
        self._sources = [one for one in sources if len(self._vocabulary.ids(one.text)) <= _LONGEST_SOURCE]
        self._random, self._generator = random.Random(seed), torch.Generator().manual_seed(seed)
        self._texts = self._vocabulary.piece_texts()
        self._kinds = torch.tensor(list(map(_kind, self._texts)))
        self._pieces = [self._vocabulary.split(source.text) for source in self._sources]
        embeddings = self._vocabulary.embeddings[: len(self._texts)].float()
        self._centre = embeddings.mean(dim=0)
        self._directions = nn.functional.normalize(embeddings - self._centre, dim=1)

    def with_other_words(self, keywords: Sequence[str]) -> list[str]:
        """Sentences that between them hold the keywords, their neighbours and much of the vocabulary."""
        wanted = {kind: self._commonest(kind, uses) for kind, uses in _USES.items()}
        for keyword, neighbours in zip(keywords, self._neighbours(keywords), strict=True):
            for text in [" " + keyword] * _USES_PER_KEYWORD + neighbours * _USES_PER_NEIGHBOUR:
                wanted[_kind(text) or _WORD].append(text)
        places: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for source, pieces in enumerate(self._pieces):
            for place, piece in enumerate(pieces.ids.tolist()):
                places[piece].append((source, place))
        replacements: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for kind, texts in wanted.items():
            targets = [piece for piece in places if self._kinds[piece] == kind]
            for text, target in zip(texts, self._similar_pieces(texts, targets), strict=False):
                source, place = self._random.choice(places[target])
                replacements[source][place].append(text)
        return [
            self._changed(
                source, {place: texts[n] for place, texts in by_place.items() if n < len(texts)}, True
            )
            for source, by_place in replacements.items()
            for n in range(max(map(len, by_place.values())))
        ]

    @torch.inference_mode()
    def refilled(self) -> Iterator[str]:
        """Sentences with pieces masked and filled in again, mostly in mentions. Few sources make few."""
        if (mask := self._vocabulary.shape.mask) is None:
            return
        encoder, shape = make_encoder(self._backbone, [0], "auto"), self._vocabulary.shape
        weight, bias = (part[: len(self._texts)] for part in self._backbone.output_layer())
        uses = [_MASKINGS_WITH_MENTION if one.events or one.entities else _MASKINGS for one in self._sources]
        order = np.repeat(np.arange(len(uses)), uses).tolist()
        self._random.shuffle(order)
        for start in range(0, len(order), _AT_ONCE):
            chosen = [(source, *self._masked(source)) for source in order[start : start + _AT_ONCE]]
            chosen = [one for one in chosen if len(one[1])]
            if not chosen:
                continue
            packs = [
                masked_pack(self._pieces[n].ids, at, mask, shape.opening, shape.closing)
                for n, at, _ in chosen
            ]
            before = torch.from_numpy(np.concatenate([self._pieces[n].ids[at] for n, at, _ in chosen]))
            in_names = torch.from_numpy(np.concatenate([flags for *_, flags in chosen]))
            logits = nn.functional.linear(
                torch.cat([one.masks for one in encoder.encode(packs)]), weight, bias
            )
            logits /= torch.where(in_names, _NAME_TEMPERATURE, 1.0)[:, None]
            logits.masked_fill_(self._kinds != self._kinds[before, None], -1e9).scatter_(
                1, before[:, None], -1e8
            )
            fillers = self._sample(logits, _FILLERS, _FILLINGS).split([len(at) for _, at, _ in chosen])
            for (source, at, _), drawn in zip(chosen, fillers, strict=True):
                for filling in drawn.T.tolist():
                    yield self._changed(
                        source, dict(zip(at.tolist(), (self._texts[n] for n in filling), strict=True))
                    )

    def _commonest(self, kind: int, uses: float) -> list[str]:
        """A tokenizer learns the commonest pieces first."""
        texts = [self._texts[n] for n in torch.nonzero(self._kinds == kind)[:_MAX_PER_KIND, 0].tolist()]
        return (texts * 2)[: int(uses * len(texts))]

    def _vectors(self, texts: Sequence[str]) -> Tensor:
        return nn.functional.normalize(self._vocabulary.word_vectors(texts) - self._centre, dim=1)

    def _neighbours(self, keywords: Sequence[str]) -> Iterator[list[str]]:
        words = torch.nonzero(self._kinds & _WORD == _WORD)[:, 0]
        for vectors in self._vectors(keywords).split(1024):
            nearest = (
                (vectors @ self._directions[words].T).topk(min(_NEIGHBOURS_PER_KEYWORD, len(words))).indices
            )
            yield from ([self._texts[n] for n in row] for row in words[nearest].tolist())

    def _similar_pieces(self, texts: Sequence[str], targets: list[int]) -> Iterator[int]:
        """For each text, one of the targets, more likely the more alike they are. With no target, nothing."""
        for vectors in self._vectors(texts).split(4096) if targets and texts else ():
            # Without the cap a word would nearly always replace itself, which teaches no new context.
            logits = _COSINE_SCALE * (vectors @ self._directions[targets].T).clamp(max=_MAX_COSINE)
            yield from (targets[n] for n in self._sample(logits, _NEAREST_PIECES, 1)[:, 0].tolist())

    def _sample(self, logits: Tensor, among: int, count: int) -> Tensor:
        """[rows, count]: columns drawn from each row's likeliest."""
        best, columns = logits.topk(min(among, logits.shape[1]))
        return columns.gather(
            1, torch.multinomial(best.softmax(dim=1), count, True, generator=self._generator)
        )

    def _masked(self, source: int) -> tuple[np.ndarray, np.ndarray]:
        """The places of the pieces to mask, and whether each is in a mention or has a capital."""
        pieces, document = self._pieces[source], self._sources[source]
        kinds = self._kinds.numpy()[pieces.ids]
        in_names = kinds == _NAME
        for one in (*document.events, *document.entities):
            in_names |= (pieces.starts < one.end_char) & (one.start_char < pieces.ends)
        chances = np.where(in_names, _MASKED_IN_NAMES, _MASKED_ELSEWHERE) * (kinds > 0)
        places = np.flatnonzero(torch.rand(len(kinds), generator=self._generator).numpy() < chances)
        return places, in_names[places]

    def _changed(self, source: int, texts: Mapping[int, str], whole_words: bool = False) -> str:
        """The sentence with other texts for the pieces at these places, or for the words that they begin."""
        sentence, pieces = self._sources[source].text, self._pieces[source]
        parts, free = [], 0
        for place in sorted(texts):
            end = int(pieces.ends[place])
            start = end - len(self._texts[pieces.ids[place]].strip())
            while whole_words and texts[place][0] == " " and sentence[end : end + 1].isalpha():
                end += 1
            if start >= free:
                parts += [sentence[free:start], texts[place].strip()]
                free = end
        return "".join(parts) + sentence[free:]


def _kind(text: str) -> int:
    letters = text.strip()
    return _LETTERS | _BEGINS * (text[0] == " ") | _CAPITAL * letters[0].isupper() if letters.isalpha() else 0
