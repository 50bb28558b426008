"""The forms that a word takes in the corpus."""

from functools import cached_property

from clozetag.labels.checks.corpus import LETTERS, Corpus
from clozetag.text.languages import rules_of
from clozetag.text.word_forms import WordForms, stem


class CorpusForms:
    def __init__(self, corpus: Corpus, language: str) -> None:
        self._corpus, self._language, rules = corpus, language, rules_of(language)
        self.stop_words = rules.words.small | rules.sentences.openers | rules.sentences.unfinished

    def stems(self, phrase: str) -> list[str]:
        return [stem(word, self._language) for word in LETTERS.findall(phrase.lower())]

    def of(self, word: str) -> list[str]:
        """A phrase has none."""
        return self._forms(words[0]) if len(words := LETTERS.findall(word.lower())) == 1 else []

    def verb_forms(self, word: str) -> list[str]:
        """The other forms often mean something else: "filmed" is an event, and "film" is not."""
        return list(filter(self._forms.is_verb_form, self.of(word)))

    def occurs(self, phrase: str) -> bool:
        """Whether each of its words does, in some form."""
        return all(word in self._corpus.words or self.of(word) for word in LETTERS.findall(phrase.lower()))

    @cached_property
    def _forms(self) -> WordForms:
        return WordForms(self._corpus.words, self._language)
