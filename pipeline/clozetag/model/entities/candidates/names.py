"""Whole names: "Bank of England", "Ludwig van Beethoven", "Acme Inc.", without titles or 's."""

from collections.abc import Iterator, Sequence, Set
from itertools import pairwise

from clozetag.document import Span
from clozetag.model.entities.candidates.capitals import name_words
from clozetag.model.entities.candidates.lexicon import (
    ABSTRACT_NOUN,
    AFFIXES,
    BODIES,
    COMPANY_FORMS,
    DEMONYM,
    HEADS,
    LINKING_HEADS,
    OFFICES,
    OWNERS,
    PARTICLES,
    SECOND_HALVES,
    SMALL_WORDS,
    TITLE_MODIFIERS,
    TITLES,
)
from clozetag.model.entities.candidates.patterns import is_joining_hyphen
from clozetag.text.headlines import is_headline
from clozetag.text.words import Word

_ALSO_PLACES = ("co", "sa", "nv", "ab", "spa")
_MINISTERS_OF = (["secretary", "of"], ["minister", "of"])
# After these, "of" leads to a place, so what follows "Bank of England and" is another name.
_OF_A_PLACE = frozenset({"bank", "party", "union", "court", "league", "congress"})
_LONGEST_LINK = 2
_LONGEST_NAME = 16
# A sentence with more is a table or a list of scores, whose numbers belong to no name.
_MAX_NUMBERS = 2


def find_names(sentence: str, words: Sequence[Word], in_dates: Set[int]) -> list[Span]:
    is_name = name_words(words, in_dates, is_headline(sentence))
    return _Names(sentence, words, in_dates).assemble(is_name) if any(is_name) else []


class _Names:
    """Runs of name words lose their titles, are linked across small words, and take their endings."""

    def __init__(self, sentence: str, words: Sequence[Word], in_dates: Set[int]) -> None:
        self.sentence, self.words, self.in_dates = sentence, words, in_dates
        # The empty last key also answers for the word before the first.
        self.keys = [word.text.lower().replace("’", "'").rstrip(".") or "." for word in words] + [""]

    def assemble(self, is_name: list[bool]) -> list[Span]:
        names: list[Span] = []
        for run in self._runs(is_name):
            for part in self._without_titles(*run):
                if names and part[1] - names[-1][0] <= _LONGEST_NAME and self._links(names[-1], part):
                    names[-1] = (names[-1][0], part[1])
                else:
                    names.append(part)
        names = [name for name in names if self._stands(*name)]
        if sum(key[:1].isdigit() for key in self.keys) > _MAX_NUMBERS:
            return names
        return [(first, last + self._is_own_number(last, is_name)) for first, last in names]

    def _runs(self, is_name: list[bool]) -> Iterator[Span]:
        words, keys = self.words, self.keys
        last = 0
        for first, starts_run in enumerate(is_name):
            if not starts_run or first < last:
                continue
            if first - 2 >= last and is_joining_hyphen(words, first - 1) and keys[first - 2] in PARTICLES:
                first -= 2  # al-Kindi
            last = first + 1
            while last < len(words) and last - first < _LONGEST_NAME:
                if is_name[last] and not self._in_columns(last):
                    last += 1
                elif is_joining_hyphen(words, last) and self._goes_on_after_hyphen(last + 1, is_name):
                    last += 2
                elif keys[last] in PARTICLES and last + 2 < len(words) and is_joining_hyphen(words, last + 1):
                    last += 1
                else:
                    break
            yield first, last

    def _in_columns(self, index: int) -> bool:
        gap = self.sentence[self.words[index - 1].end : self.words[index].start]
        return "\t" in gap or ("   " in gap and "\n" not in gap)

    def _goes_on_after_hyphen(self, index: int, is_name: list[bool]) -> bool:
        key = self.keys[index]
        if self.keys[index - 2] in ("us", "u.s", "uk", "eu", "un"):
            return False  # US-China
        # Short endings are given names and numbers: "Ban Ki-moon", "COVID-19".
        return key not in AFFIXES and (
            is_name[index] or key in SMALL_WORDS or (len(key) < 6 and key.isalnum())
        )

    def _without_titles(self, first: int, last: int) -> Iterator[Span]:
        """There are two names in "Kenya Health Minister Amina Otieno"."""
        keys = self.keys
        for title in range(last - 1, first - 1, -1):
            if keys[title] in HEADS and title > first:
                break
            if keys[title + 1] == "-" and title + 2 < last and self.words[title + 2].text.isupper():
                continue  # MS-DOS
            is_last = title == last - 1 or keys[title + 1] in COMPANY_FORMS or keys[title + 1] == "-"
            if keys[title] in (OFFICES if is_last else TITLES):
                start = title
                while start > first and (keys[start - 1] in TITLE_MODIFIERS or keys[start - 1] == "-"):
                    start -= 1
                if start > first:
                    yield first, start
                first = title + 1 + (keys[title + 1] == "-")
                break
        if keys[first] in TITLE_MODIFIERS and keys[max(0, first - 2) : first] in _MINISTERS_OF:
            first += 1  # Secretary of State Ana Ruiz
        if first < last:
            yield first, last

    def _links(self, left: Span, right: Span) -> bool:
        """Whether the words between two runs make one name of them."""
        if not 0 < right[0] - left[1] <= _LONGEST_LINK:
            return False
        link = " ".join(self.keys[left[1] : right[0]])
        name, rest = self.keys[left[0] : left[1]], self.keys[right[0] : right[1]]
        head = name[-1]
        # In "the Friends of" and "the Food and", a name alone would have no article.
        is_common_noun = (
            len(name) == 1 and self.keys[left[0] - 1] == "the" and self.words[left[0]].text.istitle()
        )
        match link:
            case "&":
                return len(name) == 1 or len(rest) == 1 or rest[-1] in HEADS
            case ".":
                return len(head) == 1 or head in ("st", "mt", "ft")
            case ",":
                return len(rest) == 1 and rest[0] in COMPANY_FORMS and rest[0] not in _ALSO_PLACES
            case "'s" | "'" | "' s":
                return head in OWNERS or name[0] in OWNERS or head in ("o", "d") or self._is_work(left)
            case "of" | "of the" if head in LINKING_HEADS or is_common_noun or ABSTRACT_NOUN.fullmatch(head):
                return True
            case "for" | "for the" | "on" if head in BODIES:
                return True
            case "in" if head in ("prize", "award"):
                return True
            case "the" if rest in (["great"], ["elder"], ["younger"]):
                return True
            case "and" if rest[0] in SECOND_HALVES:
                return True
            case "and":
                if any(a in BODIES and b in ("of", "for", "on") for a, b in pairwise(name)):
                    is_complete = "and" in name or ("of" in name and not _OF_A_PLACE.isdisjoint(name))
                    return not is_complete and rest[-1] not in HEADS
                return is_common_noun and head not in HEADS and len(rest) > 1 and rest[-1] in HEADS
        small = link.split()
        return PARTICLES.issuperset(small) or (SMALL_WORDS.issuperset(small) and self._is_work(left))

    def _is_work(self, name: Span) -> bool:
        """Whether it opens like a work's title: after a quotation mark, or with "The" in mid-sentence."""
        return self.words[name[0]].text in ("The", "A", "An") or self.keys[name[0] - 1] in ('"', "“")

    def _stands(self, first: int, last: int) -> bool:
        """An adjective such as "Norwegian" is no name."""
        if last - first > 2:
            return True
        key = self.keys[last - 1]
        if self.words[last - 1].tag == "JJ" and DEMONYM.fullmatch(key):
            return False
        return last - first > 1 or (
            key not in SMALL_WORDS and (len(key) > 1 or self._is_lone_letter_name(first))
        )

    def _is_lone_letter_name(self, index: int) -> bool:
        """As in "written in R"."""
        return index > 0 and self.words[index].tag == "NNP" and self.keys[index - 1].isalpha()

    def _is_own_number(self, index: int, is_name: list[bool]) -> bool:
        """As in "Apollo 11 landed", but not "gave Ana 11 books"."""
        if index + 1 >= len(self.words) or index in self.in_dates or is_name[index + 1]:
            return False
        after = self.words[index + 1]
        ends_phrase = after.pos in ("VERB", "AUX", "ADP", "CCONJ") or after.text in (",", ".")
        is_modifier = after.tag == "NN" and after.text not in ("percent", "%")
        return self.keys[index].replace(".", "", 1).isdigit() and (ends_phrase or is_modifier)
