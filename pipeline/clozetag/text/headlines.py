"""Sentences in capitals or Title Case, where a capital says nothing about a word."""

from collections.abc import Container

import regex

_LOWER_CASE_WORD = regex.compile(r"(?<!\S)(?!with\b|from\b|into\b|over\b)\p{Ll}{4}")
_LIST_SEPARATOR = regex.compile(r"[,;(]| and |\d+")
_WORD = regex.compile(r"(?:\p{Lu}\.){2,}|\p{L}[\p{L}\p{M}]*")
_ACRONYMS = ("US", "UK", "UN", "EU")


def is_headline(sentence: str) -> bool:
    if _LOWER_CASE_WORD.search(sentence):
        return False
    capitalised = sum(word[0].isupper() for word in sentence[:400].split())
    if sentence.isupper():
        return capitalised > 1
    # "Ana Ruiz met Jon Lind." has a stop, and lists and tables of names have commas or numbers.
    has_stop = sentence.rstrip("\"'”’) ").endswith(".")
    return not has_stop and capitalised > max(3, 2 + 2 * len(_LIST_SEPARATOR.findall(sentence, 0, 400)))


def truecase(headline: str, known_words: Container[str]) -> str:
    """The headline with capitals only on acronyms and unknown words, at the same offsets.

    The POS tagger reads any capitalised word as a proper noun, and knows common names in lower case too.
    """
    is_all_caps = headline.isupper()

    def recase(match: regex.Match[str]) -> str:
        word: str = match[0]
        if word in _ACRONYMS or "." in word or not (is_all_caps or word.istitle()):
            return word
        lower = word.lower()
        is_known = any(
            lower.removesuffix(ending) in known_words for ending in ("", "s", "es", "d", "ed", "ing")
        )
        changed = lower if is_known else word.capitalize()
        return changed if len(changed) == len(word) else word  # İ grows in lower case.

    return _WORD.sub(recase, headline)
