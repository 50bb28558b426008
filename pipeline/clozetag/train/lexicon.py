"""The backbone's whole words, with their forms and their neighbours by embedding."""

from collections.abc import Sequence

import torch

from clozetag.model.encoder.vocabulary import Vocabulary
from clozetag.model.encoder.whitening import Whitening
from clozetag.text.languages.rules import rules_of
from clozetag.text.word_forms import WordForms, stem

# Cosines of whitened embeddings. The first keeps "care" from being a form of "car".
_MIN_FORM_COSINE, _MIN_NEIGHBOUR_COSINE = 0.3, 0.4
_NEIGHBOURS = 8


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self.language = rules_of(language)
        # A word with a capital is a name, unless every noun has one.
        first = int(self.language.words.capital_nouns)
        pieces = vocabulary.single_pieces.values()
        self.words = [word for word in pieces if len(word) > 2 and word.isalpha() and word[first:].islower()]
        self.is_word = vocabulary.is_word
        self._vocabulary = vocabulary
        self._whitening = Whitening(1, vocabulary.shape.width)
        self._whitening.fit(vocabulary.word_vectors(self.words)[:, None])
        self._table = self._vectors(self.words)
        self._forms = WordForms(self.words, language)

    def stem(self, word: str) -> str:
        return stem(word, self.language.code)

    def is_verb(self, word: str) -> bool:
        return any(map(self._forms.is_verb_form, self.forms(word)))

    def forms(self, word: str) -> list[str]:
        """The word, then its inflections and the nouns made from it."""
        related = [other for other in self._forms(word) if other != word]
        related += [other for other in self.language.words.derivations(word) if other not in related]
        cosines = (self._vectors(related) @ self._vectors([word])[0]).tolist()
        return [
            word,
            *(other for other, cosine in zip(related, cosines, strict=True) if cosine >= _MIN_FORM_COSINE),
        ]

    def neighbours(self, words: Sequence[str]) -> list[str]:
        """Words of other stems whose embeddings are nearest to these words' mean."""
        centre = torch.nn.functional.normalize(self._vectors(words).mean(dim=0), dim=0)
        cosines, indices = (self._table @ centre).topk(min(len(self._table), len(words) + 3 * _NEIGHBOURS))
        near = [self.words[n] for n in indices[cosines >= _MIN_NEIGHBOUR_COSINE].tolist()]
        return [word for word in near if self.stem(word) not in map(self.stem, words)][:_NEIGHBOURS]

    def _vectors(self, words: Sequence[str]) -> torch.Tensor:
        return self._whitening(self._vocabulary.word_vectors(words)[:, None])[:, 0]
