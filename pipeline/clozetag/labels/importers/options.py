"""What a user can say about an import."""

from dataclasses import dataclass, field
from typing import Literal

Format = Literal["label-studio", "doccano", "prodigy", "conll", "docbin", "sheet", "clozetag"]
Empty = Literal["none", "skip"]


@dataclass(frozen=True)
class Options:
    """Each is the flag of that name."""

    format: Format | None = None
    ontology: str | None = None
    events: tuple[str, ...] = ()
    rename: dict[str, str] = field(default_factory=dict)
    drop: tuple[str, ...] = ()
    annotator: str | None = None
    empty: Empty | None = None
    partial: bool = False
    skip_bad: bool = False
    text_field: str | None = None
    tag_column: int | None = None
    spans_key: str | None = None
    encoding: str = "utf-8"
