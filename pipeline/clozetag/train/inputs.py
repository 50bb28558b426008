"""What a model learns from. It is read, cleaned and checked before any worker starts."""

import hashlib
import json
import random
from dataclasses import dataclass
from itertools import chain

from clozetag.errors import UsageError
from clozetag.labels.checks.corpus_sample import distinct_sentences
from clozetag.labels.checks.inputs import CheckedInputs
from clozetag.labels.checks.run import check_for_training
from clozetag.labels.examples import Example
from clozetag.labels.ontology import Ontology, name_words
from clozetag.text.languages.rules import rules_of
from clozetag.train.recipes import check_language
from clozetag.train.sampling import containing, first_words
from clozetag.train.settings import TrainSettings

_SENTENCES_PER_WORD = 5


@dataclass(frozen=True)
class TrainingInputs:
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
    address_types: tuple[str, ...] = ()
    """The types that the examples label in a URL or an e-mail address."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


def load_inputs(settings: TrainSettings, *, warn: bool = False) -> TrainingInputs:
    """`warn` also logs the warnings of `clozetag check`."""
    corpus = settings.corpus if settings.raw_text.words else ()
    inputs = CheckedInputs(settings.ontology, settings.examples, settings.dev, corpus, settings)
    check_for_training(inputs, warn=warn)
    ontology, examples = inputs.ontology, inputs.examples.sentences
    check_language(settings, ontology)
    if ontology.events and not settings.events.evidence and not any(example.events for example in examples):
        raise UsageError(
            "Without `events.evidence`, triggers are learned from examples alone. Add --examples FILE."
        )
    labelled = {example.text for example in (*examples, *inputs.dev.sentences)}
    sentences = [one for one in inputs.corpus.sentences if one not in labelled]
    random.Random(settings.seed).shuffle(sentences)
    sample = _sample(sentences, ontology, settings.raw_text.words)
    plain, news = _background(ontology.language) if settings.raw_text.background else ([], [])
    return TrainingInputs(ontology, examples, inputs.dev.examples, sample, plain, news, inputs.address_types)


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
    found = containing(
        sentences, (translations.get(word, word) for word in wanted), _SENTENCES_PER_WORD, ontology.language
    )
    return list(first_words(chain(first_words(found, words // 4), sentences), words))


def _background(language: str) -> tuple[list[str], list[str]]:
    rules = rules_of(language)
    plain, rows = (
        (rules.folder / path).read_text("utf-8").splitlines() if path else []
        for path in (rules.plain_text, rules.news_text)
    )
    return plain, distinct_sentences((json.loads(row)["text"] for row in rows), language)
