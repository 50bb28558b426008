"""Settings of `clozetag train`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from clozetag.corpus.settings import ReadSettings
from clozetag.model.encoder.settings import EncoderSettings, RuntimeName
from clozetag.model.entities.settings import EntitySettings, Template
from clozetag.model.events.settings import EventSettings
from clozetag.settings import Settings
from clozetag.train.recipes import with_recipe


class FitSettings(Settings):
    tuned_layers: NonNegativeInt | Literal["all"] = 0
    """How many of the backbone's top layers learn. With 0 the heads alone do, from one pass over the text."""
    rounds: NonNegativeInt = 200
    """The least number of rounds. A round is one batch of each objective."""
    epochs: NonNegativeInt = 10
    """The least number of passes over the examples."""
    batch_size: PositiveInt = 32
    """Examples in a batch, over all workers. As many raw sentences join them."""
    head_rate: PositiveFloat = 0.04
    """The learning rate of new weights. Both rates fall linearly to 0."""
    backbone_rate: PositiveFloat = 2e-5
    """The learning rate of the backbone, the verbalizers and the localizer's attention."""
    penalty: NonNegativeFloat = 0.1
    """How strongly new weights are drawn back to where they started."""
    runtime: RuntimeName = "auto"
    """The encoder's number format. `auto` is int8 for a frozen backbone on a CPU, else bf16 where native."""
    checkpoint_rounds: PositiveInt = 100
    """Rounds between checkpoints."""
    restarts: NonNegativeInt = 3
    """How often workers that died are started again, from the last checkpoint."""


class RawTextSettings(Settings):
    words: NonNegativeInt = 40_000
    """How much of the corpus to learn from."""
    background: bool = True
    """Also learn from the general sentences that ship with clozetag."""
    event_weight: NonNegativeFloat = 400.0
    """As evidence of "no event", the raw text counts as at most this many labelled sentences."""
    entity_weight: NonNegativeFloat = 0.3
    """The weight of a name in the raw text that the cloze typed with confidence, against an example's 1."""
    templates: tuple[Template, ...] = ("A [MASK] like [TOKEN].", "[TOKEN] is the name of a [MASK].")
    """More clozes for typing the raw text's names. They cost time in training only. GPT-2 skips some."""


def _anchored(name: str) -> str:
    """Workers run in another folder. A URL or a name on the hub stays as it is."""
    path = Path(name).expanduser()
    return str(path.absolute()) if os.path.exists(path) else name


class TeacherSettings(Settings):
    enabled: bool = True
    """Have two English models label the corpus: for entity types, and event types with a `description`."""
    retriever: Annotated[str, AfterValidator(_anchored)] = "sentence-transformers/all-mpnet-base-v2"
    """The mean-pooled sentence encoder that finds spans like a description: a hub name or a folder."""
    judge: Annotated[str, AfterValidator(_anchored)] = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    """The entailment model that judges each such span in its context: a hub name or a folder."""
    spans: PositiveInt = 4000
    """The most triggers, and the most distinct phrases, that it judges. Time grows with it."""


class SpanSettings(Settings):
    learn: bool = True
    """Learn where entities begin and end. A hybrid and `entities.none=false` tag only candidates."""
    max_words: PositiveInt = 14
    """The most words and marks in an entity. A longer one among the examples raises it."""


class HybridSettings(Settings):
    method: Literal["pretrained", "fine_tuning", "agg", "structshot"] | None = None
    """Joins a supervised tagger to the entity cloze, and says how that tagger learns. Left out, none."""
    tagger: Annotated[str, AfterValidator(_anchored)] | None = None
    """The token classifier, or the encoder to make one of: a hub name or a folder. Left out, the backbone."""
    source: Annotated[str, AfterValidator(_anchored)] | None = None
    """Labelled examples of another domain, with any types: a JSON Lines file or URL."""
    labels: dict[str, str] = Field(default={})
    """Your type for each label of the classifier or the source, if it is spelled otherwise."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The cloze decides where its words' probability is above this: with 1, nowhere. Left out, tuned."""
    held_out: float = Field(default=0.3, ge=0, lt=1)
    """The fraction of the examples that a trial model leaves out to tune the threshold on, if no `dev`."""
    epochs: NonNegativeInt = 20
    """The tagger's passes over the examples."""
    source_epochs: NonNegativeInt = 2
    """Its passes over the source. `agg` makes this many over both."""
    batch_size: PositiveInt = 8
    """Sentences in one of its batches."""
    rate: PositiveFloat = 5e-5
    """The learning rate of its encoder. That of its classifier is 20 times this."""
    temperature: PositiveFloat = 0.05
    """The power to which `structshot` raises its transitions. The lower, the less they count."""

    @model_validator(mode="after")
    def _consistent(self) -> "HybridSettings":
        if not self.method and (self.tagger or self.source or self.labels or self.threshold is not None):
            raise ValueError("a hybrid needs hybrid.method: pretrained, fine_tuning, agg or structshot")
        if self.method == "pretrained" and (not self.tagger or self.source):
            raise ValueError("`pretrained` takes a token classifier as hybrid.tagger, and no hybrid.source")
        if self.method in ("agg", "structshot") and not self.source:
            raise ValueError(f"`{self.method}` adapts from another domain. Add hybrid.source=FILE")
        return self


class TrainSettings(ReadSettings):
    ontology: str
    """The types: a YAML file or URL."""
    output: str
    """The model's folder, or a URL. A model that is there already is replaced."""
    examples: str | None = None
    """Labelled examples: a JSON Lines file or URL."""
    corpus: tuple[str, ...] = ()
    """Raw text like what will be tagged: files, folders, globs or URLs."""
    dev: str | None = None
    """A labelled sample of running text. It calibrates the scores and sets each type's threshold."""
    precision: float | None = Field(default=None, gt=0, lt=1)
    """With `dev`, the precision that thresholds aim at. Left out, they aim at the best F1."""
    recipe: Literal["default", "quick", "best", "paper"] = "default"
    """A set of defaults for the settings below."""
    seed: NonNegativeInt = 0
    """Seeds the sample of the corpus, the new weights and the batches."""
    workers: PositiveInt | None = None
    """Data-parallel workers. Left out: one for each GPU, or one that uses all of a machine's cores."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` trains on GPUs if there are any."""
    encoder: EncoderSettings = EncoderSettings()
    events: EventSettings = EventSettings()
    entities: EntitySettings = EntitySettings()
    spans: SpanSettings = SpanSettings()
    teacher: TeacherSettings = TeacherSettings()
    raw_text: RawTextSettings = RawTextSettings()
    fit: FitSettings = FitSettings()
    hybrid: HybridSettings = HybridSettings()

    @model_validator(mode="before")
    @classmethod
    def _with_recipe(cls, values: Any) -> Any:
        return with_recipe(values) if isinstance(values, dict) else values

    @model_validator(mode="after")
    def _consistent(self) -> "TrainSettings":
        if self.precision and not self.dev:
            raise ValueError("`precision` needs a labelled sample to measure it on. Add --dev FILE")
        if self.fit.runtime == "int8" and self.fit.tuned_layers:
            raise ValueError("int8 has no gradients. Set fit.runtime to auto, or fit.tuned_layers to 0")
        return self
