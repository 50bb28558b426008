"""A model in memory, as training leaves it."""

from dataclasses import dataclass
from pathlib import Path

from clozetag.model import folder as files
from clozetag.model.config import ModelConfig
from clozetag.model.encoder.backbone import Backbone
from clozetag.model.heads import Heads
from clozetag.model.hybrid.network import Hybrid


@dataclass(frozen=True)
class FittedModel:
    config: ModelConfig
    backbone: Backbone
    heads: Heads
    pos_model: Path | None
    history: list[dict[str, float]]
    hybrid: Hybrid | None = None

    def save(self, folder: Path) -> None:
        files.write_weights(folder, self.backbone.cpu(), self.heads.cpu(), self.pos_model, self.hybrid)
        files.write_config(folder, self.config, files.Card(training={"history": self.history}))
