"""The commit protocol of an output folder, which a crash at any moment leaves consistent.

Every file is written under `staged`, then moved into place. A part is published in three steps:

1. its four table files are staged, under the name of a new edition;
2. its manifest, which names that edition, is moved into place: this is the commit;
3. the table files are moved into place.

The next writer deletes what is staged but not committed, and finishes step 3 for the rest. That also fences
off a writer who wakes up after losing the lease: the files that it meant to move are gone.
"""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from clozetag.tables import layout
from clozetag.tables.folder import Folder
from clozetag.tables.lease import Lease
from clozetag.tables.metadata import Part
from clozetag.tables.store import FileStore


class Writer(Folder):
    """The holder of the lease. Get one from `recovery.open_writer`."""

    def __init__(self, store: FileStore, lease: Lease, run_id: str, scratch: Path) -> None:
        self.run_id = run_id
        self.scratch = scratch
        self._lease = lease
        self._editions = itertools.count()
        # Before the manifests are read, so that no earlier writer can commit after that.
        for name in store.paths(layout.STAGED):
            if not name.endswith(layout.TABLES):
                store.remove(name)
        super().__init__(store)
        for part in self.parts.values():
            if self.unpublished(part):
                self._publish(part)
        for name in self.staged:
            store.remove(name)
        self.staged.clear()

    def new_edition(self) -> str:
        return f"{self.run_id}-{next(self._editions):06d}"

    def put(self, name: str, content: bytes | BaseModel) -> None:
        """Replace one file, atomically."""
        with self.replacing(name) as file:
            file.write(content if isinstance(content, bytes) else content.model_dump_json().encode())

    @contextlib.contextmanager
    def replacing(self, name: str) -> Iterator[IO[bytes]]:
        temporary = layout.staged_file(self.new_edition(), "draft")
        with self.store.writing(temporary) as file:
            yield file
        self._lease.check()
        self.store.move(temporary, name)

    def write_manifest(self, part: Part) -> None:
        """Replace a part's manifest, and leave its files."""
        self.put(layout.manifest_file(part.number), part)
        self.parts[part.number] = part

    def commit(self, part: Part) -> None:
        """Publish a part whose table files are staged under `part.edition`."""
        if (old := self.parts.get(part.number)) and old.edition:
            self.store.remove(old.index_file)
        self.write_manifest(part)
        self.staged |= {layout.staged_file(part.edition, table) for table in layout.TABLES}
        self._publish(part)

    def drop_journal(self, number: int) -> None:
        for name in self.journal_files(number):
            self.store.remove(name)

    def drop_stale_journals(self) -> None:
        """Those of another model, and those of parts that have since been published."""
        unfinished = (p for p in self.parts.values() if not all(e.complete for e in p.sources.values()))
        resumable = tuple(self.journal_prefix(part.number) for part in unfinished)
        for name in self.journal_files():
            if not name.startswith(resumable):
                self.store.remove(name)

    def _publish(self, part: Part) -> None:
        for table in self.unpublished(part):
            staged = layout.staged_file(part.edition, table)
            self.store.move(staged, layout.table_file(table, part.number))
            self.staged.remove(staged)
