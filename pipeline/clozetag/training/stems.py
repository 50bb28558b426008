"""Crude English stems: enough to see that "ratified" and "ratification" are one word."""

from functools import lru_cache

_ENDINGS = [
    "ications",
    "ication",
    "ations",
    "ation",
    "ments",
    "ment",
    "ings",
    "ing",
    "ions",
    "ion",
    "ied",
    "ies",
    "ed",
    "es",
    "s",
    "y",
    "e",
]


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    word = word.lower()
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    if len(word) > 5:
        word = word.removesuffix("at")  # investigated, investigation
    doubled = len(word) > 3 and word[-1] == word[-2] and word[-1] in "bdgmnpt"  # robbed, but not filled
    return word[:-1] if doubled else word
