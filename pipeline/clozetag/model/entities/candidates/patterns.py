"""Regular expressions over words: each word is given a letter, and a pattern reads the letters.

Every repetition that can be given up again has a bound, which keeps the time linear on any text.
"""

import re
from collections.abc import Iterable, Sequence

from clozetag.document import Span
from clozetag.text.words import Word


def ranges(pattern: re.Pattern[str], letters: Iterable[str]) -> list[Span]:
    """The ranges of words that match."""
    return [match.span() for match in pattern.finditer("".join(letters))]


def is_joining_hyphen(words: Sequence[Word], index: int) -> bool:
    """Whether the word is a hyphen that touches both its neighbours."""
    return (
        words[index].text == "-"
        and 0 < index < len(words) - 1
        and words[index - 1].end == words[index].start
        and words[index].end == words[index + 1].start
    )
