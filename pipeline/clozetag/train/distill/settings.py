"""Settings of `clozetag distill`."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from clozetag.corpus.settings import ReadSettings


class DistillSettings(ReadSettings):
    model: str | None = None
    """The teacher: a folder, URL or MLflow URI. Left out, the starter model."""
    corpus: tuple[str, ...] = Field(min_length=1)
    """Raw text like what will be tagged: files, folders, globs or URLs."""
    output: str = Field(min_length=1)
    """The student's folder, or a URL. A model that is there already is replaced."""
    examples: str | None = None
    """Labelled examples, which the student learns beside the teacher's labels: a JSON Lines file or URL."""
    words: int = Field(default=700_000, ge=1000)
    """The most words that the teacher labels. Time and agreement grow with it."""
    size: Literal["small", "medium", "large"] = "large"
    """The student's width and depth. `medium` tags in half the time, and loses about a point of F1."""
    epochs: PositiveInt = 4
    """Passes over what the teacher labelled."""
    seed: NonNegativeInt = 0
    """Seeds the sample of the corpus, its variations, the new weights and the batches."""
    actors: PositiveInt | None = None
    """How many copies of the teacher label. Left out: as many as `annotate` would use."""
    workers: PositiveInt | None = None
    """Data-parallel workers. Left out: one for each GPU, or one that uses all of a machine's cores."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` uses GPUs if there are any."""
