"""Teaching the event detector: identification and localization."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from clozetag.labels.ontology import Ontology
from clozetag.model.encoder.vocabulary import Vocabulary
from clozetag.model.events.detector import EventDetector, Identification
from clozetag.model.events.evidence import ALONE, IN_CONTEXT, Exemplars
from clozetag.train.dataset import Library
from clozetag.train.events.losses import LOSSES
from clozetag.train.events.targets import Lesson
from clozetag.train.events.verbalizers import content_words
from clozetag.train.loop import Objective, no_penalty

_EXEMPLARS_A_TYPE = 32


class EventCourse:
    def __init__(
        self,
        detector: EventDetector,
        ontology: Ontology,
        seeds: Mapping[str, Sequence[str]],
        library: Library,
        vocabulary: Vocabulary,
        lessons: tuple[list[Lesson], list[Lesson]],
    ) -> None:
        """`ontology` is as the user wrote it, `seeds` the triggers that have no example."""
        self._detector, self._types, self._language = detector, ontology.events, ontology.language
        self._seeds, self._library, self._vocabulary = seeds, library, vocabulary
        self._taught, self._raw = lessons
        self._origins: list[Lesson] = []
        """The lesson that each exemplar comes from."""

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
            verbalizer, masks = self._detector.verbalizer, torch.stack([one.mask for one in inputs])
            verbalizer.bias.data -= verbalizer.word_logits(masks).mean(dim=0)
            own = [
                (index, word.lower())
                for index, (name, type_) in enumerate(self._types.items())
                for word in dict.fromkeys(
                    (*content_words(name, self._language), *type_.words, *self._seeds[name])
                )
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
        by_type: dict[int, list[tuple[int, Lesson, int]]] = {}
        for lesson in self._taught:
            for type_, n in lesson.heads:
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

    def _keep(self, exemplars: Exemplars, places: Sequence[tuple[int, Lesson, int]], view: int) -> None:
        if rows := [events.words[n] for _, lesson, n in places if (events := lesson.text.reading.events)]:
            exemplars.keep(
                self._detector.whitening(torch.stack(rows))[:, view], [type_ for type_, _, _ in places]
            )

    def tasks(self) -> list[Objective]:
        pairs = [(lesson, type_) for lesson in self._taught for type_ in lesson.triggers]
        localization = Objective(
            "localization", [pairs], self._localization_losses, self._detector.localizer.penalty
        )
        if self._detector.settings.identifier == "enumerate":
            # The localizer alone has to refuse the wrong types, so it meets those too.
            wrong = [
                (one, t) for one in self._taught for t in range(len(self._types)) if t not in one.triggers
            ]
            return [replace(localization, pools=[pairs, wrong])]
        evidence = self._detector.evidence
        penalty = evidence.penalty if evidence else no_penalty(self._detector.verbalizer.bias)
        return [
            Objective("identification", [self._taught, self._raw], self._identification_losses, penalty),
            localization,
        ]

    def _identify(self, lessons: Sequence[Lesson]) -> Identification:
        readings = self._library.readings([lesson.text for lesson in lessons], "events")
        inputs = [reading.events for reading in readings if reading.events]
        # A sentence is not shown its own triggers, which it would only learn to look up.
        own = torch.tensor(
            [[origin is lesson for origin in self._origins] for lesson in lessons], dtype=torch.bool
        )
        barred = own.repeat_interleave(torch.tensor([len(lesson.words) for lesson in lessons]), dim=0)
        return self._detector.identify(inputs, barred.to(inputs[0].mask.device))

    def _identification_losses(self, lessons: list[Lesson]) -> Tensor:
        found = self._identify(lessons)
        targets = [lesson.targets.to(found.logits.device) for lesson in lessons]
        present = torch.stack([target[:, 1:].any(dim=0) for target in targets])
        # A raw sentence is as surely empty as the most doubtful of its words.
        sureness = [1.0 if one.triggers else float(one.targets[:, 0].min()) for one in lessons]
        by_sentence = LOSSES[self._detector.settings.loss](found.logits, present)
        losses = by_sentence * by_sentence.new_tensor(sureness)
        if found.word_logits is None:
            return losses
        by_word = -(torch.cat(targets) * found.word_logits.log_softmax(dim=1)).sum(dim=1)
        return losses + torch.stack(
            [part.sum() for part in by_word.split([len(target) for target in targets])]
        )

    def _localization_losses(self, items: list[tuple[Lesson, int]]) -> Tensor:
        lessons = [lesson for lesson, _ in items]
        pairs = [(n, type_) for n, (_, type_) in enumerate(items)]
        with torch.no_grad():
            found = self._identify(lessons) if self._detector.localizes_from_first_pass else None
        second_pass = partial(
            self._library.extractor.second_pass, [lesson.text.passage for lesson in lessons]
        )
        states, hints = self._detector.conditioned(found, pairs, second_pass)
        return self._detector.localizer.loss(
            states, hints, [lesson.triggers.get(type_, []) for lesson, type_ in items]
        )
