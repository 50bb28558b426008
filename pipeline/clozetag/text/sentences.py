"""Rule-based sentence splitting of clean text, in time linear in its length."""

import re
from collections.abc import Iterator
from functools import cache

from clozetag.document import Span
from clozetag.text.abbreviations import ends_sentence, is_sentence_starter
from clozetag.text.languages.rules import SentenceRules, rules_of
from clozetag.text.lines import blocks

# Terminal punctuation, with the quotes and brackets that close it. Tokenised text sets these off by a
# space; a straight quote there may as well open the next sentence, so `_boundaries` counts those.
_TERMINATOR = r"""
    (?P<stop>[.!?…。！？؟।]++)
    (?: [QUOTES)\]」』] | [ ](?:[)\]”]|'')(?!\w) )*+
"""
_NEXT_WORD = r"\s++ (?P<opening>(?:[QUOTES(\[`¿¡*_]\s?){0,4}) (?P<word>\w{1,20}\.?|\S)"
_LAST_WORD = re.compile(r"(?:[^\W_]|\.)*\Z")
_DETACHED_QUOTE = re.compile(r' "(?!\S)')
_MAX_ABBREVIATION_CHARS = 10


def split_sentences(text: str, language: str) -> list[Span]:
    """Spans that cover every character but white space once, in order. None starts or ends in white space.

    A sentence may be of any length.
    """
    spans = []
    rules = rules_of(language).sentences
    for offset, end in blocks(text, rules.unfinished):
        block = text[offset:end]
        start = 0
        for boundary in (*_boundaries(block, rules), len(block)):
            sentence = block[start:boundary].lstrip()
            if sentence:
                first = offset + boundary - len(sentence)
                spans.append((first, first + len(sentence.rstrip())))
            start = boundary
    return spans


@cache
def _with_quotes(pattern: str, quotes: str) -> re.Pattern[str]:
    return re.compile(pattern.replace("QUOTES", quotes), re.VERBOSE)


def _boundaries(block: str, rules: SentenceRules) -> Iterator[int]:
    next_word = _with_quotes(_NEXT_WORD, rules.opening_quotes)
    start = 0
    quotes, counted_to = 0, 0
    for terminator in _with_quotes(_TERMINATOR, rules.closing_quotes).finditer(block):
        end = terminator.end()
        if terminator["stop"][0] in "。！？":
            yield (start := end)
            continue
        if _DETACHED_QUOTE.match(block, end):
            quotes += block.count('"', counted_to, end)
            counted_to = end
            end += 2 * (quotes % 2)
        following = next_word.match(block, end)
        if following and _is_boundary(block, start, terminator, following, rules):
            yield (start := end)


def _is_boundary(
    block: str, start: int, terminator: re.Match[str], following: re.Match[str], rules: SentenceRules
) -> bool:
    """Whether the sentence that began at `start` ends with these stops."""
    stop, at, after = terminator["stop"], terminator.start(), following["word"]
    if after in ",;:.!?)]…":
        return False
    if stop != ".":
        if after[0].islower() or after in "-–—":
            return False
        # "Jeopardy! (1984)" goes on, and so does "well... I suppose".
        return "(" not in following["opening"] and (stop[-1] in "!?" or after != "I")
    lookback = block[max(start, at - _MAX_ABBREVIATION_CHARS) : at]
    before = _LAST_WORD.search(lookback.removesuffix(" "))[0]  # type: ignore[index]
    if before.isdigit() and len(before) < 3 and at - start < 5 and lookback.strip() == before:
        return False  # The number of a list's item.
    if after[0].islower() and terminator.end() > at + 1:
        return False  # '"We stay." he said', "(and so on.) and"
    if rules.ordinal and terminator.end() == at + 1 and rules.ordinal.search(lookback):
        return is_sentence_starter(after, rules)  # "am 3. Mai"
    return ends_sentence(before, after, rules)
