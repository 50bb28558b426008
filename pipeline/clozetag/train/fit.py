"""From features and labels to heads. With a frozen backbone this takes seconds."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import nn

from clozetag.model import folder as files
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.heads import Heads
from clozetag.model.manifest import BACKBONE, HEADS, POS
from clozetag.text.pos import PosTagger
from clozetag.text.pos_model import copy_pos_model
from clozetag.train.encode import Encoded, encode
from clozetag.train.entities.objective import typing_objective
from clozetag.train.entities.spans import likely_entities, span_objective
from clozetag.train.events.objectives import event_trainer
from clozetag.train.inputs import TrainingInputs
from clozetag.train.loop import History, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings
from clozetag.train.teacher.labelling import with_entity_answers


@dataclass(frozen=True)
class FittedModel:
    """A model in memory."""

    config: ModelConfig
    backbone: Backbone
    heads: Heads
    pos_model: Path | None
    history: History

    def save(self, folder: Path) -> None:
        self.backbone.cpu().save(folder / BACKBONE)
        self.heads.cpu().save(folder / HEADS)
        if self.pos_model:
            copy_pos_model(self.pos_model, folder / POS)
        files.write_config(folder, self.config, files.Card(training={"history": self.history}))


def fit_cloze(settings: TrainSettings, inputs: TrainingInputs, group: ProcessGroup) -> FittedModel:
    return fit_heads(with_taught_entities(encode(settings, inputs, group), settings, group), settings, group)


def with_taught_entities(encoded: Encoded, settings: TrainSettings, group: ProcessGroup) -> Encoded:
    """The teacher judges what it retrieves, and what a model without it would tag."""
    if not (encoded.teacher and encoded.pos_model and encoded.config.max_span_words):
        return encoded
    likely = likely_entities(_new_heads(encoded, settings, group), encoded, settings)
    pos, is_word = PosTagger(encoded.pos_model), encoded.backbone.vocabulary.is_word
    dataset = with_entity_answers(
        encoded.dataset, encoded.config.ontology, likely, encoded.teacher, pos, is_word
    )
    return replace(encoded, dataset=dataset)


def _new_heads(encoded: Encoded, settings: TrainSettings, group: ProcessGroup) -> Heads:
    torch.manual_seed(settings.seed)
    heads = Heads(encoded.config)
    for verbalizer in (
        heads.events and heads.events.identifier,
        heads.entities and heads.entities.verbalizer,
    ):
        if verbalizer:
            verbalizer.initialize(*encoded.backbone.output_rows(verbalizer.words))
    return heads.to(group.device)


def fit_heads(encoded: Encoded, settings: TrainSettings, group: ProcessGroup) -> FittedModel:
    """To fit other labels on the same features, replace `encoded.dataset`."""
    config, backbone, features = encoded.config, encoded.backbone, encoded.features
    heads = _new_heads(encoded, settings, group)
    events = event_trainer(heads.events, encoded, settings) if heads.events else None
    objectives = events.objectives() if events else []
    if heads.spans:
        objectives.append(span_objective(heads, encoded, settings))
    elif heads.entities:
        objectives.append(typing_objective(heads.entities, encoded, settings))

    weights = nn.ModuleDict({"heads": heads, **features.start_training()})
    history = optimize(weights.train(), objectives, settings.fit, settings.seed, group)
    weights.eval()
    features.end_training()
    if events:
        events.finish()
    return FittedModel(config, backbone, heads, encoded.pos_model, history)
