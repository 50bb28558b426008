"""Training the hybrid's tagger, with or without a source domain (TOKEN is a MASK, section 5.3)."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from clozetag.errors import UsageError
from clozetag.labels.bio import Tag, bio_names, bio_tags
from clozetag.labels.cleaning import clean_example
from clozetag.labels.examples import Example, load_examples, sentence_examples
from clozetag.labels.ontology import Ontology, name_key
from clozetag.model.encoder.runtimes import mixed_precision
from clozetag.model.hybrid.structshot import StructShot, StructShotTagger, abstract_transitions
from clozetag.model.hybrid.token_tagger import TokenTagger
from clozetag.text.words import word_spans
from clozetag.train.loop import Objective, no_penalty, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import FitSettings, TrainSettings

_CLASSIFIER_RATE_FACTOR = 20


class TaggerTrainer:
    """`fine_tuning`: learns the source once, then the examples. It can be adapted to several sets of them."""

    labels: dict[str, str]
    """The type of each of the tagger's labels that has one."""

    def __init__(self, settings: TrainSettings, ontology: Ontology, group: ProcessGroup) -> None:
        self._settings, self._hybrid, self._group = settings, settings.hybrid, group
        self._types, self._name = list(ontology.entities), settings.hybrid.tagger or settings.encoder.backbone
        self._source = (
            _source(self._hybrid.source, self._hybrid.labels, ontology) if self._hybrid.source else []
        )
        self.labels = {name: name for name in self._types}
        torch.manual_seed(settings.seed)
        self._initial = self._initial_tagger()

    def _new_tagger(self, kind: type[TokenTagger] = TokenTagger) -> TokenTagger:
        others = {label.type for one in self._source for label in one.entities or ()} - set(self._types)
        return kind(self._name, bio_names([*self._types, *sorted(others)])).to(self._group.device)

    def _initial_tagger(self) -> TokenTagger:
        return self._train(self._new_tagger(), self._source, self._hybrid.source_epochs)

    def adapt(self, examples: Sequence[Example]) -> TokenTagger:
        return self._train(copy.deepcopy(self._initial), examples, self._hybrid.epochs)

    def _train(self, tagger: TokenTagger, examples: Sequence[Example], epochs: int) -> TokenTagger:
        device, hybrid = self._group.device, self._hybrid
        mixed = self._settings.fit.runtime != "fp32" and mixed_precision(device) == "bf16"

        def losses(batch: list[Example]) -> Tensor:
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                outputs = tagger([one.text for one in batch])
            by_text = []
            for one, (words, logits, _) in zip(batch, outputs, strict=True):
                tags = [tagger.tags.index(tag) for tag in bio_tags(words, one.entities or ())]
                gold = torch.tensor(tags, dtype=torch.long, device=device)
                by_text.append(nn.functional.cross_entropy(logits, gold, reduction="sum"))
            return torch.stack(by_text)

        fit = FitSettings(
            rounds=0,
            epochs=epochs,
            batch_size=hybrid.batch_size,
            backbone_rate=hybrid.rate,
            head_rate=_CLASSIFIER_RATE_FACTOR * hybrid.rate,
        )
        # A weight goes by its first name, so the second entry adds the classifier alone.
        weights = nn.ModuleDict({"backbone": tagger.model.base_model, "classifier": tagger.model})
        objective = Objective("tagging", [examples], losses, no_penalty(next(weights.parameters())))
        optimize(weights.train(), [objective], fit, self._settings.seed, self._group)
        weights.eval().zero_grad()
        return tagger


class PretrainedTrainer(TaggerTrainer):
    """A ready token classifier, which learns nothing."""

    def _initial_tagger(self) -> TokenTagger:
        tagger = TokenTagger(self._name)
        own = {Tag.parse(tag).label for tag in tagger.tags} - {""}
        self.labels = matched_labels(own, self._hybrid.labels, self._types)
        if not self.labels:
            raise UsageError(
                f"None of the tagger's labels ({', '.join(sorted(own))}) is one of your types. "
                f"Say which is which, as in hybrid.labels.{min(own, default='LABEL')}={self._types[0]}."
            )
        return tagger.to(self._group.device)

    def adapt(self, examples: Sequence[Example]) -> TokenTagger:
        return self._initial


class AggTrainer(TaggerTrainer):
    """Learns the source and the examples together."""

    def _initial_tagger(self) -> TokenTagger:
        return self._new_tagger()

    def adapt(self, examples: Sequence[Example]) -> TokenTagger:
        return self._train(
            copy.deepcopy(self._initial), [*self._source, *examples], self._hybrid.source_epochs
        )


class StructShotTrainer(TaggerTrainer):
    """Learns the source, and keeps the examples' words as nearest neighbours."""

    def _initial_tagger(self) -> TokenTagger:
        return self._train(self._new_tagger(StructShotTagger), self._source, self._hybrid.source_epochs)

    def adapt(self, examples: Sequence[Example]) -> TokenTagger:
        tagger = copy.deepcopy(self._initial)
        tagger.structshot = self._structshot(tagger, examples)
        return tagger

    @torch.no_grad()
    def _structshot(self, tagger: TokenTagger, examples: Sequence[Example]) -> StructShot:
        outputs, names = [tagger([one.text])[0] for one in examples], ["", *self._types]
        classes = [
            names.index(Tag.parse(tag).label)
            for one, output in zip(examples, outputs, strict=True)
            for tag in bio_tags(output.words, one.entities or ())
        ]
        source = (
            [Tag.parse(tag).label for tag in bio_tags(word_spans(one.text), one.entities or ())]
            for one in self._source
        )
        transitions = abstract_transitions(source, len(self._types), self._hybrid.temperature)
        states = torch.cat([output.states for output in outputs])
        return StructShot(states, torch.tensor(classes), transitions).to(self._group.device)


_METHODS = {
    "pretrained": PretrainedTrainer,
    "fine_tuning": TaggerTrainer,
    "agg": AggTrainer,
    "structshot": StructShotTrainer,
}


def tagger_trainer(settings: TrainSettings, ontology: Ontology, group: ProcessGroup) -> TaggerTrainer:
    assert settings.hybrid.method
    return _METHODS[settings.hybrid.method](settings, ontology, group)


def matched_labels(own: Collection[str], given: Mapping[str, str], types: Sequence[str]) -> dict[str, str]:
    """The type of each of the `own` labels that has one: as `given`, else the type spelled like it."""
    spellings = {name_key(name): name for name in types}
    meant = {name_key(label): name for label, name in given.items()}
    for label, name in given.items():
        if name_key(label) not in map(name_key, own):
            raise UsageError(
                f"`hybrid.labels` has no use for {label!r}. There are: {', '.join(sorted(own))}."
            )
        if name_key(name) not in spellings:
            raise UsageError(
                f"`hybrid.labels` names no entity type in {name!r}. There are: {', '.join(types)}."
            )
    found = {label: spellings.get(name_key(meant.get(name_key(label), label))) for label in sorted(own)}
    return {label: name for label, name in found.items() if name}


def _source(path: str, given: Mapping[str, str], ontology: Ontology) -> list[Example]:
    """With the target's names for the types that it shares."""
    sentences = sentence_examples(
        (clean_example(one, ())[0] for one in load_examples(path)), ontology.language
    )
    examples = [one for one in sentences if one.entities is not None]
    own = {label.type for one in examples for label in one.entities or ()}
    if not own:
        raise UsageError("`hybrid.source` has no labelled entity. Name a file of examples with `entities`.")
    names = matched_labels(own, given, list(ontology.entities))
    return [
        replace(one, entities=tuple(replace(e, type=names.get(e.type, e.type)) for e in one.entities or ()))
        for one in examples
    ]
