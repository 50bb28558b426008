"""The teacher's answers on events: which words of the raw text are triggers of a described type."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clozetag.labels.examples import Example
from clozetag.labels.ontology import EventType, Ontology, name_words
from clozetag.text.languages.rules import rules_of
from clozetag.text.pos import PosTagger
from clozetag.text.word_forms import stem
from clozetag.text.words import Word
from clozetag.train.dataset import Answer
from clozetag.train.lexicon import Lexicon
from clozetag.train.teacher.models import Similarity, Teacher, context, standardized

# The values below were chosen on the development sets.
_TRIGGERS_PER_TYPE, _USES_PER_WORD, _CONTEXT_WORDS = 200, 8, 5
_PLENTY_PER_TYPE, _HARDLY_ANY = 10, 3  # Labelled mentions.
# Cosines with a type's name: below the first, a verb of its description is one like "take" in "take into
# custody". A word must reach the second, with the predicates, to be learned where the corpus lacks it.
_MIN_PREDICATE_COSINE, _MIN_SEED_COSINE = 0.3, 0.6
# A logistic regression, fitted on two sets of types.
_BIAS, _VERB, _ADJECTIVE, _PREDICATE_STEM, _PREDICATE_COSINE, _NAME_COSINE = -3.3, 0.9, -0.6, 1.1, 4.3, 0.5
_MEANS_TYPE, _ENTAILS_DESCRIPTION, _IS_EVENT_NOUN = 0.22, 0.22, 0.15


class _Occurrence(NamedTuple):
    text: int
    word: Word
    context: str


def types_to_teach(ontology: Ontology, examples: Sequence[Example]) -> dict[str, EventType]:
    """Those with a description. Among many labels the teacher does harm, unless a type has hardly any."""
    counts = Counter(label.type for one in examples for label in one.events or ())
    plentiful = counts.total() >= _PLENTY_PER_TYPE * len(ontology.events)
    return {
        name: type_
        for name, type_ in ontology.events.items()
        if type_.description and not (plentiful and counts[name] >= _HARDLY_ANY)
    }


def predicates(teacher: Teacher, pos: PosTagger, name: str, type_: EventType) -> list[str]:
    """The words that say what happens: the head of the name, then the verbs of the description.

    The others name who or what it happens to, and are no triggers: "election" in election_win.
    """
    stop_words = rules_of("en").words.small
    words = [word for word in name_words(name) if word not in stop_words] or [name]
    (tagged,) = pos.words([type_.description])
    verbs = [
        word.text.lower() for word in tagged if word.pos == "VERB" and word.text.lower() not in stop_words
    ]
    stems = {stem(verb, "en") for verb in verbs}
    # The head of sign_agreement is the word that the description uses as a verb.
    head = next((word for word in reversed(words) if stem(word, "en") in stems), words[-1])
    vectors = teacher.embed([" ".join(words), head, *verbs])
    cosines = (vectors[2:] @ vectors[:2].T).amax(dim=1).tolist()
    kept = [verb for verb, cosine in zip(verbs, cosines, strict=True) if cosine >= _MIN_PREDICATE_COSINE]
    return list(dict.fromkeys([head, *kept]))


def described_seeds(teacher: Teacher, own: Sequence[str], lexicon: Lexicon) -> list[str]:
    """The predicates' forms and neighbours among the backbone's words, if the retriever agrees."""
    forms = [form for word in own for form in lexicon.forms(word)]
    near = list(dict.fromkeys([*forms, *(other for word in own for other in lexicon.neighbours([word]))]))
    vectors = teacher.embed([*own, *near])
    cosines = (vectors[len(own) :] @ vectors[: len(own)].T).amax(dim=1).tolist()
    return [word for word, cosine in zip(near, cosines, strict=True) if cosine >= _MIN_SEED_COSINE]


def event_answers(
    teacher: Teacher,
    types: Mapping[str, EventType],
    predicates: Mapping[str, Sequence[str]],
    texts: Sequence[str],
    tagged: Sequence[Sequence[Word]],
) -> list[list[Answer]]:
    """For each text."""
    occurrences = [
        _Occurrence(index, word, context(text, words, n, n, _CONTEXT_WORDS))
        for index, (text, words) in enumerate(zip(texts, tagged, strict=True))
        for n, word in enumerate(words)
        if word.text.isalpha() and word.tag.startswith(("NN", "VB", "JJ")) and (n == 0 or word.pos != "PROPN")
    ]
    answers: list[list[Answer]] = [[] for _ in texts]
    if not (occurrences and types):
        return answers
    vocabulary, rows = np.unique([one.word.text.lower() for one in occurrences], return_inverse=True)
    similarity = Similarity(teacher, vocabulary.tolist())
    count = min(_TRIGGERS_PER_TYPE, max(teacher.settings.spans // len(types), 1))
    for name, type_ in types.items():
        phrase, own = " ".join(name_words(name)), predicates[name]
        to_name, to_predicates = similarity([phrase]), similarity(own)
        nearness = standardized(to_name + to_predicates + similarity([type_.description]))
        chosen = _retrieve(nearness[rows], rows, count)
        found, words = [occurrences[n] for n in chosen], vocabulary[rows[chosen]].tolist()
        tags, stems = np.array([one.word.tag[:2] for one in found]), {stem(word, "en") for word in own}
        logits = _BIAS + _VERB * (tags == "VB") + _ADJECTIVE * (tags == "JJ")
        logits += _PREDICATE_STEM * np.array([stem(word, "en") in stems for word in words])
        logits += (_PREDICATE_COSINE * to_predicates + _NAME_COSINE * to_name)[rows[chosen]]
        logits += _MEANS_TYPE * teacher.entails(
            [
                (one.context, f'The word "{word}" means {phrase}.')
                for one, word in zip(found, words, strict=True)
            ]
        )
        logits += _ENTAILS_DESCRIPTION * teacher.entails([(one.context, type_.description) for one in found])
        eventive = teacher.entails([(word, "This is an action or an event.") for word in words])
        logits += _IS_EVENT_NOUN * eventive * (tags == "NN")
        for one, logit in zip(found, logits.tolist(), strict=True):
            answers[one.text].append(Answer(name, one.word.start, one.word.end, logit))
    return answers


def _retrieve(scores: np.ndarray, words: np.ndarray, count: int) -> list[int]:
    """The indices of the best occurrences, with only a few of each word."""
    uses: Counter[int] = Counter()
    chosen: list[int] = []
    for index in np.argsort(-scores, kind="stable").tolist():
        uses[words[index]] += 1
        if uses[words[index]] <= _USES_PER_WORD:
            chosen.append(index)
            if len(chosen) == count:
                break
    return chosen
