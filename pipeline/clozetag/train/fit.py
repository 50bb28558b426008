"""From features and labels to heads. With a frozen backbone this takes seconds."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from clozetag.model import folder as files
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.heads import Heads
from clozetag.model.manifest import BACKBONE, HEADS, POS
from clozetag.text.pos_model import copy_pos_model
from clozetag.train.encode import Encoded, encode
from clozetag.train.entities.objective import entity_objective
from clozetag.train.events.objectives import event_trainer
from clozetag.train.inputs import TrainingInputs
from clozetag.train.loop import History, optimize
from clozetag.train.process_group import ProcessGroup
from clozetag.train.settings import TrainSettings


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
    return fit_heads(encode(settings, inputs, group), settings, group)


def fit_heads(encoded: Encoded, settings: TrainSettings, group: ProcessGroup) -> FittedModel:
    """To fit other labels on the same features, replace `encoded.dataset`."""
    config, backbone, features = encoded.config, encoded.backbone, encoded.features
    torch.manual_seed(settings.seed)
    heads = Heads(config)
    for verbalizer in (
        heads.events and heads.events.identifier,
        heads.entities and heads.entities.verbalizer,
    ):
        if verbalizer:
            verbalizer.initialize(*backbone.output_rows(verbalizer.words))
    heads.to(group.device)

    events = event_trainer(heads.events, encoded, settings) if heads.events else None
    objectives = events.objectives() if events else []
    if heads.entities:
        objectives.append(entity_objective(heads.entities, encoded, settings))

    weights = nn.ModuleDict({"heads": heads, **features.start_training()})
    history = optimize(weights.train(), objectives, settings.fit, settings.seed, group)
    weights.eval()
    features.end_training()
    if events:
        events.finish()
    return FittedModel(config, backbone, heads, encoded.pos_model, history)
