"""The start of a corpus, as sentences and as counts of words."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from functools import cached_property

from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Reject, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.labels.checks.findings import Finding
from clozetag.labels.problems import counted
from clozetag.services.files import display_name
from clozetag.text.cleaning import clean
from clozetag.text.languages.rules import rules_of
from clozetag.text.sentences import split_sentences
from clozetag.text.word_forms import WordForms, stem

# The corpus is read no further than this.
SCANNED_CHARS = 50_000_000
LETTERS = re.compile(r"[^\W\d_]+")
_MAX_SENTENCE_CHARS = 1000


class CorpusSample:
    """No finding quotes its text, as training's are logged."""

    def __init__(
        self, inputs: Sequence[str], reading: ReadSettings, language: str, address_types: Collection[str] = ()
    ) -> None:
        self.name = display_name(inputs[0]) if inputs else ""
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []
        self.documents, self._language, rules = 0, language, rules_of(language)
        self.stop_words = rules.words.small | rules.sentences.openers | rules.sentences.unfinished
        with contextlib.closing(self._texts(inputs, reading)) as texts:
            self.sentences = distinct_sentences(texts, language, address_types) if inputs else []

    @cached_property
    def words(self) -> Counter[str]:
        """Runs of letters, in lower case."""
        between_spaces: Counter[str] = Counter()  # Several times quicker than a pattern over all the text.
        for first in range(0, len(self.sentences), 1000):
            between_spaces.update(" ".join(self.sentences[first : first + 1000]).lower().split())
        words: Counter[str] = Counter()
        for run, count in between_spaces.items():
            for word in LETTERS.findall(run):
                words[word] += count
        return words

    def stems(self, phrase: str) -> list[str]:
        return [stem(word, self._language) for word in LETTERS.findall(phrase.lower())]

    def forms(self, word: str) -> list[str]:
        """Those that occur here. A phrase has none."""
        return self._forms(words[0]) if len(words := LETTERS.findall(word.lower())) == 1 else []

    def verb_forms(self, word: str) -> list[str]:
        """The other forms often mean something else: "filmed" is an event, and "film" is not."""
        return list(filter(self._forms.is_verb_form, self.forms(word)))

    def occurs(self, phrase: str) -> bool:
        """Whether each of its words does, in some form."""
        return all(word in self.words or self.forms(word) for word in LETTERS.findall(phrase.lower()))

    @cached_property
    def _forms(self) -> WordForms:
        return WordForms(self.words, self._language)

    def _texts(self, inputs: Sequence[str], reading: ReadSettings) -> Generator[str, None, None]:
        listing = list_sources(inputs, reading)
        self.errors += [Finding(self.name, None, problem, "corpus") for problem in listing.problems]
        del listing.skipped["(hidden)"]
        if 0 < len(listing.sources) < listing.skipped.total():
            kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in listing.skipped.most_common(5))
            message = f"Most of the corpus's files are passed over ({kinds}). Convert them, or set `format`."
            self.warnings.append(Finding(self.name, None, message, "unread-corpus"))
        for source in listing.sources:
            try:
                yield from self._source_texts(source, reading)
            except UsageError as error:
                self.errors.append(Finding(source.name, None, str(error), "corpus"))
        if not self.documents and not self.errors:
            cause = f" {self.warnings[0]}" if self.warnings else " Check its path, and `text_field`."
            self.errors.append(Finding(self.name, None, f"The corpus holds no text.{cause}", "corpus"))

    def _source_texts(self, source: Source, reading: ReadSettings) -> Iterator[str]:
        first: Reject | None = None
        rejected = 0
        try:
            for item in read_source(source, reading):
                if not isinstance(item, Reject):
                    if item.text.strip():
                        self.documents += 1
                        yield item.text
                elif item.ends_source:
                    self._warn_skipped(source, item, "The rest of the file is")
                else:
                    first, rejected = first or item, rejected + 1
        finally:  # Also when enough has been read.
            if first:
                more = f"and {counted(rejected - 1, 'other')} are" if rejected > 1 else "is"
                self._warn_skipped(source, first, f"This row {more}")

    def _warn_skipped(self, source: Source, reject: Reject, what: str) -> None:
        message = f"{reject.reason}. {what} passed over."
        message = message if reject.position else f"{source.name}: {message}"
        self.warnings.append(Finding(source.name, reject.position, message, "unread-corpus"))


def distinct_sentences(
    texts: Iterable[str], language: str = "en", address_types: Collection[str] = ()
) -> list[str]:
    """Cleaned, and in order."""
    distinct: dict[str, None] = {}
    left = SCANNED_CHARS
    for stored in texts:
        text = clean(stored[:left], address_types).text
        for start, end in split_sentences(text, language):
            if end - start <= _MAX_SENTENCE_CHARS:
                distinct[text[start:end]] = None
        if (left := left - len(stored)) <= 0:
            break
    return list(distinct)
