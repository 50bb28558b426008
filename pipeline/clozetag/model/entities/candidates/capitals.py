"""Which words may be part of a name, going by their capitals as well as their tags."""

import re
from collections.abc import Sequence, Set

from clozetag.model.entities.candidates.lexicon import COMPASS, FUNCTION_WORDS, HEADS, NOT_NAMES
from clozetag.text.words import Word

_OPEN_CLASSES = ("PROPN", "NOUN", "ADJ", "VERB", "X")
# Addresses, markup, formulas and codes. A name may hold an ampersand, apostrophe, stop, hyphen, plus or hash.
_NOT_A_NAME = re.compile(r"[^\w&'’.+#\-\u0300-\u036f\u200c\u200d]|^[\W_]|^www\.|_|.{50}")
_STARTS_AFRESH = frozenset("\"“‘'`:.!?-–—•*|>])") | {"``", "--", "..."}


def name_words(words: Sequence[Word], in_dates: Set[int], headline: bool) -> list[bool]:
    marks = [False] * len(words)
    # Only a writer who uses no capitals is likely to have written a name without one.
    is_uncased = not any(word.text[0].isupper() for word in words[1:] if word.text != "I")
    for index, word in enumerate(words):
        text = word.text
        if word.pos != "PROPN" and (text.islower() or not text[0].isalnum()):
            continue
        if (
            index in in_dates
            or _NOT_A_NAME.search(text)
            or text.lower() in NOT_NAMES
            or _is_markup(words, index)
        ):
            continue
        if headline:
            marks[index] = _is_name_in_headline(words, index)
        elif text.lower() == text:
            marks[index] = is_uncased and word.pos == "PROPN" and text[0].islower() and len(text) > 2
        elif index == 0 or words[index - 1].text in _STARTS_AFRESH:
            marks[index] = _opens_with_name(words, index)
        else:
            marks[index] = _is_name_within(words, index)
    return marks


def _is_name_in_headline(words: Sequence[Word], index: int) -> bool:
    """Its capital means nothing. A word that it nearly took for a name must not run into another."""
    word, before = words[index], words[index - 1] if index else None
    key = word.text.lower()
    if key in FUNCTION_WORDS or not any(map(str.isalpha, key)):
        return False
    if before and before.tag == "NNP" and word.tag == "NN" and key in HEADS:
        return True
    if key in COMPASS and index + 1 < len(words) and words[index + 1].tag == "NNP":
        return True
    if word.pos != "PROPN":
        return False
    if word.tag.startswith("NNP") or (
        word.text.isupper() and any(other.text.istitle() for other in words[:9])
    ):
        return True
    beside_name = any(other.tag == "NNP" for other in words[max(0, index - 1) : index + 2])
    return word.tag == "NN" or not (beside_name or word.tag in ("VBZ", "VBD", "VBG", "CD", "JJ"))


def _is_markup(words: Sequence[Word], index: int) -> bool:
    """[MASK], <Title>, {Name}, @Handle, #Topic."""
    if not index or words[index - 1].end != words[index].start:
        return False
    before, after = words[index - 1].text, words[index + 1].text if index + 1 < len(words) else ""
    return before in ("<", "{", "@", "#") or (before == "[" and after == "]" and words[index].text.isupper())


def _is_name_within(words: Sequence[Word], index: int) -> bool:
    word = words[index]
    if word.text == "I":
        return words[index - 1].pos == "PROPN" and (
            index + 1 == len(words) or words[index + 1].pos not in ("VERB", "AUX", "ADV")
        )
    if word.pos in _OPEN_CLASSES:
        return True
    # "The Hague", "Take That"
    return word.text.istitle() and (words[index - 1].text.istitle() or _before_capital(words, index))


def _opens_with_name(words: Sequence[Word], index: int) -> bool:
    """For a word that would have its capital anyway."""
    word = words[index]
    if word.text.lower() in FUNCTION_WORDS and not word.text.isupper():
        # In mid-sentence, a quotation's first word opens a title if the next has a capital too: "The Times".
        return (
            index > 1
            and words[index - 1].text in ('"', "“")
            and words[index - 2].text.isalpha()
            and _before_capital(words, index)
        )
    if word.pos == "PROPN":
        return True
    if word.pos not in _OPEN_CLASSES:
        return False
    if not word.text[1:].islower() and len(word.text) > 1:
        return word.pos != "VERB" or not word.text.isupper()  # NATO, McLaren
    if _before_capital(words, index):
        return False
    # A singular noun with no article is seldom a subject, and a plural never takes "says".
    after = words[index + 1].tag if index + 1 < len(words) else ""
    return (word.tag == "NN" and after in ("VBD", "VBZ", "POS", "MD")) or (
        word.tag == "NNS" and after == "VBZ"
    )


def _before_capital(words: Sequence[Word], index: int) -> bool:
    return index + 1 < len(words) and words[index + 1].text[0].isupper() and words[index + 1].text != "I"
