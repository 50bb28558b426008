"""What passes between the driver and whatever tags for it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class DocumentBatch:
    id: int
    """Random, as it also tells apart the journal rows of different runs."""
    documents: "pa.Table" = field(repr=False)
    """source, doc_id, text_hash and text."""
    chars: int
    store_text: bool

    @classmethod
    def of(cls, rows: Sequence[tuple[str, ...]], chars: int, store_text: bool) -> "DocumentBatch":
        import pyarrow as pa

        from clozetag.tables.schemas import table_of

        schema = pa.schema(dict.fromkeys(["source", "doc_id", "text_hash", "text"], pa.string()))
        return cls(secrets.randbits(63), table_of(rows, schema), chars, store_text)


@dataclass(frozen=True)
class TaggedBatch:
    id: int
    rows: "pa.Table" = field(repr=False)
    """In the journal's schema."""
    seconds: float = 0.0
    peak_memory: int = 0
    """Of the process that tagged, in bytes."""


class Pool(Protocol):
    """Tags batches, each exactly once, in any order."""

    size: int
    startup_seconds: float

    def expect(self, words: int) -> None:
        """That much work is about to be submitted."""

    def submit(self, batch: DocumentBatch) -> None:
        """Never waits for the tagging."""

    def take(self) -> TaggedBatch | None:
        """A finished batch, or None if none came within a moment."""
