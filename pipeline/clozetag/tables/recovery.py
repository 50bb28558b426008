"""Opening an output folder for writing: take the lease, recover, and check or create the tables."""

import contextlib
import glob
from collections.abc import Iterator
from importlib import resources

from clozetag.errors import ClozetagError
from clozetag.services.scratch import scratch_folder
from clozetag.tables import layout
from clozetag.tables.folder import check_ownership, read_state
from clozetag.tables.lease import Lease
from clozetag.tables.metadata import Part
from clozetag.tables.store import FileStore
from clozetag.tables.writer import Writer


@contextlib.contextmanager
def open_writer(store: FileStore, run_id: str) -> Iterator[Writer]:
    """Take the lease, finish any interrupted commit, and make the folder if it is new."""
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
                # Recover now, not in the next run: that frees a full disk, and makes the tables consistent.
                with contextlib.suppress(Exception):
                    lease.check()
                    Writer(store, lease, run_id, scratch)
                raise


def _prepare(writer: Writer) -> None:
    _check_files(writer)
    if not any(part.edition for part in writer.parts.values()):
        from clozetag.tables.merge import merge_part

        merge_part(writer, writer.part(0))  # Readers cannot open a table with no file.
    template = resources.files(__package__).joinpath("views.sql").read_text(encoding="utf-8")
    views = template.replace("{folder}", glob.escape(writer.store.name).replace("'", "''")).encode()
    if writer.store.read(layout.VIEWS) != views:
        writer.put(layout.VIEWS, views)


def _check_files(writer: Writer) -> None:
    """No manifest may describe deleted files, and no stray file may duplicate rows."""
    strays = writer.table_files()
    for part in [part for part in writer.parts.values() if part.edition]:
        expected = part.table_files()
        missing, strays = expected - strays, strays - expected
        if missing == expected:
            writer.store.remove(part.index_file)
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
