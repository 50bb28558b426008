"""The forms that a word takes in the corpus."""

from functools import cached_property

from clozetag.labels.checks.corpus import LETTERS, Corpus
from clozetag.text.languages import rules_of
from clozetag.text.word_forms import stem

# Stemming a whole vocabulary takes seconds, so only words that start alike are compared.
_OPENING = 3


class Kin:
    """In a language that Snowball does not know, a word has one form."""

    def __init__(self, corpus: Corpus, language: str) -> None:
        self._corpus, self._rules = corpus, rules_of(language)
        self._language = language
        self.small_words = (
            self._rules.words.small | self._rules.sentences.openers | self._rules.sentences.unfinished
        )

    def stems(self, phrase: str) -> list[str]:
        return [stem(word, self._language) for word in LETTERS.findall(phrase.lower())]

    def forms(self, word: str) -> list[str]:
        """A phrase has none."""
        if len(stems := self.stems(word)) != 1:
            return []
        alike = self._by_opening.get(self._bare(word.lower())[:_OPENING], ())
        return [form for form in alike if self.stems(form) == stems]

    def verb_forms(self, word: str) -> list[str]:
        """The other forms often mean something else: "filmed" is an event, and "film" is not."""
        return [form for form in self.forms(word) if form.endswith(tuple(self._rules.words.verb_endings))]

    def occurs(self, phrase: str) -> bool:
        """Whether each of its words does, in some form."""
        return all(word in self._corpus.words or self.forms(word) for word in LETTERS.findall(phrase.lower()))

    def _bare(self, word: str) -> str:
        return self._rules.words.unstemmed.sub("", word) if self._rules.words.unstemmed else word

    @cached_property
    def _by_opening(self) -> dict[str, list[str]]:
        by_opening: dict[str, list[str]] = {}
        for word in self._corpus.words:
            by_opening.setdefault(self._bare(word)[:_OPENING], []).append(word)
        return by_opening
