"""Splitting text into sentences by rule, in time linear in its length."""

import re
from collections.abc import Iterator
from functools import cache

from clozetag.document import Span
from clozetag.text.abbreviations import ends_sentence, is_opener
from clozetag.text.languages.rules import SentenceRules, rules_of
from clozetag.text.lines import passages

# A run of stops, with the quotes, brackets and footnote marks that close it. Tokenised text sets these off
# by a space; a straight quote there may as well open the next sentence, so `_boundaries` counts those.
_ENDING = r"""
    (?P<stop>[.!?…。！？؟।]++)
    (?: [QUOTES)\]」』] | \[\w{1,3}\] | \[[a-z ]{1,24}\] | [ ](?:[)\]”]|'')(?!\w) )*+
"""
_NEXT_WORD = r"\s++ (?P<opening>(?:[QUOTES(\[`¿¡*_]\s?){0,4}) (?P<word>\w{1,20}\.?|\S)"
_LAST_WORD = re.compile(r"(?:[^\W_]|\.)*\Z")
_LOOSE_QUOTE = re.compile(r' "(?!\S)')
_LONGEST_ABBREVIATION = 10


def split_sentences(text: str, language: str) -> list[Span]:
    """Spans that cover every character but white space once, in order. None starts or ends in white space.

    A sentence may be of any length.
    """
    spans = []
    rules = rules_of(language).sentences
    for offset, end in passages(text, rules.unfinished):
        passage = text[offset:end]
        start = 0
        for boundary in (*_boundaries(passage, rules), len(passage)):
            sentence = passage[start:boundary].lstrip()
            if sentence:
                first = offset + boundary - len(sentence)
                spans.append((first, first + len(sentence.rstrip())))
            start = boundary
    return spans


@cache
def _with_quotes(pattern: str, quotes: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("QUOTES", quotes), re.VERBOSE)


def _boundaries(passage: str, rules: SentenceRules) -> Iterator[int]:
    next_word = _with_quotes(_NEXT_WORD, rules.opening_quotes)
    start = 0
    quotes, counted_to = 0, 0
    for ending in _with_quotes(_ENDING, rules.closing_quotes).finditer(passage):
        end = ending.end()
        if ending["stop"][0] in "。！？":
            yield (start := end)
            continue
        if _LOOSE_QUOTE.match(passage, end):
            quotes += passage.count('"', counted_to, end)
            counted_to = end
            end += 2 * (quotes % 2)
        following = next_word.match(passage, end)
        if following and _is_boundary(passage, start, ending, following, rules):
            yield (start := end)


def _is_boundary(
    passage: str, start: int, ending: re.Match[str], following: re.Match[str], rules: SentenceRules
) -> bool:
    """Whether the sentence that began at `start` ends with these stops."""
    stop, at, after = ending["stop"], ending.start(), following["word"]
    if after in ",;:.!?)]…":
        return False
    if stop != ".":
        if after[0].islower() or after in "-–—":
            return False
        # "Jeopardy! (1984)" goes on, and so does "well... I suppose".
        return "(" not in following["opening"] and (stop[-1] in "!?" or after != "I")
    lookback = passage[max(start, at - _LONGEST_ABBREVIATION) : at]
    before = _LAST_WORD.search(lookback.removesuffix(" "))[0]  # type: ignore[index]
    if before.isdigit() and len(before) < 3 and at - start < 5 and lookback.strip() == before:
        return False  # The number of a list's item.
    if after[0].islower() and ending.end() > at + 1:
        return False  # '"We stay." he said', "(and so on.) and"
    if rules.ordinal and ending.end() == at + 1 and rules.ordinal.search(lookback):
        return is_opener(after, rules)  # "am 3. Mai"
    return ends_sentence(before, after, rules)
