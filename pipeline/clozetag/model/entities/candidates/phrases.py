"""Noun phrases without their determiner: "metformin", "support vector machine", "Bayesian network"."""

import re
from collections.abc import Sequence, Set

from clozetag.document import Span
from clozetag.model.entities.candidates.lexicon import EMPTY_NOUNS, PASSING_ADJECTIVES
from clozetag.model.entities.candidates.patterns import is_joining_hyphen, ranges
from clozetag.text.words import Word

# n: noun, s: plural noun, N: capitalised noun, a: adjective, g: gerund, v: participle, 9: number,
# x: any other word, d: determiner or preposition, -: hyphen
_PHRASE = re.compile(
    r"""
    (?: (?<=d)[gv] | 9(?=[NA]) )?                     # the *hidden* ..., a *2019* ...
    (?: (?:\w-){1,4}+\w | [NAa] ){0,6}                # Markov, out-of-sample
    (?: (?:\w-){1,4}+[^NA\ -] | [na] | s(?=n) ){0,5}
    (?: (?:\w-){0,4}+[ns] (?:g(?![ndsaNA9]))? | (?:\w-){1,4}+g | (?<=a)g(?![dx]) ) (?!-)
    """,
    re.VERBOSE,
)
_BY_TAG = {
    "NN": "n",
    "NNS": "s",
    "NNP": "n",
    "NNPS": "s",
    "FW": "n",
    "JJ": "a",
    "VBG": "g",
    "VBN": "v",
    "CD": "9",
}


def find_noun_phrases(words: Sequence[Word], in_dates: Set[int]) -> list[Span]:
    letters = [_letter(words, index) for index in range(len(words))]
    return [
        (first, last)
        for first, last in ranges(_PHRASE, letters)
        if last - 1 not in in_dates and (last - first > 1 or words[first].text.lower() not in EMPTY_NOUNS)
    ]


def _letter(words: Sequence[Word], index: int) -> str:
    word = words[index]
    if not word.text[0].isalnum() or (word.text == "s" and index):
        return "-" if is_joining_hyphen(words, index) else " "
    letter = _BY_TAG.get(word.tag) or ("d" if word.pos in ("DET", "ADP") or word.tag == "PRP$" else "x")
    if letter == "a":
        return (
            "x" if word.text.lower() in PASSING_ADJECTIVES else "A" if index and word.text.istitle() else "a"
        )
    if letter in "ns" and word.text[0].isupper() and (index or word.tag in ("NNP", "NNPS")):
        return "N"
    return letter
