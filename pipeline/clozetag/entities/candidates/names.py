"""Whole names: "Bank of England", "Ludwig van Beethoven", "Acme Inc.", without titles or 's."""

from collections.abc import Iterator, Sequence, Set

from clozetag.document import Span
from clozetag.entities.candidates.capitals import name_words
from clozetag.entities.candidates.lexicon import (
    AFFIXES,
    BROAD_HEADS,
    COMPANY_FORMS,
    DEMONYM,
    HEADS,
    LINKING_HEADS,
    OFFICES,
    OWNERS,
    PARTICLES,
    SMALL_WORDS,
    TITLE_MODIFIERS,
    TITLES,
)
from clozetag.entities.candidates.patterns import is_joining_hyphen
from clozetag.text.words import Word, is_headline

_LONGEST_LINK = 2
_LONGEST_NAME = 16


def find_names(sentence: str, words: Sequence[Word], in_dates: Set[int]) -> list[Span]:
    headline = is_headline(sentence)
    is_name = name_words(words, in_dates, headline)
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
        return [self._with_number(first, last, is_name) for first, last in names if self._stands(first, last)]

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
                else:
                    break
            yield first, last

    def _in_columns(self, index: int) -> bool:
        gap = self.sentence[self.words[index - 1].end : self.words[index].start]
        return "\t" in gap or ("   " in gap and "\n" not in gap)

    def _goes_on_after_hyphen(self, index: int, is_name: list[bool]) -> bool:
        key = self.keys[index]
        # Short endings are given names and numbers: "Ban Ki-moon", "COVID-19".
        return key not in AFFIXES and (
            is_name[index] or key in SMALL_WORDS or (len(key) < 6 and key.isalnum())
        )

    def _without_titles(self, first: int, last: int) -> Iterator[Span]:
        """ "Kenya Health Minister Amina Otieno" holds two names."""
        keys = self.keys
        for title in range(last - 1, first - 1, -1):
            if keys[title] in HEADS and title > first:
                break
            is_last = title == last - 1 or keys[title + 1] in COMPANY_FORMS or keys[title + 1] == "-"
            if keys[title] in (OFFICES if is_last else TITLES):
                start = title
                while start > first and (keys[start - 1] in TITLE_MODIFIERS or keys[start - 1] == "-"):
                    start -= 1
                if start > first:
                    yield first, start
                first = title + 1 + (keys[title + 1] == "-")
                break
        if keys[first] == "state" and keys[first - 1] == "of" and keys[first - 2] == "secretary":
            first += 1
        if first < last:
            yield first, last

    def _links(self, left: Span, right: Span) -> bool:
        """Whether the words between two runs make one name of them."""
        if not 0 < right[0] - left[1] <= _LONGEST_LINK:
            return False
        keys = self.keys
        link = keys[left[1] : right[0]]
        before, head, end = keys[left[0] - 1], keys[left[1] - 1], keys[right[1] - 1]
        is_single = left[1] - left[0] == 1
        if link == ["&"] or all(key in PARTICLES for key in link):
            return True
        if link == ["."]:
            return len(head) == 1 or head in ("st", "mt", "ft")
        if link == [","]:
            return right[1] - right[0] == 1 and end in COMPANY_FORMS and len(end) > 2
        if link in (["'s"], ["'"], ["'", "s"]):
            return head in OWNERS or keys[left[0]] in OWNERS or self._is_work(left)
        if link in (["of"], ["of", "the"]):
            if head in LINKING_HEADS or (is_single and before == "the" and not head.isupper()):
                return True
        elif (link in (["for"], ["for", "the"]) and head in LINKING_HEADS and head not in TITLES) or (link == ["on"] and head in BROAD_HEADS) or (link == ["the"] and right[1] - right[0] == 1 and end in ("great", "elder", "younger")):
            return True
        elif link == ["and"]:
            inner = keys[left[0] : left[1]]
            if any(
                a in BROAD_HEADS and b in ("of", "for", "on") for a, b in zip(inner, inner[1:], strict=False)
            ):
                return "and" not in inner and end not in HEADS
            if is_single and before == "the" and end in HEADS and head not in HEADS:
                return not self.words[left[0]].text.isupper()
        return all(key in SMALL_WORDS for key in link) and link[0] != "by" and self._is_work(left)

    def _is_work(self, name: Span) -> bool:
        """Whether it opens like the title of a work: after a quotation mark, or with "The" in mid-sentence."""
        return self.keys[name[0]] in ("the", "a", "an") or self.keys[name[0] - 1] in ('"', "“")

    def _stands(self, first: int, last: int) -> bool:
        """A lone letter, or an adjective such as "Norwegian", is no name."""
        if last - first > 2:
            return True
        key = self.keys[last - 1]
        if self.words[last - 1].pos == "ADJ" and DEMONYM.fullmatch(key):
            return False
        return last - first > 1 or (len(key) > 1 and key not in SMALL_WORDS)

    def _with_number(self, first: int, last: int, is_name: list[bool]) -> Span:
        """ "Apollo 11" and "Boeing 747", but not "gave Ana 11 books" or a table's "Leeds 2 Hull 1"."""
        words = self.words
        if last + 1 < len(words) and self.keys[last].isdigit() and last not in self.in_dates:
            after = words[last + 1]
            if after.pos in ("VERB", "AUX", "ADP", "CCONJ", "NOUN") or after.text in (",", "."):
                if after.tag != "NNS" and not is_name[last + 1] and after.text != "percent":
                    return first, last + 1
        return first, last
