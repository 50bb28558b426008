"""Settings of event detection."""

from typing import Literal

from pydantic import Field, model_validator

from clozetag.model.encoder.settings import Combine, EventTemplate
from clozetag.settings import Settings


class EventSettings(Settings):
    identifier: Literal["cloze", "cls", "enumerate"] = "cloze"
    """What finds a sentence's types: the cloze, a classifier on its first token, or trying every type."""
    loss: Literal["threshold", "margin", "cross_entropy"] = "threshold"
    """The loss of identification."""
    verbalizers: Literal["given", "automatic"] = "given"
    """`automatic` chooses every type's words from the examples' triggers, by reciprocal rank."""
    most_words: int = Field(default=3, ge=1)
    """The most verbalizers chosen for a type. Those in the ontology are all used."""
    template: EventTemplate = "This text describes a [MASK] event."
    """The cloze that identifies a sentence's event types."""
    null_word: str = Field(default="none", pattern=r"\w")
    """The verbalizer of NULL. A type is identified if its logit is the higher."""
    combine: Combine = "mean"
    """How the logits of a type's words become one."""
    evidence: bool = True
    """Add the evidence of the sentence's own words to the mask's, in both stages."""
    layer: float = Field(default=0.6, ge=0, le=1)
    """The layer whose states stand for words, as a fraction of the backbone's depth."""
    localizer: Literal["attention_crf", "crf", "qa", "span"] = "attention_crf"
    """What finds the triggers of an identified type."""
    attention_width: int | None = Field(default=32, ge=1)
    """The width of the localizer's queries and keys. Left empty, the backbone's, as in the paper."""
    condition: Literal["vector", "verbalizer", "description", "keywords"] = "vector"
    """How the localizer learns of the type: by a vector, or by a second pass with such a prompt."""
    keywords: int = Field(default=3, ge=1)
    """The most keywords in a localization prompt."""

    @model_validator(mode="after")
    def _consistent(self) -> "EventSettings":
        if self.identifier == "enumerate" and (self.evidence or self.localizer == "qa"):
            raise ValueError("`enumerate` needs events.evidence=false, and a localizer that can find nothing")
        if self.identifier == "cls" and self.verbalizers == "automatic":
            raise ValueError("automatic verbalizers come from the cloze, which `cls` does not ask")
        return self
