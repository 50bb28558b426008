"""Teaching the event detector: identification and localization."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.encoder.vocabulary import Vocabulary
from clozetag.events.detector import EventDetector, Identification
from clozetag.events.evidence import ALONE, IN_CONTEXT, Exemplars
from clozetag.events.losses import LOSSES
from clozetag.examples.labelled import Label
from clozetag.examples.ontology import EventType
from clozetag.text.words import word_spans
from clozetag.training.event_words import SMALL_WORDS, content_words
from clozetag.training.loop import Task
from clozetag.training.stems import stem
from clozetag.training.texts import Library, Text

_SENTENCES_A_SEED = 2
_EXEMPLARS_A_TYPE = 32
# Raw text holds events too. A word's doubt grows with its frequency only up to this, in labelled words.
_MOST_DOUBT, _MOST_DOUBT_OF_TRIGGER = 8.0, 1.0
# Examples are picked for their events, so more of them say nothing of how common events are. The raw text's
# weight keeps pace with them, from this many mentions a type up to this factor.
_USUAL_MENTIONS, _MOST_PACE = 5, 3.0
_MOST_RAW_WEIGHT = 0.5


@dataclass(eq=False)
class _Lesson:
    text: Text
    words: list[str]
    triggers: dict[int, list[Span]] = field(default_factory=dict)
    """Ranges of words, by type."""
    targets: Tensor = field(init=False)
    """[words, 1 + types]: how much each word counts as each class."""

    def heads(self) -> list[tuple[int, int]]:
        """The type and the place of each word that carries a trigger's meaning."""
        heads = []
        for type_, spans in self.triggers.items():
            for first, last in spans:
                full = [
                    n
                    for n in range(first, last)
                    if self.words[n].isalnum() and self.words[n] not in SMALL_WORDS
                ]
                heads += [(type_, n) for n in full or [first]]
        return heads


class EventCourse:
    def __init__(
        self,
        detector: EventDetector,
        types: Mapping[str, EventType],
        seeds: Mapping[str, Sequence[str]],
        library: Library,
        vocabulary: Vocabulary,
    ) -> None:
        """`types` are as the user wrote them, and `seeds` their triggers that have no example."""
        self._detector, self._types, self._seeds = detector, types, seeds
        self._library, self._vocabulary = library, vocabulary
        self._indices = {name: index for index, name in enumerate(types)}
        self._taught: list[_Lesson] = []
        self._raw: list[_Lesson] = []
        self._origins: list[_Lesson] = []

    def plan(self, texts: Sequence[Text], raw_weight: float) -> None:
        """Seed triggers are labelled in their frames, and the first few times that the corpus holds them."""
        lessons = [_Lesson(text, _lower_words(text)) for text in texts if text.passage.words]
        for lesson in lessons:
            for label in lesson.text.events or ():
                self._label(lesson, label)
        raw = [lesson for lesson in lessons if lesson.text.origin in ("corpus", "plain")]
        self._label_seeds([lesson for lesson in raw if lesson.text.origin == "corpus"])
        self._taught = [one for one in lessons if one.text.events is not None or one.triggers]
        self._raw = [lesson for lesson in raw if not lesson.triggers]
        known = {stem(lesson.words[n]) for lesson in self._taught for _, n in lesson.heads()}
        counts = Counter(stem(word) for lesson in raw for word in lesson.words)
        weight = min(_MOST_RAW_WEIGHT, raw_weight / max(len(raw), 1))
        mentions = sum(len(one.text.events or ()) for one in lessons if one.text.origin == "example")
        pace = min(max(mentions / len(self._types) / _USUAL_MENTIONS, 1), _MOST_PACE)
        for lesson in (*self._taught, *self._raw):
            lesson.targets = torch.zeros(len(lesson.words), 1 + len(self._types))
            if lesson.text.origin in ("example", "frame"):
                lesson.targets[:, 0] = 1 if lesson.text.origin == "example" else weight
            else:
                stems = map(stem, lesson.words)
                doubts = [(_MOST_DOUBT_OF_TRIGGER if s in known else _MOST_DOUBT) / counts[s] for s in stems]
                lesson.targets[:, 0] = pace * torch.tensor(doubts).clamp(max=weight)
            for first, last in (span for spans in lesson.triggers.values() for span in spans):
                lesson.targets[first:last, 0] = 0
            for type_, n in lesson.heads():
                lesson.targets[n, 1 + type_] = 1

    def _label(self, lesson: _Lesson, label: Label) -> None:
        words = lesson.text.passage.words
        if inside := [n for n, (start, end) in enumerate(words) if start < label.end and label.start < end]:
            lesson.triggers.setdefault(self._indices[label.type], []).append((inside[0], inside[-1] + 1))

    def _label_seeds(self, lessons: Sequence[_Lesson]) -> None:
        by_first: dict[str, list[tuple[int, list[str]]]] = {}
        for name, triggers in self._seeds.items():
            for trigger in triggers:
                if words := [trigger[start:end].lower() for start, end in word_spans(trigger)]:
                    by_first.setdefault(words[0], []).append((self._indices[name], words))
        used: Counter[tuple[int, str]] = Counter()
        for lesson in lessons:
            for n, word in enumerate(lesson.words):
                for type_, words in by_first.get(word, ()):
                    if lesson.words[n : n + len(words)] == words and used[type_, word] < _SENTENCES_A_SEED:
                        used[type_, word] += 1
                        lesson.triggers.setdefault(type_, []).append((n, n + len(words)))

    @torch.no_grad()
    def start(self) -> None:
        """Sets what is measured rather than learned."""
        descriptions = [type_.description for type_ in self._types.values()]
        self._detector.descriptions.copy_(self._vocabulary.word_vectors(descriptions))
        inputs = [one.text.reading.events for one in (*self._taught, *self._raw) if one.text.reading.events]
        if not inputs:
            return
        self._detector.whitening.fit(torch.cat([one.words for one in inputs]))
        if evidence := self._detector.evidence:
            # Each verbalizer's logit is measured from its usual level, so none is ahead for being common.
            verbalizer = self._detector.verbalizer
            verbalizer.bias.data -= verbalizer.word_logits(torch.stack([one.mask for one in inputs])).mean(
                dim=0
            )
            own = [
                (index, word.lower())
                for index, (name, type_) in enumerate(self._types.items())
                for word in dict.fromkeys((*content_words(name), *type_.words, *self._seeds[name]))
            ]
            vectors = self._vocabulary.word_vectors([word for _, word in own]).to(verbalizer.bias.device)
            evidence.words.keep(
                self._detector.whitening(vectors[:, None])[:, ALONE], [index for index, _ in own]
            )
            self.keep_exemplars()

    @torch.no_grad()
    def keep_exemplars(self) -> None:
        """Of many triggers, those that repeat a word the least."""
        if (evidence := self._detector.evidence) is None:
            return
        seen: Counter[tuple[int, str]] = Counter()
        by_type: dict[int, list[tuple[int, _Lesson, int]]] = {}
        for lesson in self._taught:
            for type_, n in lesson.heads():
                seen[type_, lesson.words[n]] += 1
                by_type.setdefault(type_, []).append((seen[type_, lesson.words[n]], lesson, n))
        kept = [
            (type_, lesson, n)
            for type_, found in by_type.items()
            for _, lesson, n in sorted(found, key=lambda one: one[0])[:_EXEMPLARS_A_TYPE]
        ]
        self._origins = [lesson for _, lesson, _ in kept]
        self._keep(evidence.alone, kept, ALONE)
        self._keep(evidence.in_context, kept, IN_CONTEXT)
        joins = {
            (type_, *lesson.words[n - 1 : n + 1]): (type_, lesson, n)
            for lesson in self._taught
            for type_, spans in lesson.triggers.items()
            for first, last in spans
            for n in range(first + 1, last)
        }.values()
        self._keep(evidence.before, [(type_, lesson, n - 1) for type_, lesson, n in joins], ALONE)
        self._keep(evidence.after, list(joins), ALONE)

    def _keep(self, exemplars: Exemplars, places: Sequence[tuple[int, _Lesson, int]], view: int) -> None:
        if rows := [events.words[n] for _, lesson, n in places if (events := lesson.text.reading.events)]:
            exemplars.keep(
                self._detector.whitening(torch.stack(rows))[:, view], [type_ for type_, _, _ in places]
            )

    def tasks(self) -> list[Task]:
        pairs = [(lesson, type_) for lesson in self._taught for type_ in lesson.triggers]
        localization = Task(
            "localization", [pairs], self._localization_losses, self._detector.localizer.penalty
        )
        if self._detector.settings.identifier == "enumerate":
            # The localizer alone has to refuse the wrong types, so it meets those too.
            wrong = [
                (one, t) for one in self._taught for t in self._indices.values() if t not in one.triggers
            ]
            return [replace(localization, pools=[pairs, wrong])]
        evidence, anchor = self._detector.evidence, self._detector.verbalizer.bias
        # Without a penalty of its own, a worker with an empty share still needs something to derive.
        penalty = evidence.penalty if evidence else lambda: 0 * anchor.sum()
        return [
            Task("identification", [self._taught, self._raw], self._identification_losses, penalty),
            localization,
        ]

    def _identify(self, lessons: Sequence[_Lesson]) -> Identification:
        readings = self._library.readings([lesson.text for lesson in lessons], "events")
        inputs = [reading.events for reading in readings if reading.events]
        own = torch.tensor(
            [[origin is lesson for origin in self._origins] for lesson in lessons], dtype=torch.bool
        )
        barred = own.repeat_interleave(torch.tensor([len(lesson.words) for lesson in lessons]), dim=0)
        return self._detector.identify(inputs, barred.to(inputs[0].mask.device))

    def _identification_losses(self, lessons: list[_Lesson]) -> Tensor:
        found = self._identify(lessons)
        targets = [lesson.targets.to(found.logits.device) for lesson in lessons]
        present = torch.stack([target[:, 1:].any(dim=0) for target in targets])
        # A raw sentence is as surely empty as the most doubtful of its words.
        sureness = [1.0 if one.triggers else float(one.targets[:, 0].min()) for one in lessons]
        losses = LOSSES[self._detector.settings.loss](found.logits, present) * found.logits.new_tensor(
            sureness
        )
        if found.word_logits is None:
            return losses
        by_word = -(torch.cat(targets) * found.word_logits.log_softmax(dim=1)).sum(dim=1)
        return losses + torch.stack(
            [part.sum() for part in by_word.split([len(target) for target in targets])]
        )

    def _localization_losses(self, items: list[tuple[_Lesson, int]]) -> Tensor:
        lessons = [lesson for lesson, _ in items]
        pairs = [(n, type_) for n, (_, type_) in enumerate(items)]
        with torch.no_grad():
            found = self._identify(lessons) if self._detector.localizes_from_first_pass else None
        second_pass = partial(self._library.reader.second_pass, [lesson.text.passage for lesson in lessons])
        states, hints = self._detector.conditioned(found, pairs, second_pass)
        return self._detector.localizer.loss(
            states, hints, [lesson.triggers.get(type_, []) for lesson, type_ in items]
        )


def _lower_words(text: Text) -> list[str]:
    return [text.passage.text[start:end].lower() for start, end in text.passage.words]
