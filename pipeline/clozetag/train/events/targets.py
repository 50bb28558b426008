"""Which words are triggers, and how surely the others are not."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.text.languages import rules_of
from clozetag.text.word_forms import stem
from clozetag.text.words import word_spans
from clozetag.train.dataset import LabelledPassage

_SENTENCES_A_SEED = 2
# Raw text holds events too. A word's doubt grows with its frequency only up to this, in labelled words.
_MOST_DOUBT, _MOST_DOUBT_OF_TRIGGER = 8.0, 1.0
# Examples are picked for their events, so more of them say nothing of how common events are. The raw text's
# weight keeps pace with them, from this many mentions a type up to this factor.
_USUAL_MENTIONS, _MOST_PACE = 5, 3.0
_MOST_RAW_WEIGHT = 0.5
# A trigger in an example with no event shows another sense of the word, and must outweigh the word's likeness
# to itself. The examples of one stem share this weight, and each keeps at least 1.
_OTHER_SENSE = 16.0


@dataclass(eq=False)
class Lesson:
    text: LabelledPassage
    words: list[str]
    """In lower case."""
    triggers: dict[int, list[Span]] = field(default_factory=dict)
    """Ranges of words, by type."""
    heads: list[tuple[int, int]] = field(default_factory=list)
    """The type and the place of each word that carries a trigger's meaning."""
    targets: Tensor = field(init=False)
    """[words, 1 + types]: how much each word counts as each class."""

    def add(self, type_: int, first: int, last: int, language: str) -> None:
        small = rules_of(language).words.small
        full = [n for n in range(first, last) if self.words[n].isalnum() and self.words[n] not in small]
        self.triggers.setdefault(type_, []).append((first, last))
        self.heads += [(type_, n) for n in full or [first]]


def plan_lessons(
    texts: Sequence[LabelledPassage], seeds: Mapping[str, Sequence[str]], raw_weight: float, language: str
) -> tuple[list[Lesson], list[Lesson]]:
    """The labelled lessons and the raw ones. `seeds` has, for every type, its triggers without an example.

    Those are labelled in their frames, and the first few times that the corpus holds them.
    """
    indices = {name: index for index, name in enumerate(seeds)}
    lessons = [_labelled(text, indices, language) for text in texts if text.passage.words]
    raw = [lesson for lesson in lessons if lesson.text.origin in ("corpus", "plain")]
    _label_seeds([lesson for lesson in raw if lesson.text.origin == "corpus"], seeds, language)
    taught = [one for one in lessons if one.text.events is not None or one.triggers]
    stem_of = partial(stem, language=language)
    known = {stem_of(lesson.words[n]) for lesson in taught for _, n in lesson.heads}
    counts = Counter(stem_of(word) for lesson in raw for word in lesson.words)
    weight = min(_MOST_RAW_WEIGHT, raw_weight / max(len(raw), 1))
    mentions = sum(len(one.text.events or ()) for one in lessons if one.text.origin == "example")
    pace = min(max(mentions / len(seeds) / _USUAL_MENTIONS, 1), _MOST_PACE)
    raw = [lesson for lesson in raw if not lesson.triggers]
    empty = [lesson for lesson in taught if lesson.text.origin == "example" and not lesson.triggers]
    senses = Counter(s for lesson in empty for s in map(stem_of, lesson.words) if s in known)
    for lesson in (*taught, *raw):
        stems = list(map(stem_of, lesson.words))
        lesson.targets = torch.zeros(len(lesson.words), 1 + len(seeds))
        if lesson.text.origin == "example" and not lesson.triggers:
            weights = [_OTHER_SENSE / senses[s] if s in known else 1.0 for s in stems]
            lesson.targets[:, 0] = torch.tensor(weights).clamp(min=1)
        elif lesson.text.origin in ("example", "frame"):
            lesson.targets[:, 0] = 1 if lesson.text.origin == "example" else weight
        else:
            doubts = [(_MOST_DOUBT_OF_TRIGGER if s in known else _MOST_DOUBT) / counts[s] for s in stems]
            lesson.targets[:, 0] = pace * torch.tensor(doubts).clamp(max=weight)
        for first, last in (span for spans in lesson.triggers.values() for span in spans):
            lesson.targets[first:last, 0] = 0
        for type_, n in lesson.heads:
            lesson.targets[n, 1 + type_] = 1
    return taught, raw


def _labelled(text: LabelledPassage, indices: Mapping[str, int], language: str) -> Lesson:
    spans = text.passage.words
    lesson = Lesson(text, [text.passage.text[start:end].lower() for start, end in spans])
    for label in text.events or ():
        if inside := [n for n, (start, end) in enumerate(spans) if start < label.end and label.start < end]:
            lesson.add(indices[label.type], inside[0], inside[-1] + 1, language)
    return lesson


def _label_seeds(lessons: Sequence[Lesson], seeds: Mapping[str, Sequence[str]], language: str) -> None:
    by_first: dict[str, list[tuple[int, list[str]]]] = {}
    for type_, triggers in enumerate(seeds.values()):
        for trigger in triggers:
            if words := [trigger[start:end].lower() for start, end in word_spans(trigger)]:
                by_first.setdefault(words[0], []).append((type_, words))
    used: Counter[tuple[int, str]] = Counter()
    for lesson in lessons:
        for n, word in enumerate(lesson.words):
            for type_, words in by_first.get(word, ()):
                if lesson.words[n : n + len(words)] == words and used[type_, word] < _SENTENCES_A_SEED:
                    used[type_, word] += 1
                    lesson.add(type_, n, n + len(words), language)
