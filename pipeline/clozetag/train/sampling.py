"""Choosing sentences of a corpus."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, zip_longest

from clozetag.labels.checks.corpus_sample import LETTERS
from clozetag.text.word_forms import stem


def containing(sentences: Iterable[str], words: Iterable[str], limit: int, language: str) -> Iterator[str]:
    """Up to `limit` sentences with a form of each word, the words in turn. A phrase is its longest word."""
    stem_of = partial(stem, language=language)
    found: dict[str, list[str]] = {
        stem_of(max(LETTERS.findall(word) or [word], key=len)): [] for word in words
    }
    wanted = set(found)
    for sentence in sentences:
        if not wanted:
            break
        for key in wanted.intersection(map(stem_of, LETTERS.findall(sentence))):
            found[key].append(sentence)
            if len(found[key]) == limit:
                wanted.remove(key)
    return interleave(*found.values())


def interleave(*sources: Iterable[str]) -> Iterator[str]:
    """The first sentence of each, then the second of each, and so on."""
    return filter(None, chain.from_iterable(zip_longest(*sources)))


def first_words(sentences: Iterable[str], words: int) -> Iterator[str]:
    """Distinct sentences, until they hold this many words."""
    seen: set[str] = set()
    for sentence in sentences:
        if words <= 0:
            return
        if sentence not in seen:
            seen.add(sentence)
            words -= len(sentence.split())
            yield sentence
