"""Where a label lies in its text, from its offsets, its words or both."""

import unicodedata
from typing import Any

import regex

from clozetag.document import Span
from clozetag.labels.problems import quoted

# Scripts written without spaces have no word's edge to respect.
_LETTER = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
_INSIDE_WORD = rf"(?<={_LETTER}\p{{M}}*)(?={_LETTER})|(?<=\d)(?=\d)|(?=\p{{M}})"
_CUTS_WORD = regex.compile(_INSIDE_WORD, regex.V1)
_COUNTING = "Offsets count characters from 0, and `end` is one past the last"


class LabelError(Exception):
    """The cause and the remedy."""


def locate(text: str, label: dict[str, Any]) -> Span:
    start = _whole_number(label, "start", "start_char")
    end = _whole_number(label, "end", "end_char")
    words = label.get("text")
    if words is not None and not (isinstance(words, str) and words.strip()):
        raise LabelError(f"a label's text is {quoted(words)}. Give the words in quotes.")
    if start is None and end is None and words:
        return _search(text, words, _whole_number(label, "occurrence"))
    if start is not None and end is None and words:
        end = start + len(words)
    if start is None or end is None:
        raise LabelError("a label has no place. Give its `text`, or its `start` and `end`.")
    if not start < end <= len(text):
        raise LabelError(f"{start} to {end} is no span of a text of {len(text)} characters. {_COUNTING}.")
    found = text[start:end]
    if words and not same_words(found, words):
        raise LabelError(f"{start} to {end} is {quoted(found)}, not {quoted(words)}. {_COUNTING}.")
    if not found.strip():
        raise LabelError(f"{start} to {end} is only white space. {_COUNTING}.")
    # Offsets that are off by one, or count bytes, show themselves by cutting a word.
    if not words and cuts_word(text, start, end):
        raise LabelError(
            f"{start} to {end} is {quoted(found)}, which cuts a word. {_COUNTING}. "
            "If you mean it, add the label's `text`."
        )
    return end - len(found.lstrip()), start + len(found.rstrip())


def cuts_word(text: str, start: int, end: int) -> bool:
    return bool(_CUTS_WORD.match(text, start) or _CUTS_WORD.match(text, end))


def same_words(first: str, second: str) -> bool:
    return _comparable(first) == _comparable(second)


def occurrences(text: str, words: str) -> list[Span]:
    """As whole words: in their own letter case if that occurs, else in any."""
    return _matches(text, words, regex.V0) or _matches(text, words, regex.IGNORECASE)


def _whole_number(label: dict[str, Any], *keys: str) -> int | None:
    for key in keys:
        if (value := label.get(key)) is not None:
            if digits := regex.fullmatch(r"\s*([0-9]{1,12})(?:\.0*)?\s*", str(value)):
                return int(digits[1])
            raise LabelError(f"`{key}` is {quoted(value)}. Give a whole number, 0 or more.")
    return None


def _comparable(words: str) -> list[str]:
    return unicodedata.normalize("NFC", words).casefold().replace("’", "'").split()


def _search(text: str, words: str, occurrence: int | None) -> Span:
    spans = occurrences(text, words)
    if not spans:
        raise LabelError(f"{quoted(words)} is not in the text as whole words. Copy it from the text.")
    if occurrence is None and len(spans) > 1:
        raise LabelError(
            f'{quoted(words)} occurs {len(spans)} times. Add "occurrence": 1 for the first, '
            "or give `start` and `end`."
        )
    if occurrence is not None and not 1 <= occurrence <= len(spans):
        raise LabelError(f"{quoted(words)} has no occurrence {occurrence}. Give 1 to {len(spans)}.")
    return spans[(occurrence or 1) - 1]


def _matches(text: str, words: str, flags: int) -> list[Span]:
    """Any white space stands for any other, a straight apostrophe for a curly one, and é for e + accent."""
    spellings = dict.fromkeys(
        [words, unicodedata.normalize("NFC", words), unicodedata.normalize("NFD", words)]
    )
    pattern = "|".join(r"\s+".join(map(regex.escape, spelling.split())) for spelling in spellings)
    matches = regex.finditer(regex.sub("['’]", "['’]", pattern), text, flags)
    return [match.span() for match in matches if not cuts_word(text, *match.span())]
