"""Changing an output folder, so that a kill at any moment leaves it whole.

Every file is written under `staged`, then moved into place. A part is published in three steps:

1. its four table files are staged, under the name of a new edition;
2. its ledger, which names that edition, is moved into place: this is the commit;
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

from clozetag.errors import ClozetagError
from clozetag.services.scratch import scratch_folder
from clozetag.tables import layout
from clozetag.tables.folder import Folder, check_ownership, read_state
from clozetag.tables.lease import Lease
from clozetag.tables.metadata import Part
from clozetag.tables.store import FileStore
from clozetag.tables.views import views_sql


class Writer(Folder):
    """The holder of the lease. Get one from `open_writer`."""

    def __init__(self, store: FileStore, lease: Lease, run_id: str, scratch: Path) -> None:
        self.run_id = run_id
        self.scratch = scratch
        self._lease = lease
        self._editions = itertools.count()
        # Before the ledgers are read, so that no earlier writer can commit after that.
        for name in store.names(layout.STAGED):
            if not name.endswith(layout.TABLES):
                store.remove(f"{layout.STAGED}/{name}")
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
        """Replace a part's ledger, and leave its files."""
        self.put(layout.manifest_file(part.number), part)
        self.parts[part.number] = part

    def commit(self, part: Part) -> None:
        """Publish a part whose table files are staged under `part.edition`."""
        if (old := self.parts.get(part.number)) and old.edition:
            self.store.remove(layout.index_file(old.number, old.edition))
        self.write_manifest(part)
        self.staged |= {layout.staged_file(str(part.edition), table) for table in layout.TABLES}
        self._publish(part)

    def _publish(self, part: Part) -> None:
        for table in self.unpublished(part):
            staged = layout.staged_file(str(part.edition), table)
            self.store.move(staged, layout.table_file(table, part.number))
            self.staged.remove(staged)


@contextlib.contextmanager
def open_writer(store: FileStore, run_id: str) -> Iterator[Writer]:
    """Take the lease, finish what the last writer left undone, and make the folder if it is new."""
    check_ownership(store)
    read_state(store)  # Refuses a later release's folder before anything is written to it.
    with scratch_folder() as scratch:
        lease = Lease(store, run_id, scratch)
        with lease.held():
            writer = Writer(store, lease, run_id, scratch)
            try:
                _prepare(writer)
                yield writer
            except BaseException:
                # Recover now rather than tomorrow: it frees a full disk, and brings the tables into step.
                with contextlib.suppress(Exception):
                    lease.check()
                    Writer(store, lease, run_id, scratch)
                raise


def _prepare(writer: Writer) -> None:
    _check_files(writer)
    if not any(part.edition for part in writer.parts.values()):
        from clozetag.tables.merge import merge_part

        merge_part(writer, writer.parts.get(0, Part(number=0)))  # A table with no file does not open.
    views = views_sql(writer.store.name).encode()
    if writer.store.read(layout.VIEWS) != views:
        writer.put(layout.VIEWS, views)


def _check_files(writer: Writer) -> None:
    """A ledger must not vouch for rows that someone has deleted, nor a stray file double them."""
    strays = writer.table_files()
    for part in [part for part in writer.parts.values() if part.edition]:
        expected = {layout.table_file(table, part.number) for table in layout.TABLES}
        missing, strays = expected - strays, strays - expected
        if missing == expected:
            writer.store.remove(layout.index_file(part.number, str(part.edition)))
            writer.write_manifest(Part(number=part.number))
        elif missing:
            raise ClozetagError(
                f"{writer.store.name}/{min(missing)} is missing. Restore it, or delete the files of that "
                "name in the other tables too, to have their sources tagged again."
            )
    if strays:
        raise ClozetagError(
            f"{writer.store.name}/{min(strays)} is not one of this folder's files, and readers would take "
            "its rows for ours. Move it elsewhere."
        )
