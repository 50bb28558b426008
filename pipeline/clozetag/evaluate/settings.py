"""Settings of `clozetag evaluate`."""

from pydantic import NonNegativeInt

from clozetag.model.encoder.settings import RuntimeName
from clozetag.settings import Settings


class EvaluateSettings(Settings):
    examples: str
    """The labelled examples: a JSON Lines file or URL."""
    model: str | None = None
    """A model's folder, URL or MLflow URI. Left out, the starter model."""
    runtime: RuntimeName = "auto"
    """The encoder's number format. `auto` is what `annotate` uses."""
    types: tuple[str, ...] = ()
    """Score only these types, for examples that were not labelled for all of the model's."""
    gold_types: bool = False
    """Skip identification, and localize each sentence's labelled event types."""
    errors: str | None = None
    """A JSON Lines file or URL to write every wrong or missed mention to."""
    seed: NonNegativeInt = 0
    """Seeds the bootstrap behind the interval of F1."""
