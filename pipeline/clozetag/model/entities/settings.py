"""Settings of entity tagging."""

from typing import Literal

from pydantic import Field, PositiveInt

from clozetag.model.encoder.settings import Combine
from clozetag.model.entities.templates import TEMPLATES, Template
from clozetag.settings import Settings


class EntitySettings(Settings):
    pos_model: str = "en_core_web_sm"
    """The spaCy pipeline that finds candidates: its name, or a folder."""
    plain_runs: bool = False
    """Take plain runs of proper nouns as candidates, as the paper does, rather than whole names."""
    templates: tuple[Template, ...] = Field(default=(TEMPLATES["T1"],), min_length=1)
    """The clozes that type a candidate: `T1` to `T15`, or your own. Logits are averaged; each costs time."""
    words: Literal["auto", "given", "fillers", "similar"] = "auto"
    """What joins a type's words: nothing, the mask's fillers on its examples, or words of similar embedding.

    `auto` adds the most telling fillers to the types that give no words.
    """
    more_words: PositiveInt = 8
    """The most words that `fillers` or `similar` adds to a type."""
    combine: Combine | Literal["sum"] = "logsumexp"
    """How the logits of a type's words become one. `sum`, or `logsumexp`, adds their probabilities."""
    none: bool = True
    """Whether "none of these" is an answer. If false, every candidate gets a type."""
    probe: bool = True
    """Add a linear layer over the states of the mask and of the candidate to the cloze."""
    layers: tuple[float, ...] = Field(default=(0.0, 0.6, 0.85), min_length=1)
    """The layers that the probe reads, as fractions of the backbone's depth."""
