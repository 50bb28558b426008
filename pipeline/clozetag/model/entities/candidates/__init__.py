"""The spans of a sentence that might be entities. The cloze then gives each a type, or none."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from clozetag.document import Span
from clozetag.labels.ontology import Kind
from clozetag.model.entities.candidates.amounts import merge_amounts
from clozetag.model.entities.candidates.dates import find_dates
from clozetag.model.entities.candidates.grammars import find_by_grammar, without_last_stop
from clozetag.model.entities.candidates.names import find_names
from clozetag.model.entities.candidates.numbers import find_numerals, find_ordinals
from clozetag.model.entities.candidates.phrases import find_noun_phrases
from clozetag.text.languages.rules import rules_of
from clozetag.text.words import Word

__all__ = ["Candidate", "Kind", "find_candidates"]


class Candidate(NamedTuple):
    start: int
    end: int
    kind: Kind
    term: int = 0
    """1 + the type that lists it as a term, else 0."""


def find_candidates(
    sentence: str,
    words: Sequence[Word],
    kinds: Collection[Kind],
    language: str,
    *,
    plain_runs: bool = False,
) -> list[Candidate]:
    """Candidates in the order of the text, with offsets into the sentence. Those of one kind never overlap.

    With `plain_runs`, proper nouns are the paper's: every run of words tagged as one.
    """
    words = merge_amounts(sentence, words)
    # The finders return ranges of words.
    if rules_of(language).candidates:
        words = without_last_stop(words)
        found = find_by_grammar(words, kinds, language)
    else:
        if words and words[-1].text[0].isdigit():  # Only an abbreviation owns its stop, not "06:45Z."
            words = without_last_stop(words)
        found = _in_english(sentence, words, kinds)
    if plain_runs and "proper_nouns" in kinds:
        found["proper_nouns"] = _plain_runs(words)
    return sorted(
        Candidate(words[first].start, words[last - 1].end, kind)
        for kind, ranges in found.items()
        for first, last in ranges
    )


def _in_english(sentence: str, words: Sequence[Word], kinds: Collection[Kind]) -> dict[Kind, list[Span]]:
    # Dates are found first, as their words are not names or ordinals.
    dates = find_dates(words)
    in_dates = {index for first, last in dates for index in range(first, last)}
    found: dict[Kind, list[Span]] = {}
    if "dates" in kinds:
        found["dates"] = dates
    if "proper_nouns" in kinds:
        found["proper_nouns"] = find_names(sentence, words, in_dates)
    if "numerals" in kinds:
        # A lone "1500" may be a year or a count.
        found["numerals"] = find_numerals(
            words, in_dates - {first for first, last in dates if last == first + 1}
        )
    if "ordinals" in kinds:
        found["ordinals"] = find_ordinals(words, in_dates)
    if "noun_phrases" in kinds:
        found["noun_phrases"] = find_noun_phrases(words, in_dates)
    return found


def _plain_runs(words: Sequence[Word]) -> list[Span]:
    groups = groupby(range(len(words)), key=lambda index: words[index].tag in ("NNP", "NNPS", "PROPN"))
    runs = [list(indices) for is_proper, indices in groups if is_proper]
    return [(run[0], run[-1] + 1) for run in runs]
