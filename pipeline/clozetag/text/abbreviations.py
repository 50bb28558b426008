"""Telling an abbreviation's full stop from a sentence's."""

import re

from clozetag.text.languages.rules import SentenceRules

_INITIALISM = re.compile(r"(?:[^\W\d_]\.)*[^\W\d_]")


def is_sentence_starter(word: str, rules: SentenceRules) -> bool:
    """Whether the word has a capital that only a sentence's start would give it."""
    return word[0].isupper() and word.lower() in rules.openers


def ends_sentence(before: str, after: str, rules: SentenceRules) -> bool:
    """Whether the full stop between two words ends a sentence. `after` keeps a full stop of its own."""
    word = before.lower()
    if word in rules.leading and before not in rules.units:
        # "MS" and "PFC" are more often acronyms than titles.
        return before.isupper() and after.istitle() and after.lower() in rules.openers
    if before in rules.final and after.istitle():
        return True  # "... books, etc. Prices rose."
    if word in rules.either or _INITIALISM.fullmatch(word):
        return is_sentence_starter(after, rules)
    if word in rules.before_numbers and after[0].isdigit():
        return False
    if after[0].islower():
        # People who type in lower case still end sentences; a short or dotted word may be abbreviated.
        return (
            before not in rules.capitalised and "." not in word and (len(word) > 3 or after in rules.openers)
        )
    return True
