"""What a run has learnt about one part, and `merge_part` applies to it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from clozetag.tables.metadata import SourceEntry
from clozetag.tables.spill import SpillBuffer


@dataclass
class PartUpdate:
    """Some of a part's sources, as just read. The chunks can be read again."""

    entries: dict[str, SourceEntry] = field(default_factory=dict)
    documents: Iterable[pa.Table] = ()
    """Each key once, in the schema `SCANNED`."""
    rejects: Iterable[pa.Table] = ()
    reinterpreted: set[str] = field(default_factory=set)
    """The sources that are unchanged but were read another way, so that a position names the same row."""
    moved_in: dict[str, SpillBuffer] = field(default_factory=dict)
    """By table, the stored rows of the documents that moved here, under their new keys."""
    moved_in_lacks_text: bool = False
    moved_out: Iterable[pa.Table] = ()
    """The `source` and `doc_id` of stored documents whose rows are now under another key."""

    def with_moved_in(
        self, stored: Iterable[pa.Table], table: str, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        moved = (chunk.select(columns) if columns else chunk for chunk in self.moved_in.get(table, ()))
        return itertools.chain(stored, moved)
