"""Settings of event detection."""

from typing import Literal

from pydantic import Field

from clozetag.encoder.settings import Combine, EventTemplate
from clozetag.settings.base import Settings


class EventSettings(Settings):
    template: EventTemplate = "This text describes a [MASK] event."
    """The cloze that identifies a sentence's event types."""
    null_word: str = Field("none", pattern=r"\w")
    """The verbalizer of NULL. A type is identified if its logit is the higher."""
    combine: Combine = "mean"
    """How the logits of a type's words become one."""
    evidence: bool = True
    """Add the evidence of the sentence's own words to the mask's, in both stages."""
    layer: float = Field(0.6, ge=0, le=1)
    """The layer whose states stand for words, as a share of the backbone's depth."""
    localizer: Literal["attention_crf", "crf"] = "attention_crf"
    """What finds the triggers of an identified type."""
    attention_width: int | None = Field(32, ge=1)
    """The width of the localizer's queries and keys. Left empty, the backbone's, as in the paper."""
    condition: Literal["vector", "verbalizer", "description", "keywords"] = "vector"
    """How the localizer learns of the type: by a vector, or by a second pass with such a prompt."""
    keywords: int = Field(3, ge=1)
    """The most keywords in a localization prompt."""
