"""Settings of entity tagging, and the templates of TOKEN is a MASK (table 3) by the paper's names."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from clozetag.model.encoder.settings import Combine, EntityTemplate
from clozetag.settings import Settings

TEMPLATES = {
    "T1": "[TOKEN] is a [MASK].",
    "T2": "[TOKEN] was a [MASK].",
    "T3": "[TOKEN] would be a [MASK].",
    "T4": "[TOKEN] a [MASK].",
    "T5": "[TOKEN] [MASK].",
    "T6": "[TOKEN] is an example of a [MASK].",
    "T7": "[TOKEN] is an instance of a [MASK].",
    "T8": "[TOKEN] denotes a [MASK].",
    "T9": "[TOKEN] is well-known to be a [MASK].",
    "T10": "Many people consider [TOKEN] to be a [MASK].",
    "T11": "[TOKEN] is a common [MASK] known to many people.",
    "T12": "There are many [MASK]s but [TOKEN] stands out nevertheless.",
    "T13": "A [MASK] like [TOKEN] is often mentioned in conversations.",
    "T14": "A [MASK] like [TOKEN].",
    "T15": "This [MASK], [TOKEN], is worth discussing.",
}


def _written_out(template: Any) -> Any:
    if not isinstance(template, str) or not re.fullmatch(r"[Tt]\d+", template):
        return template
    if template.upper() not in TEMPLATES:
        raise ValueError(f"the named templates are T1 to T{len(TEMPLATES)}")
    return TEMPLATES[template.upper()]


Template = Annotated[EntityTemplate, BeforeValidator(_written_out)]
"""A template, or the name of one."""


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
