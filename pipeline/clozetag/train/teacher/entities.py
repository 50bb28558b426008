"""The teacher's answers on entities: which phrases of the raw text are of a type."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clozetag.document import Span
from clozetag.labels.ontology import EntityType, name_words
from clozetag.model.entities.candidates import find_candidates
from clozetag.text.word_forms import singular, stem
from clozetag.text.words import Word
from clozetag.train.dataset import Answer
from clozetag.train.teacher.models import Similarity, Teacher, context, standardized

# The values below were chosen on the development sets.
_MAX_WORDS, _CONTEXT_WORDS = 4, 4
_PHRASES_PER_TYPE = 800
# In retrieval, in standard deviations: a name's embedding says less of its type than a common noun's.
_NAME_BONUS = 0.7
_MODEL_WEIGHT, _MIN_MODEL_LOGIT = 0.5, -6.0
# logit = _JUDGE_WEIGHT * (the sum of the judge's two answers) + _BIAS
_JUDGE_WEIGHT, _BIAS = 0.3, 0.5
# The judge accepts "the Iranian news agency Fars" as readily as "Fars". These logits choose among such spans.
_WHOLE_NAME, _CUTS_NAME, _IS_TYPE_NAME, _ENDS_IN_TYPE_NAME, _HOLDS_MENTION = 0.5, -1.5, -3.0, -1.0, -0.5
_PART_LOGITS = (-0.7, 1.7)  # The range over which a part's own logit counts against the whole.


class _Occurrence(NamedTuple):
    text: int
    span: Span
    context: str
    singular: str
    """The phrase as the judge is asked about it."""
    is_name: bool
    cuts_name: bool


def entity_answers(
    teacher: Teacher,
    types: Mapping[str, EntityType],
    likely: Mapping[tuple[str, str], float],
    texts: Sequence[str],
    tagged: Sequence[Sequence[Word]],
    is_word: Callable[[str], bool],
) -> list[list[Answer]]:
    """For each text. A phrase is judged once, where it first occurs.

    `likely` has the logits that a model without a teacher gives to pairs of a type and a phrase.
    """
    occurrences: dict[str, list[_Occurrence]] = defaultdict(list)
    for index, (text, words) in enumerate(zip(texts, tagged, strict=True)):
        for one in _phrases(index, text, words, is_word):
            occurrences[text[slice(*one.span)]].append(one)
    answers: list[list[Answer]] = [[] for _ in texts]
    if not (occurrences and types):
        return answers
    for name, phrases in _retrieve(teacher, types, likely, occurrences).items():
        logits = _judge(
            teacher, name, types[name].description, {phrase: occurrences[phrase][0] for phrase in phrases}
        )
        own = _stems(" ".join(name_words(name)))
        for phrase, logit in logits.items():
            # A mention is the shortest phrase that is of the type, unless it is a name.
            parts = (logits.get(part, -np.inf) for part in _parts(phrase) if not _stems(part) <= own)
            longer = _HOLDS_MENTION * (np.clip(max(parts, default=-np.inf), *_PART_LOGITS) - _PART_LOGITS[0])
            longer += _ENDS_IN_TYPE_NAME * (_stems(phrase.split()[-1]) <= own)
            for one in occurrences[phrase]:
                boundary = (_WHOLE_NAME if one.is_name else longer) + _CUTS_NAME * one.cuts_name
                boundary += _IS_TYPE_NAME * (_stems(phrase) <= own)
                if one.is_name or "noun_phrases" in types[name].candidates:
                    answers[one.text].append(Answer(name, *one.span, logit, float(boundary)))
    return answers


def _phrases(
    index: int, text: str, words: Sequence[Word], is_word: Callable[[str], bool]
) -> Iterator[_Occurrence]:
    """The candidates, and every short run of nouns and adjectives."""
    candidates = find_candidates(text, words, ["proper_nouns", "noun_phrases"], "en")
    names = {one[:2] for one in candidates if one.kind == "proper_nouns"}
    spans = {one[:2] for one in candidates}
    for first, opening in enumerate(words):
        for word in words[first : first + _MAX_WORDS]:
            if not word.tag.startswith(("NN", "JJ", "FW")) and (word.text != "-" or word is opening):
                break
            if word.tag.startswith("NN") or word is opening:
                spans.add((opening.start, word.end))
    firsts = {word.start: n for n, word in enumerate(words)}
    lasts = {word.end: n for n, word in enumerate(words)}
    for start, end in sorted(spans):
        cuts = any(a < start < b or a < end < b for a, b in names)
        around = context(text, words, firsts[start], lasts[end], _CONTEXT_WORDS)
        phrase, last = text[start:end], words[lasts[end]]
        if last.tag == "NNS" and (one := singular(last.text, is_word)):
            phrase = text[start : last.start] + one
        yield _Occurrence(index, (start, end), around, phrase, (start, end) in names, cuts)


def _retrieve(
    teacher: Teacher,
    types: Mapping[str, EntityType],
    likely: Mapping[tuple[str, str], float],
    occurrences: Mapping[str, Sequence[_Occurrence]],
) -> dict[str, list[str]]:
    phrases = list(occurrences)
    similarity = Similarity(teacher, [phrase.lower() for phrase in phrases])
    is_name = np.array([np.mean([one.is_name for one in occurrences[phrase]]) for phrase in phrases])
    count, retrieved = min(_PHRASES_PER_TYPE, max(teacher.settings.spans // len(types), 1)), {}
    for name, type_ in types.items():
        queries = " ".join(name_words(name)), type_.description or f"The name of {_with_article(name)}."
        scores = standardized(similarity(queries)) + _NAME_BONUS * is_name
        logits = np.array([likely.get((name, phrase), -np.inf) for phrase in phrases])
        scores += _MODEL_WEIGHT * logits.clip(_MIN_MODEL_LOGIT, 3)
        order = (
            n for n in np.argsort(-scores, kind="stable") if is_name[n] or "noun_phrases" in type_.candidates
        )
        retrieved[name] = [phrases[n] for n, _ in zip(order, range(count), strict=False)]
    return retrieved


def _judge(
    teacher: Teacher, name: str, description: str, phrases: Mapping[str, _Occurrence]
) -> dict[str, float]:
    """By phrase, its logit."""
    kind, asked = _with_article(name), phrases.values()
    in_context = teacher.entails([(one.context, f'"{one.singular}" is {kind}.') for one in asked])
    alone = teacher.entails([(one.singular, f"This is {kind}.") for one in asked])
    if description:
        # The judge is stricter with a long hypothesis, so this counts only where it is the more favourable.
        said = description[0].lower() + description[1:]
        described = teacher.entails([(one.context, f'"{one.singular}" is {said}') for one in asked])
        in_context, alone = np.maximum(in_context, described), np.maximum(alone, described)
    return dict(zip(phrases, (_JUDGE_WEIGHT * (in_context + alone) + _BIAS).tolist(), strict=True))


def _with_article(name: str) -> str:
    words = " ".join(name_words(name))
    return f"{'an' if words[:1] in 'aeiou' else 'a'} {words}"


def _parts(phrase: str) -> Iterator[str]:
    words = phrase.split(" ")
    ranges = ((a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1) if b - a < len(words))
    return (" ".join(words[a:b]) for a, b in ranges)


def _stems(phrase: str) -> set[str]:
    return {stem(word, "en") for word in phrase.split()}
