"""Warnings about the ontology's types: alone, and against the examples and the corpus."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from clozetag.labels.checks.corpus_sample import LETTERS
from clozetag.labels.checks.findings import Finding
from clozetag.labels.checks.inputs import CheckedInputs
from clozetag.labels.examples import SECTIONS
from clozetag.labels.ontology import EntityType, EventType, name_key, name_words
from clozetag.labels.problems import counted, listed, quoted
from clozetag.text.languages.identification import guess_language, language_name

MIN_MENTIONS = 5
_LANGUAGE_SAMPLE = 200


def ontology_warnings(inputs: CheckedInputs) -> list[Finding]:
    if not any(inputs.types()):  # The ontology could not be read, nor its language.
        return []
    foreign = list(other_language(inputs, "the corpus seems", inputs.corpus.sentences))
    return [
        *foreign,
        *other_language(inputs, "the examples seem", [one.text for one in inputs.examples.sentences]),
        *shared_words(inputs),
        *suspect_types(inputs),
        *few_examples(inputs),
        *(() if foreign else absent_words(inputs)),
    ]


def given_words(type_: EventType | EntityType) -> tuple[str, ...]:
    return (*type_.words, *type_.keywords) if isinstance(type_, EventType) else type_.words


def shared_words(inputs: CheckedInputs) -> Iterator[Finding]:
    owners: dict[tuple[str, ...], tuple[str, str]] = {}
    for section, name, type_ in inputs.types():
        own = () if type_.words or len(name_words(name)) > 1 else (name,)  # The name then is its word.
        # Keywords are compared as written: "stormed" may be an attack, and "storm" a disaster.
        keys = {(section, "word", *inputs.corpus.stems(word)): word for word in (*own, *type_.words)}
        keys |= {(section, "word", "=", word.lower()): word for word in (*own, *given_words(type_))}
        keys |= {(section, "term", term): term for term in getattr(type_, "terms", ())}
        for key, word in keys.items():
            owner, as_there = owners.setdefault(key, (name, word))
            if owner != name and len(key) > 2:
                form = "" if as_there.lower() == word.lower() else f" (as {quoted(as_there)})"
                message = (
                    f"{quoted(word)} of {quoted(name)} is also a {key[1]} of {quoted(owner)}{form}, so it "
                    "cannot tell them apart. Keep it in one of them."
                )
                yield inputs.in_ontology("shared-word", message, section, name, word)


def suspect_types(inputs: CheckedInputs) -> Iterator[Finding]:
    events = set(map(name_key, inputs.ontology.events))
    for section, name, type_ in inputs.types():
        if section == "entities" and name_key(name) in events:
            message = f"{quoted(name)} is both an event and an entity. Rename one, unless you mean it."
            yield inputs.in_ontology("both-sections", message, section, name)
        if type_.threshold == 1:
            message = f"no score passes the threshold of {quoted(name)}. Give less than 1, such as 0.7."
            yield inputs.in_ontology("threshold", message, section, name, "threshold")
        if not type_.words and all(len(word) < 3 or word.isdigit() for word in name_words(name)):
            message = f"the name {quoted(name)} says little of its meaning. Give the type `words`."
            yield inputs.in_ontology("opaque-name", message, section, name)


def few_examples(inputs: CheckedInputs) -> Iterator[Finding]:
    if not inputs.examples.examples:
        return
    counts = inputs.examples.label_counts
    for section in SECTIONS:
        names = getattr(inputs.ontology, section)
        if names and all(getattr(one, section) is None for one in inputs.examples.examples):
            message = (
                f"no example is annotated for {section}, so they are learned from their words alone. "
                f"Label {MIN_MENTIONS} mentions of each type."
            )
            yield inputs.in_ontology("few-examples", message, section)
            continue
        for name in sorted(names, key=lambda name: counts[section, name]):
            if (count := counts[section, name]) < MIN_MENTIONS:
                message = (
                    f"{quoted(name)} has {counted(count, 'example') if count else 'no example'} in "
                    f"{inputs.examples.file}. Label {MIN_MENTIONS} mentions or more, in varied words."
                )
                yield inputs.in_ontology("few-examples", message, section, name)


def other_language(inputs: CheckedInputs, subject: str, texts: list[str]) -> Iterator[Finding]:
    found = guess_language(texts[:: len(texts) // _LANGUAGE_SAMPLE + 1]) if texts else None
    if found and found != (expected := inputs.ontology.language):
        message = (
            f"{subject} to be in {language_name(found)}, but the ontology is for {language_name(expected)}. "
            f"Write `language: {found}` in the ontology, with words of that language, or give other text."
        )
        yield inputs.in_ontology("language", message, "language")


def absent_words(inputs: CheckedInputs) -> Iterator[Finding]:
    """Spare keywords do no harm, and a text need not name an entity's class, so of those only typos count."""
    if not inputs.corpus.sentences:
        return
    size = f"the corpus ({counted(inputs.corpus.words.total(), 'word')} read)"
    labelled = {word for one in inputs.examples.examples for word in LETTERS.findall(one.text.lower())}
    for section, name, type_ in inputs.types():
        words = dict.fromkeys(given_words(type_))
        absent = [word for word in words if not inputs.corpus.occurs(word)]
        meant = {word: _likely_spelling(word, inputs) for word in absent[:50] if word.lower() not in labelled}
        if section == "entities" or len(absent) < len(words):
            absent = [it for it in absent if meant.get(it) or (section == "events" and it in type_.words)]
        if absent:
            guesses = listed(dict.fromkeys(filter(None, map(meant.get, absent))), 3)
            remedy = (
                f"Did you mean {guesses}?" if guesses else "Check the spelling, or use the corpus's words."
            )
            message = f"{quoted(name)} has words that never occur in {size}: {listed(absent, 5)}. {remedy}"
            yield inputs.in_ontology("absent-word", message, section, name, absent[0])
        terms: Sequence[str] = getattr(type_, "terms", ())
        if terms and not any(map(inputs.corpus.occurs, terms)):
            message = f"none of the terms of {quoted(name)} occurs in {size}. Check their spelling."
            yield inputs.in_ontology("absent-word", message, section, name, "terms")


def _likely_spelling(word: str, inputs: CheckedInputs) -> str | None:
    word = word.lower()
    alike = [it for it in inputs.corpus.words if it[0] == word[0] and abs(len(it) - len(word)) < 2]
    return next(iter(get_close_matches(word, alike, n=1, cutoff=0.84)), None)
