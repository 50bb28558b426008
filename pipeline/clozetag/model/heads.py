"""The weights that sit on the backbone."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from clozetag.model.config import ModelConfig
from clozetag.model.entities.spans import SpanHead
from clozetag.model.entities.typer import EntityTyper, ProbingTyper
from clozetag.model.events.detector import EventDetector
from clozetag.model.events.variants import build_detector

# Parts of weights' names: in the code, and in the stored format.
_STORED_NAMES = {
    "events.identifier.": "events.verbalizer.",
    ".similarity_weights": ".likeness",
    ".word_weights": ".shares",
    "localizer.linear.": "localizer.own.",
}


class Heads(nn.Module):
    """A head is None if the ontology has no type for it."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.events: EventDetector | None = None
        self.entities: EntityTyper | None = None
        self.spans: SpanHead | None = None
        constants, width = config.constants, config.shape.width
        if events := config.ontology.events.values():
            self.events = build_detector(config.events, constants.events, events, width)
        if entities := config.ontology.entities.values():
            typer = ProbingTyper if config.entities.probe else EntityTyper
            self.entities = typer(config.entities, constants.entities, config.none_words, entities, width)
        if config.max_span_words:
            layers = len(config.entities.layers)
            self.spans = SpanHead(len(entities), layers, width, config.max_span_words, constants.spans)

    def save(self, file: Path) -> None:
        save_file(_renamed(self.state_dict(), _STORED_NAMES), file)

    @classmethod
    def load(cls, file: Path, config: ModelConfig) -> "Heads":
        heads = cls(config)
        heads.load_state_dict(_renamed(load_file(file), {old: new for new, old in _STORED_NAMES.items()}))
        return heads.eval()


def _renamed(weights: Mapping[str, Tensor], parts: Mapping[str, str]) -> dict[str, Tensor]:
    renamed = {}
    for name, value in weights.items():
        for before, after in parts.items():
            name = name.replace(before, after)
        renamed[name] = value.contiguous()
    return renamed
