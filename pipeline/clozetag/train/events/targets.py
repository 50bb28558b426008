"""Each word's target: which words are triggers, and how much the others count as negatives.

Raw text holds events too, so it is positive-unlabelled data: its words are negatives of small weight.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from clozetag.document import Span
from clozetag.model.passages import Passage
from clozetag.text.languages.rules import rules_of
from clozetag.text.word_forms import stem
from clozetag.text.words import covering_words, word_spans
from clozetag.train.dataset import Dataset, LabelledPassage

# The values below were chosen on the development sets.
_SENTENCES_PER_SEED = 2
# The total weight of one stem's negatives in raw text, in labelled words, and that of a known trigger's.
_MAX_STEM_WEIGHT, _MAX_TRIGGER_STEM_WEIGHT = 8.0, 1.0
# Examples are picked for their events, so more of them say nothing of how common events are. The raw text's
# weight grows with them, from this many mentions a type up to this factor.
_USUAL_MENTIONS, _MAX_GROWTH = 5, 3.0
_MAX_RAW_WEIGHT = 0.5
# A trigger in an example with no event shows another sense of the word, and must outweigh the word's
# similarity to itself. The examples of one stem share this weight, and each keeps at least 1.
_OTHER_SENSE_WEIGHT = 16.0
# A teacher's answer: its weight, in labelled words, and the factor on its logit.
_ANSWER_WEIGHT, _ANSWER_SHARPNESS = 2.0, 2.0


@dataclass(eq=False)
class EventExample:
    source: LabelledPassage
    words: list[str]
    """In lower case."""
    triggers: dict[int, list[Span]] = field(default_factory=dict)
    """Ranges of words, by type."""
    heads: list[tuple[int, int]] = field(default_factory=list)
    """The type and the index of each content word of a trigger."""
    targets: Tensor = field(init=False)
    """[words, 1 + types]: each word's weight as each class."""

    @property
    def passage(self) -> Passage:
        return self.source.passage

    def add(self, type_: int, first: int, last: int, language: str) -> None:
        stop_words = rules_of(language).words.small
        content = [
            n for n in range(first, last) if self.words[n].isalnum() and self.words[n] not in stop_words
        ]
        self.triggers.setdefault(type_, []).append((first, last))
        self.heads += [(type_, n) for n in content or [first]]


def event_examples(dataset: Dataset, raw_weight: float) -> tuple[list[EventExample], list[EventExample]]:
    """The labelled examples and the unlabelled ones.

    A seed trigger is labelled in its frame, and the first few times that the corpus holds it.
    """
    seeds, language = dataset.seeds, dataset.ontology.language
    indices = {name: index for index, name in enumerate(seeds)}
    examples = [_with_labels(one, indices, language) for one in dataset.passages if one.passage.words]
    raw = [one for one in examples if one.source.origin in ("corpus", "plain")]
    unjudged = {name: () if name in dataset.judged_events else some for name, some in seeds.items()}
    _label_seeds([one for one in raw if one.source.origin == "corpus"], unjudged, language)
    answers = {one: _label_answers(one, indices, language) for one in raw}
    labelled = [one for one in examples if one.source.events is not None or one.triggers]
    stem_of = partial(stem, language=language)
    known = {stem_of(one.words[n]) for one in labelled for _, n in one.heads}
    counts = Counter(stem_of(word) for one in raw for word in one.words)
    weight = min(_MAX_RAW_WEIGHT, raw_weight / max(len(raw), 1))
    mentions = sum(len(one.source.events or ()) for one in examples if one.source.origin == "example")
    growth = min(max(mentions / len(seeds) / _USUAL_MENTIONS, 1), _MAX_GROWTH)
    raw = [one for one in raw if not one.triggers]
    empty = [one for one in labelled if one.source.origin == "example" and not one.triggers]
    senses = Counter(s for one in empty for s in map(stem_of, one.words) if s in known)
    for one in (*labelled, *raw):
        stems, origin = list(map(stem_of, one.words)), one.source.origin
        one.targets = torch.zeros(len(one.words), 1 + len(seeds))
        if origin == "example" and not one.triggers:
            weights = [_OTHER_SENSE_WEIGHT / senses[s] if s in known else 1.0 for s in stems]
            one.targets[:, 0] = torch.tensor(weights).clamp(min=1)
        elif origin in ("example", "frame"):
            one.targets[:, 0] = 1 if origin == "example" else weight
        else:
            weights = [
                (_MAX_TRIGGER_STEM_WEIGHT if s in known else _MAX_STEM_WEIGHT) / counts[s] for s in stems
            ]
            one.targets[:, 0] = growth * torch.tensor(weights).clamp(max=weight)
        for first, last in (span for spans in one.triggers.values() for span in spans):
            one.targets[first:last, 0] = 0
        for type_, n in one.heads:
            one.targets[n, 1 + type_] = 1
        for n, (type_, probability) in answers.get(one, {}).items():
            one.targets[n] = 0
            one.targets[n, [0, 1 + type_]] = _ANSWER_WEIGHT * torch.tensor([1 - probability, probability])
    return labelled, raw


def _with_labels(source: LabelledPassage, indices: Mapping[str, int], language: str) -> EventExample:
    spans = source.passage.words
    example = EventExample(source, [source.passage.text[start:end].lower() for start, end in spans])
    labels = source.events or ()
    ranges = covering_words(spans, [(label.start, label.end) for label in labels]).tolist()
    for label, (first, last) in zip(labels, ranges, strict=True):
        if first < last:
            example.add(indices[label.type], first, last, language)
    return example


def _label_answers(
    example: EventExample, indices: Mapping[str, int], language: str
) -> dict[int, tuple[int, float]]:
    """Makes triggers of the accepted words. Returns each judged word's type and probability."""
    answers = sorted(example.source.event_answers, key=lambda one: one.logit)
    ranges = covering_words(example.passage.words, [(one.start, one.end) for one in answers]).tolist()
    best = {first: one for one, (first, last) in zip(answers, ranges, strict=True) if first < last}
    labelled = {n for _, n in example.heads}
    for n, one in best.items():
        # "Tested positive" is one event, at its likelier word.
        beside = [other for m in (n - 1, n + 1) if (other := best.get(m)) and other.type == one.type]
        if one.logit > 0 and any(other.logit > one.logit for other in beside):
            best[n] = one._replace(logit=-one.logit)
    for n, one in best.items():
        if one.logit > 0 and n not in labelled:
            example.add(indices[one.type], n, n + 1, language)
    return {
        n: (indices[one.type], 1 / (1 + math.exp(-_ANSWER_SHARPNESS * one.logit)))
        for n, one in best.items()
        if n not in labelled
    }


def _label_seeds(examples: Sequence[EventExample], seeds: Mapping[str, Sequence[str]], language: str) -> None:
    by_first: dict[str, list[tuple[int, list[str]]]] = {}
    for type_, triggers in enumerate(seeds.values()):
        for trigger in triggers:
            if words := [trigger[start:end].lower() for start, end in word_spans(trigger)]:
                by_first.setdefault(words[0], []).append((type_, words))
    used: Counter[tuple[int, str]] = Counter()
    for example in examples:
        for n, word in enumerate(example.words):
            for type_, words in by_first.get(word, ()):
                if example.words[n : n + len(words)] == words and used[type_, word] < _SENTENCES_PER_SEED:
                    used[type_, word] += 1
                    example.add(type_, n, n + len(words), language)
