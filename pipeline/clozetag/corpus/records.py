"""What reading a corpus yields."""

import datetime
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clozetag.corpus.causes import Reason

EXCERPT_CHARS = 200


@dataclass(frozen=True, slots=True)
class Source:
    """One input file."""

    name: str
    """The `source` column: an absolute path or URL less any credential, or a path under a named root."""
    url: str = field(repr=False)
    """What to open. It may hold a secret, so it is never stored or shown."""
    size: int | None
    version: str | None
    """Changes when the file does (size with time, or ETag). None where the store cannot say."""


@dataclass(slots=True)  # Frozen, it would take a fifth of the time of reading a short row.
class Row:
    """A document as read. `position` is its line or row, from 1."""

    position: int
    doc_id: str
    text: str = field(repr=False)
    text_hash: str
    date: datetime.date | None
    fields: dict[str, str] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Reject:
    """A row that cannot be tagged or, with `ends_source`, the point where a file stopped being readable."""

    position: int | None
    doc_id: str | None
    reason: str
    """The cause and the remedy. Never holds the corpus's text, so it may be logged."""
    excerpt: str = field(repr=False)
    ends_source: bool = False
    joined: bool = False
    """It may be several rows on one line, of which `doc_id` names the first."""


class Record(NamedTuple):
    """A row as its format gives it."""

    position: int
    values: dict[str, Any]
    raw: str
    """The row as stored, for a reject's excerpt."""


def replace_surrogates(text: str) -> str:
    """Each lone surrogate becomes U+FFFD, so that the text can be stored and its offsets hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def excerpt_of(raw: str) -> str:
    return replace_surrogates(raw[:EXCERPT_CHARS].rstrip("\r\n"))


def reject(
    position: int | None,
    reason: Reason,
    raw: str = "",
    doc_id: str | None = None,
    *,
    ends_source: bool = False,
    joined: bool = False,
) -> Reject:
    return Reject(position, doc_id, reason, excerpt_of(raw), ends_source, joined)
