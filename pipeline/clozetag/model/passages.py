"""A passage is what the encoder reads at once: a sentence, or a window of a long one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from clozetag.document import Span
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.pieces import Pieces
from clozetag.model.encoder.vocabulary import Vocabulary
from clozetag.model.entities.candidates import Candidate, find_candidates
from clozetag.text.terms import Terms
from clozetag.text.windows import Window, windows
from clozetag.text.words import word_spans

if TYPE_CHECKING:
    from clozetag.text.pos import PosTagger


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    pieces: Pieces
    words: list[Span]
    """Where a trigger may be. Empty if the model has no event type."""
    candidates: list[Candidate]
    entity_words: list[Span]
    """Where an entity may be. Empty if the model has no span head."""


class Preprocessor:
    """The steps before the encoder."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary, pos: "PosTagger | None") -> None:
        self._config, self._pos = config, pos
        self._split = lru_cache(maxsize=1024)(vocabulary.split)  # Once for the window, again for the passage.
        self._stop = vocabulary.ids(".", attached=True) if config.encoder.packed else []
        entities = config.ontology.entities.values()
        self._kinds = {kind for type_ in entities for kind in type_.candidates}
        self._terms = Terms([type_.terms for type_ in entities])

    def windows(self, sentence: str) -> Iterator[Window]:
        return windows(sentence, lambda text: self._split(text).starts.tolist(), self._config.encoder.window)

    def passages(self, texts: Sequence[str]) -> list[Passage]:
        passages = []
        for text, candidates in zip(texts, self.candidates(texts), strict=True):
            pieces = self._split(text)
            # Without a stop, a prompt reads as more of the last name: "in Lima Lima is a [MASK]".
            if self._stop and text[-1:].isalnum():
                pieces = pieces.followed_by(self._stop, len(text))
            config, readable = self._config, len(pieces.ids) > 0
            words = word_spans(text) if readable else []
            event_words, entity_words = (
                words if config.ontology.events else [],
                words if config.max_span_words else [],
            )
            passages.append(Passage(text, pieces, event_words, candidates if readable else [], entity_words))
        return passages

    def candidates(self, texts: Sequence[str]) -> Iterator[list[Candidate]]:
        tagged = self._pos.words(texts) if self._pos else [[] for _ in texts]
        plain_runs, language = self._config.entities.plain_runs, self._config.ontology.language
        max_chars = self._config.constants.entities.max_chars
        for text, words in zip(texts, tagged, strict=True):
            found = find_candidates(text, words, self._kinds, language, plain_runs=plain_runs)
            found = [one for one in found if one.end - one.start <= max_chars]
            terms = {
                span: Candidate(*span, "proper_nouns", 1 + type_) for span, type_ in self._terms.find(text)
            }
            yield sorted([*terms.values(), *(one for one in found if one[:2] not in terms)])
