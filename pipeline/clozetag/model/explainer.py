"""The answers behind a document's mentions, and behind the candidates that were turned down."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from clozetag.document import Document
from clozetag.labels.ontology import EntityType, EventType
from clozetag.model.cloze import ClozeModel
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.encoder.settings import TOKEN
from clozetag.model.events.detector import EventFeatures
from clozetag.model.explanation import Blank, Explanation, Filler, TypeScore
from clozetag.model.features import Features
from clozetag.model.manifest import BACKBONE
from clozetag.model.passages import Passage
from clozetag.text.cleaning import clean

_FILLERS = 6


class Explainer:
    def __init__(self, cloze: ClozeModel, folder: Path) -> None:
        """The model tags with a few rows of the output layer. All of them are read from its `folder`."""
        self._cloze, self._network, self._config = cloze, cloze.network, cloze.network.config
        backbone = Backbone(folder / BACKBONE)
        self._output = backbone.output_layer()
        self._words = {n: word for n, word in backbone.vocabulary.single_pieces.items() if word.isalpha()}
        self._pieces = torch.tensor(list(self._words))

    @torch.inference_mode()
    def explain(self, document: Document) -> list[Explanation]:
        """In the order of the text. A long sentence is asked for its events once for each window."""
        cleaned, explanations = clean(document.text, self._config.address_types), []
        for one in self._explain_clean(cleaned.without_addresses(*self._cloze.tag_clean([cleaned.text]))):
            start, end = cleaned.to_stored(one.start_char, one.end_char)
            explanations.append(replace(one, text=document.text[start:end], start_char=start, end_char=end))
        return explanations

    def _explain_clean(self, document: Document) -> list[Explanation]:
        windows = list(self._cloze.windows(document.text, document.sentences))
        passages = self._cloze.preprocessor.passages([text for text, _, _ in windows])
        extractor = self._network.extractor
        encoded = (one for batch in extractor.batches(passages) for one in extractor.extract(batch))
        explanations = []
        for (_, offset, core), passage, features in zip(windows, passages, encoded, strict=True):
            if features.events:
                tagged = {one.type for one in document.events if one.start_char in core}
                explanations.append(self._events(passage, offset, features.events, tagged))
            asked = sorted(
                self._entities(passage, offset, features, document), key=lambda one: one.start_char
            )
            explanations += [one for one in asked if one.start_char in core]
        return explanations

    def _events(self, passage: Passage, offset: int, encoded: EventFeatures, tagged: set[str]) -> Explanation:
        detector, settings = self._network.heads.events, self._config.events
        types = self._config.ontology.events
        assert detector
        found = detector.identify([encoded])
        best = detector.best_triggers(encoded, partial(self._network.extractor.second_pass, [passage]))
        words = passage.words
        triggers = {
            t: passage.text[words[first][0] : words[last - 1][1]] for t, (first, last) in best.items()
        }
        scale, margins, scores = self._config.event_scale, found.margins[0].tolist(), []
        for t, (name, type_) in enumerate(types.items()):
            score, threshold = scale.score(margins[t]), scale.min_score(type_.threshold)
            scores.append(TypeScore(name, margins[t], score, threshold, name in tagged, triggers.get(t)))
        owners = _owners(types, [settings.null_word])
        blanks = (
            [self._blank(settings.template, encoded.mask, owners)] if detector.identifier.uses_cloze else []
        )
        return Explanation(
            "events", passage.text, offset, offset + len(passage.text), blanks, _ranked(scores)
        )

    def _entities(
        self, passage: Passage, offset: int, features: Features, document: Document
    ) -> Iterator[Explanation]:
        typer, config = self._network.heads.entities, self._config
        tagged = {(one.type, one.start_char - offset, one.end_char - offset) for one in document.entities}
        spans = [one[:2] for one in passage.candidates]
        if passage.entity_words:
            spans += sorted({(a, b) for _, a, b in tagged if a >= 0 and b <= len(passage.text)} - set(spans))
        if not (typer and spans):
            return
        types, scale = config.ontology.entities, config.entity_scale
        owners, cloze = _owners(types, config.none_words), features.entities and typer(features.entities)
        by_span = self._network.type_logits(passage, features, spans).tolist()
        for n, ((start, end), logits) in enumerate(zip(spans, by_span, strict=True)):
            text, kind, term = passage.text[start:end], "learned_span", 0
            blanks, margins = [], [None] * len(types)
            if n < len(passage.candidates):
                assert features.entities and isinstance(cloze, Tensor)
                kind, term = passage.candidates[n][2:]
                prompts = (template.replace(TOKEN, text) for template in config.entities.templates)
                blanks = [
                    self._blank(one, mask, owners)
                    for one, mask in zip(prompts, features.entities.masks[n], strict=True)
                ]
                if config.none_words:
                    margins = (cloze[n, 1:] - cloze[n, 0]).tolist()
            scores = [
                TypeScore(
                    name,
                    margins[t],
                    scale.score(logits[t]),
                    scale.min_score(type_.threshold),
                    (name, start, end) in tagged,
                )
                for t, (name, type_) in enumerate(types.items())
                if not blanks or kind in type_.candidates or term == 1 + t or (name, start, end) in tagged
            ]
            yield Explanation(
                "term" if term else kind, text, offset + start, offset + end, blanks, _ranked(scores)
            )

    def _blank(self, prompt: str, mask: Tensor, owners: Mapping[str, str]) -> Blank:
        """Marks and parts of words are passed over, as no ontology could list them."""
        probabilities = torch.nn.functional.linear(mask.cpu(), *self._output).softmax(dim=0)[self._pieces]
        best = probabilities.topk(min(_FILLERS, len(probabilities)))
        words = [self._words[piece] for piece in self._pieces[best.indices].tolist()]
        return Blank(prompt, list(map(Filler, words, best.values.tolist(), map(owners.get, words))))


def _owners(types: Mapping[str, EventType | EntityType], none: Sequence[str]) -> dict[str, str]:
    return dict.fromkeys(none, "none") | {word: name for name, type_ in types.items() for word in type_.words}


def _ranked(scores: list[TypeScore]) -> list[TypeScore]:
    return sorted(scores, key=lambda one: (-one.score, -(one.margin or 0)))
