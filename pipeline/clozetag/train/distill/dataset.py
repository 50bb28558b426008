"""What the student learns from: the corpus, a search of it for rare types, and variations on it."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from clozetag.document import Document, Mention
from clozetag.labels.examples import Example, Label
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.student.config import StudentConfig
from clozetag.train.distill.augment import Augmenter
from clozetag.train.distill.teacher import Teacher
from clozetag.train.sampling import containing, first_words

# Of the words that the teacher labels. What a small corpus leaves of its fractions goes to variations.
_RANDOM_FRACTION, _SEARCHED_FRACTION = 0.4, 0.15
_HELD_BACK_FRACTION, _MAX_HELD_BACK = 0.1, 3000
_RARE, _SENTENCES_PER_WORD = 200, 40
_SOURCES, _LONGEST_SOURCE = 2500, 28
_KEYWORDS_PER_TYPE = 40


@dataclass(frozen=True)
class DistillDataset:
    """Documents are sentences, as the teacher labelled them with its thresholds lowered."""

    corpus: list[Document]
    variations: list[Document]
    examples: list[Example]
    held_back: list[Example]
    """Sentences of the corpus that the student never sees, with the teacher's mentions as their labels."""


def build_dataset(
    teacher: Teacher,
    backbone: Backbone,
    config: StudentConfig,
    sentences: Sequence[str],
    examples: list[Example],
    words: int,
    seed: int,
) -> DistillDataset:
    """`sentences` are distinct, and in random order."""
    sample = list(first_words(sentences, int(_RANDOM_FRACTION * words)))
    labelled = teacher(sample)
    held = min(int(_HELD_BACK_FRACTION * len(labelled)), _MAX_HELD_BACK)
    held_back, corpus = [_hard_labels(one, config) for one in labelled[:held]], labelled[held:]

    keywords, counts = _keywords(config, corpus, examples)
    rare = [word for name, some in keywords.items() if counts[name] < _RARE for word in some]
    found = containing(sentences[len(sample) :], rare, _SENTENCES_PER_WORD, config.ontology.language)
    corpus += teacher(list(first_words(found, int(_SEARCHED_FRACTION * words))))

    left = words - sum(one.word_count for one in (*labelled[:held], *corpus))
    augmenter = Augmenter(backbone, _sources(examples, corpus), seed)
    placed = augmenter.with_other_words(list(dict.fromkeys(chain(*keywords.values()))))
    random.Random(seed).shuffle(placed)
    made = first_words(chain(first_words(placed, left * 2 // 3), augmenter.refilled()), left)
    known = {*sample, *(one.text for one in corpus), *(one.text for one in examples)}
    return DistillDataset(corpus, teacher([text for text in made if text not in known]), examples, held_back)


def _hard_labels(document: Document, config: StudentConfig) -> Example:
    """With the mentions that reach the teacher's own thresholds."""
    labels = {
        section: tuple(
            Label.of(one) for one in getattr(document, section) if one.score >= thresholds[one.type]
        )
        for section, thresholds in config.thresholds.items()
    }
    return Example(document.text, labels.get("events"), labels.get("entities"))


def _keywords(
    config: StudentConfig, corpus: Sequence[Document], examples: Sequence[Example]
) -> tuple[dict[str, list[str]], Counter[str]]:
    """By type, the words that suggest it, and its mentions so far."""
    seen: dict[str, Counter[str]] = {
        name: Counter() for types in config.thresholds.values() for name in types
    }
    for one in chain(examples, (_hard_labels(document, config) for document in corpus)):
        for label in (*(one.events or ()), *(one.entities or ())):
            seen[label.type][one.text[label.start : label.end]] += 1
    given = {name: [*type_.keywords, *type_.words] for name, type_ in config.ontology.events.items()}
    for name, entity in config.ontology.entities.items():  # It may share its name with an event.
        given.setdefault(name, []).extend(entity.words[:1])
    keywords = {
        name: list(
            dict.fromkeys([*given[name], *(text for text, _ in texts.most_common(_KEYWORDS_PER_TYPE))])
        )
        for name, texts in seen.items()
    }
    counts = Counter({name: texts.total() for name, texts in seen.items()})
    return {name: words[:_KEYWORDS_PER_TYPE] for name, words in keywords.items()}, counts


def _sources(examples: Sequence[Example], corpus: Sequence[Document]) -> list[Document]:
    """The sentences to vary: the examples, and short ones of the corpus, half of them with a mention."""
    short = [one for one in corpus if one.word_count <= _LONGEST_SOURCE] or corpus
    marked = [one for one in short if one.events or one.entities][: _SOURCES // 2]
    others = [one for one in short if not (one.events or one.entities)][: _SOURCES - len(marked)]
    return [*(as_document(one) for one in examples[: _SOURCES // 2]), *marked, *others]


def as_document(example: Example) -> Document:
    """Its labels are mentions that are certain."""
    events, entities = (
        [
            Mention(one.type, example.text[one.start : one.end], one.start, one.end, 1.0)
            for one in labels or ()
        ]
        for labels in (example.events, example.entities)
    )
    return Document(example.text, [(0, len(example.text))], events, entities)
