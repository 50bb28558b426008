"""What a model learns from. It is read and checked before any worker starts."""

import hashlib
import json
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

from clozetag.corpus.reading import read_texts
from clozetag.errors import UsageError
from clozetag.examples.labelled import Example, load_examples, sentence_examples
from clozetag.examples.ontology import Ontology, load_ontology, name_words
from clozetag.text.languages import rules_of
from clozetag.text.sentences import split_sentences
from clozetag.training.recipes import check_language
from clozetag.training.settings import TrainSettings
from clozetag.training.stems import stem

# The corpus is read no further than this. Its sample is drawn from what was read.
SCANNED_CHARS = 50_000_000
_LONGEST_SENTENCE = 1000
_SENTENCES_A_WORD = 5
_LETTERS = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Material:
    ontology: Ontology
    examples: list[Example]
    """A sentence each."""
    dev: list[Example]
    corpus: list[str]
    """Sentences drawn at random from the user's raw text, after a few that hold each of the types' words."""
    plain: list[str]
    """General sentences, with few events."""
    news: list[str]
    """General sentences with names of all sorts."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


def gather(settings: TrainSettings) -> Material:
    ontology = load_ontology(settings.ontology)
    check_language(settings, ontology)
    language = ontology.language
    examples = load_examples(settings.examples, ontology) if settings.examples else []
    examples = sentence_examples(examples, language)
    if ontology.events and not settings.events.evidence and not any(example.events for example in examples):
        raise UsageError(
            "Without `events.evidence`, triggers are learned from examples alone. Add --examples FILE."
        )
    dev = load_examples(settings.dev, ontology) if settings.dev else []
    corpus: list[str] = []
    if settings.corpus and settings.raw_text.words:
        labelled = {example.text for example in (*examples, *sentence_examples(dev, language))}
        read = _sentences(read_texts(settings.corpus, settings), language)
        sentences = [one for one in read if one not in labelled]
        if not sentences and not labelled:
            raise UsageError("The corpus has no text. Check its path, and `text_field`.")
        random.Random(settings.seed).shuffle(sentences)
        corpus = _sample(sentences, ontology, settings.raw_text.words)
    plain, news = _background(language) if settings.raw_text.background else ([], [])
    return Material(ontology, examples, dev, corpus, plain, news)


def _sentences(texts: Iterable[str], language: str) -> list[str]:
    distinct: dict[str, None] = {}
    left = SCANNED_CHARS
    for text in texts:
        for start, end in split_sentences(text[:left], language):
            if end - start <= _LONGEST_SENTENCE:
                distinct[text[start:end]] = None
        if (left := left - len(text)) <= 0:
            break
    return list(distinct)


def _sample(sentences: list[str], ontology: Ontology, words: int) -> list[str]:
    """A rare type would be missing from a random sample, so up to a quarter is found by the types' words."""
    wanted = [
        word
        for name, type_ in ontology.events.items()
        for word in (*name_words(name), *type_.words, *type_.keywords)
    ]
    wanted += [
        word for name, type_ in ontology.entities.items() for word in (*name_words(name), *type_.words[:1])
    ]
    translations = rules_of(ontology.language).words.translations
    stem_of = partial(stem, language=ontology.language)
    holding: dict[str, list[str]] = {stem_of(translations.get(word, word)): [] for word in wanted}
    for sentence in sentences:
        for key in holding.keys() & map(stem_of, _LETTERS.findall(sentence)):
            if len(holding[key]) < _SENTENCES_A_WORD:
                holding[key].append(sentence)
    in_turn = filter(None, chain.from_iterable(zip_longest(*holding.values())))
    return list(_first_words(chain(_first_words(in_turn, words // 4), sentences), words))


def _first_words(sentences: Iterable[str], words: int) -> Iterator[str]:
    for sentence in dict.fromkeys(sentences):
        if words <= 0:
            return
        words -= len(sentence.split())
        yield sentence


def _background(language: str) -> tuple[list[str], list[str]]:
    rules = rules_of(language)
    plain, rows = (
        (rules.folder / path).read_text("utf-8").splitlines() if path else []
        for path in (rules.plain_text, rules.news_text)
    )
    return plain, _sentences((json.loads(row)["text"] for row in rows), language)
