"""A model in memory, as training leaves it."""

from dataclasses import dataclass
from pathlib import Path

from clozetag.encoder.backbone import Backbone
from clozetag.entities.hybrid import Hybrid
from clozetag.model import folder as files
from clozetag.model.design import Design
from clozetag.model.heads import Heads


@dataclass(frozen=True)
class Fitted:
    design: Design
    backbone: Backbone
    heads: Heads
    pos_model: Path | None
    history: list[dict[str, float]]
    hybrid: Hybrid | None = None

    def save(self, folder: Path) -> None:
        files.write_weights(folder, self.backbone.cpu(), self.heads.cpu(), self.pos_model, self.hybrid)
        files.write_design(folder, self.design, files.Card(training={"history": self.history}))
