"""How the files of a corpus become documents."""

import codecs
import hashlib
import json
import re
from typing import Any, Literal

from pydantic import Field, field_validator

from clozetag.settings import Settings

Format = Literal["jsonl", "csv", "tsv", "parquet", "txt"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class ReadSettings(Settings):
    text_field: tuple[str, ...] = Field(default=("text",), min_length=1)
    """The field that holds the text. Several are joined by a blank line. A dot reaches into nested rows."""
    id_field: str | None = None
    """The field that holds the id. Left out: `id` where there is one, else the text's hash."""
    date_field: str | None = None
    """The field that holds the date. Left out: a `dt=` or `date=` folder in the path."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2026. Left out, its row is rejected."""
    keep_fields: tuple[str, ...] = ()
    """Fields to copy into `documents.fields`."""
    format: Format | None = None
    """Read every file as this format, whatever its suffix."""
    encoding: str = "utf-8"
    """The encoding of the files, such as cp1252 or utf-16."""
    quotes: Literal["auto", "standard", "literal"] = "auto"
    """In CSV and TSV, `standard` trusts every well-formed quoted cell, and `literal` reads quotes as text."""
    roots: dict[str, str] = Field(default_factory=dict)
    """Names for folders, such as `news: /mnt/news`, which keep `source` the same when the corpus moves."""
    max_document_chars: int = Field(default=20_000_000, ge=1, le=1_000_000_000)
    """A longer row or text file is rejected."""

    def reading_fingerprint(self) -> str:
        """Changes when the same file would give other rows."""
        # Output folders store this. Defaults are left out, so that a release which adds a setting
        # does not have every corpus read again. Roots rename sources, and change no row.
        chosen = self.model_dump(include=set(ReadSettings.model_fields) - {"roots"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()[:16]

    @field_validator("text_field", "keep_fields", mode="before")
    @classmethod
    def _names(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [name.strip() for name in value.split(",") if name.strip()]
        return () if value is None else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str) -> str:
        try:
            "a".encode(value)
        except LookupError:
            raise ValueError(f"{value!r} is not an encoding; try utf-8, cp1252 or utf-16") from None
        return codecs.lookup(value).name

    @field_validator("roots", mode="before")
    @classmethod
    def _pairs(cls, value: Any) -> Any:
        pairs = [value] if isinstance(value, str) else value
        if isinstance(pairs, list | tuple):
            return dict(str(pair).partition("=")[::2] for pair in pairs)
        return {} if value is None else value

    @field_validator("roots")
    @classmethod
    def _named_roots(cls, roots: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"\w[\w.-]*", name) and place for name, place in roots.items()):
            raise ValueError("a root is a word and a folder, such as news=/mnt/news")
        return roots
