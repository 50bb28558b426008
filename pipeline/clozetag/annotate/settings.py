"""The settings of `clozetag annotate` and of jobs/annotate_corpus.py."""

from typing import Any, Literal

from pydantic import Field, field_validator

from clozetag.corpus.settings import ReadSettings
from clozetag.model.encoder.settings import RuntimeName
from clozetag.settings import Settings


class FailOn(Settings):
    """When a run that has published all it could ends with status 3."""

    rejected: float = Field(default=0.05, ge=0, le=1)
    """More than this fraction of the named inputs' rows stand rejected. 0: any row; 1: never."""
    unreadable: bool = True
    """An input is missing or empty, or a source could not be read to its end."""


class AnnotateSettings(ReadSettings):
    input: tuple[str, ...] = Field(min_length=1)
    """Files, folders or globs, as paths or URLs."""
    output: str = Field(min_length=1)
    """The output folder, on a disk or S3."""
    model: str | None = None
    """A folder, URL or MLflow URI. Left out: the output folder's last model, else the starter."""
    prune: bool = False
    """Remove the documents that have left the inputs."""
    force: bool = False
    """Prune even more than 10% of the inputs' documents."""
    dry_run: bool = False
    """Say what would be read, tagged and removed, and write nothing."""
    reread: bool = False
    """Read every source again, even if it seems unchanged."""
    retag: bool = False
    """Tag the inputs' stored documents again, even with the same model."""
    retag_limit: int | None = Field(default=None, ge=0)
    """The most unchanged documents that one run tags again, for a new model or `retag`. Left out: all."""
    store_text: bool | None = None
    """False leaves `sentence` and `excerpt` empty. Left out: as in the folder's last run, else true."""
    fail_on: FailOn = FailOn()
    runtime: RuntimeName = "auto"
    """The encoder's arithmetic. `auto` is the fastest that the model and the hardware allow."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` uses the cluster's GPUs if it has any."""
    actors: int | None = Field(default=None, ge=1)
    """How many copies of the model tag. Left out: one a core, up to four a GPU, as far as memory allows."""
    hang_seconds: float = Field(default=300, gt=0)
    """An actor that takes longer than this for 100,000 characters, or fewer, is taken to hang."""

    @field_validator("input", mode="before")
    @classmethod
    def _as_strings(cls, value: Any) -> Any:
        return [str(url) for url in value] if isinstance(value, list | tuple) else [str(value)]

    @field_validator("output", "model", mode="before")
    @classmethod
    def _as_string(cls, value: Any) -> Any:
        return value if value is None else str(value)

    @field_validator("fail_on", mode="before")
    @classmethod
    def _short_form(cls, value: Any) -> Any:
        """`fail_on=0.2` sets the fraction, and `fail_on=never` switches both conditions off."""
        if isinstance(value, str) and value.lower() == "never":
            return {"rejected": 1, "unreadable": False}
        return {"rejected": value} if isinstance(value, str | int | float) else value
