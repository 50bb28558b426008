"""Gazetteer matching of an ontology's terms, in time that does not depend on how many there are."""

from collections.abc import Iterable, Iterator, Sequence

from clozetag.document import Span
from clozetag.text.cleaning import clean
from clozetag.text.words import word_spans


class Terms:
    """A term in lower case matches in any case. One with capitals matches as written, or all in capitals."""

    def __init__(self, by_type: Sequence[Iterable[str]]) -> None:
        self._types: dict[tuple[str, ...], int] = {}
        self._lengths: dict[str, set[int]] = {}
        for type_, terms in enumerate(by_type):
            for written in terms:
                # As in the text, but an address stays: masked, it would match every other address.
                term = clean(written, address_types=[written]).text
                if words := tuple(term[start:end] for start, end in word_spans(term)):
                    self._types.setdefault(words, type_)
                    self._types.setdefault(tuple(word.upper() for word in words), type_)
                    self._lengths.setdefault(words[0].lower(), set()).add(len(words))

    def find(self, sentence: str) -> Iterator[tuple[Span, int]]:
        """The longest matches, left to right, each with the index of its type."""
        spans = word_spans(sentence) if self._types else []
        words = [sentence[start:end] for start, end in spans]
        matched_to = 0
        for first, word in enumerate(words):
            lengths = self._lengths.get(word.lower(), ()) if first >= matched_to else ()
            for length in sorted(lengths, reverse=True):
                phrase = tuple(words[first : first + length])
                type_ = self._types.get(phrase, self._types.get(tuple(part.lower() for part in phrase)))
                if type_ is not None:
                    matched_to = first + len(phrase)
                    yield (spans[first][0], spans[matched_to - 1][1]), type_
                    break
