"""Settings of entity tagging."""

from pydantic import Field

from clozetag.encoder.settings import Combine, EntityTemplate
from clozetag.settings.base import Settings


class EntitySettings(Settings):
    pos_model: str = "en_core_web_sm"
    """The spaCy pipeline that finds candidates: its name, or a folder."""
    plain_runs: bool = False
    """Take plain runs of proper nouns as candidates, as the paper does, rather than whole names."""
    templates: tuple[EntityTemplate, ...] = Field(default=("[TOKEN] is a [MASK].",), min_length=1)
    """The clozes that type a candidate. Their logits are averaged, and each costs time."""
    combine: Combine = "logsumexp"
    """How the logits of a type's words become one. `logsumexp` adds their probabilities."""
    none: bool = True
    """Whether "none of these" is an answer. If false, every candidate gets a type."""
    probe: bool = True
    """Add a linear layer over the states of the mask and of the candidate to the cloze."""
    layers: tuple[float, ...] = Field(default=(0.0, 0.6, 0.85), min_length=1)
    """The layers that the probe reads, as shares of the backbone's depth."""
