"""Words to consider for each type, from counts and patterns alone: no model is loaded."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from clozetag.labels.checks.corpus_sample import CorpusSample
from clozetag.labels.checks.inputs import CheckedInputs
from clozetag.labels.checks.ontology import given_words
from clozetag.labels.ontology import name_words
from clozetag.text.terms import Terms
from clozetag.text.word_forms import singular

_MAX_WORDS = 6
_SEARCHED_SENTENCES = 100_000
_FEW_SENTENCES = 500
# English ways to say what a name is: "Tern, a freight company", "companies such as Tern".
_CLASS_AFTER = re.compile(r"(?:,| is| was) an? ((?:[\w-]+ ){0,3}[\w-]+)| and other ((?:[a-z]+ ?){1,2})")
_CLASS_BEFORE = re.compile(r"([a-z]+),? (?:such as|including) (?:the )?\Z")
_PREPOSITION = re.compile(r"\b(?:of|in|on|at|by|for|from|to|with|near) (?:the )?\Z", re.IGNORECASE)
_Counted = tuple[str, str, str, Counter[str]]
"""A type, and the `key`, `source` and `words` of a suggestion for it."""
_CUE = re.compile(r"(?:,| is| was) an? | and other | such as | including ")


@dataclass(frozen=True, slots=True)
class Suggestion:
    section: str
    type: str
    key: str
    """Where in the type they would go."""
    source: str
    words: dict[str, int]
    """With how often each was seen."""


def suggestions(inputs: CheckedInputs) -> list[Suggestion]:
    """No word is suggested that any type of the section has already."""
    found: list[Suggestion] = []
    for section, candidates in (("events", _for_events(inputs)), ("entities", _for_entities(inputs))):
        types = getattr(inputs.ontology, section).values()
        taken = {word.lower() for type_ in types for word in given_words(type_)} | inputs.corpus.stop_words
        for name, key, source, counts in candidates:
            if words := [(word, count) for word, count in counts.most_common() if word not in taken]:
                found.append(Suggestion(section, name, key, source, dict(words[:_MAX_WORDS])))
                taken.update(found[-1].words)
    return found


def _for_events(inputs: CheckedInputs) -> Iterator[_Counted]:
    """Triggers make good verbalizers, and the corpus's other forms of both make keywords."""
    triggers: dict[str, Counter[str]] = {name: Counter() for name in inputs.ontology.events}
    for one in inputs.examples.examples:
        for label in one.events or ():
            if label.type in triggers:
                triggers[label.type][" ".join(one.text[label.start : label.end].lower().split())] += 1
    for name, type_ in inputs.ontology.events.items():
        single = Counter({word: count for word, count in triggers[name].items() if " " not in word})
        yield name, "words", "examples", single
        known = (*(given_words(type_) or name_words(name)[-1:]), *triggers[name])
        verbs = {form for word in known for form in inputs.corpus.verb_forms(word)} - set(triggers[name])
        yield name, "keywords", "corpus", Counter({form: inputs.corpus.words[form] for form in sorted(verbs)})


def _for_entities(inputs: CheckedInputs) -> Iterator[_Counted]:
    """What the examples and the corpus call a type's known names."""
    names = {name: list(type_.terms) for name, type_ in inputs.ontology.entities.items()}
    for one in inputs.examples.examples:
        for label in one.entities or ():
            names.get(label.type, []).append(one.text[label.start : label.end])
    if inputs.ontology.language != "en" or not any(names.values()):
        return
    terms = Terms(list(names.values()))
    sources = {
        "examples": [one.text for one in inputs.examples.sentences],
        "corpus": inputs.corpus.sentences[:_SEARCHED_SENTENCES],
    }
    classes = {(name, source): Counter[str]() for name in names for source in sources}
    types = list(names)
    for source, sentences in sources.items():
        for sentence in filter(_CUE.search, sentences):
            for (start, end), index in terms.find(sentence):
                if word := _class_word(sentence, start, end, inputs.corpus):
                    classes[types[index], source][word] += 1
    for (name, source), counts in classes.items():
        own = list(map(inputs.corpus.stems, name_words(name)))
        min_count = 1 if len(sources[source]) <= _FEW_SENTENCES else 2  # In much text, one match is chance.
        new = {w: n for w, n in counts.items() if n >= min_count and inputs.corpus.stems(w) not in own}
        yield name, "words", source, Counter(new)


def _class_word(sentence: str, start: int, end: int, corpus: CorpusSample) -> str | None:
    before = sentence[max(start - 50, 0) : start]
    if found := _CLASS_BEFORE.search(before):
        return _singular(found[1], corpus)
    # In "the mayor of Leeds, a former nurse", the nurse is not Leeds.
    if _PREPOSITION.search(before) or not (found := _CLASS_AFTER.match(sentence, end)):
        return None
    words = (found[1] or found[2]).split()
    phrase = list(takewhile(lambda word: word not in corpus.stop_words, words))
    while phrase and phrase[-1].endswith(("ed", "ing", "ly")):
        phrase.pop()
    if not phrase or not (phrase[-1].isalpha() and phrase[-1].islower()):
        return None
    return phrase[-1] if found[1] else _singular(phrase[-1], corpus)


def _singular(plural: str, corpus: CorpusSample) -> str | None:
    """If the corpus lacks it, the regular one."""
    known = singular(plural, corpus.forms(plural).__contains__)
    return known or singular(plural, lambda form: not form.endswith("ie"))
