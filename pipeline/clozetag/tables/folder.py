"""Reading an output folder. It takes no lease, and Arrow is imported only to read a table."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from clozetag.errors import ClozetagError, UsageError
from clozetag.tables import layout
from clozetag.tables.blocklist import Blocklist
from clozetag.tables.metadata import FolderState, Part, SourceEntry
from clozetag.tables.store import FileStore

if TYPE_CHECKING:
    import pyarrow as pa

ModelT = TypeVar("ModelT", bound=BaseModel)
# Excludes the backup copies that editors and sync tools leave.
_MANIFEST = re.compile(rf"{layout.PARTS}/part-\d+\.json")


def check_ownership(store: FileStore) -> None:
    """Refuse a non-empty folder that clozetag has not written to."""
    names = store.names()
    foreign = [name for name in names if not name.startswith(".") and name != "lost+found"]
    if foreign and layout.PRIVATE not in names:
        raise UsageError(
            f"{store.name} is not a clozetag output folder: it holds {', '.join(foreign[:3])}, and no "
            f"{layout.PRIVATE} folder. Name a new or empty folder as the output."
        )


def read_state(store: FileStore) -> FolderState:
    state = _read_json(store, layout.STATE, FolderState) or FolderState()
    if state.format_version > layout.FORMAT_VERSION:
        raise UsageError(
            f"{store.name} has output format {state.format_version}, and this release knows up to "
            f"{layout.FORMAT_VERSION}. Upgrade clozetag."
        )
    return state


class Folder:
    """A snapshot of the folder's metadata, taken when it is opened."""

    def __init__(self, store: FileStore) -> None:
        self.store = store
        self.state = read_state(store)
        self.forgotten = _read_json(store, layout.FORGOTTEN, Blocklist) or Blocklist()
        manifests = filter(_MANIFEST.fullmatch, store.paths(layout.PARTS))
        with ThreadPoolExecutor(16) as threads:
            parts = threads.map(lambda name: _read_json(store, name, Part), manifests)
            self.parts = {part.number: part for part in parts if part}
        self.staged = set(store.paths(layout.STAGED))
        self._migrate()

    def _migrate(self) -> None:
        """Fills in, in memory, what releases up to 0.2.0 did not record."""
        id_fields = self.state.id_fields()
        self.forgotten.migrate(id_fields)
        for _, entry in self.entries():
            if not entry.reader:
                entry.mixed_ids = len(id_fields) > 1 and bool(entry.departed)
                if entry.gone and not entry.reading:
                    entry.reading = next(iter(self.state.readings), "")

    @classmethod
    def existing(cls, store: FileStore) -> "Folder":
        require_output(store)
        return cls(store)

    def entries(self) -> Iterator[tuple[str, SourceEntry]]:
        for part in self.parts.values():
            yield from part.sources.items()

    def part(self, number: int) -> Part:
        """An empty one if it is yet to be written."""
        return self.parts.get(number) or Part(number=number)

    def unmatched_parts(self) -> list[int]:
        """Those that may hold one end of a move that is not finished."""
        return sorted(self.parts) if self.state.unmatched is None else self.state.unmatched

    def unpublished(self, part: Part) -> list[str]:
        """The tables whose new file is committed, but still staged."""
        return [table for table in layout.TABLES if layout.staged_file(part.edition, table) in self.staged]

    def chunks(self, part: Part, table: str, columns: Sequence[str] | None = None) -> Iterator["pa.Table"]:
        """The rows that the part's manifest describes."""
        if part.edition is None:
            return iter(())
        if table in self.unpublished(part):
            return self.read(layout.staged_file(part.edition, table), columns)
        return self.read(layout.table_file(table, part.number), columns)

    def read(self, name: str, columns: Sequence[str] | None = None) -> Iterator["pa.Table"]:
        import pyarrow as pa

        from clozetag.tables.schemas import read_parquet

        with self.store.open(name) as file:
            try:
                yield from read_parquet(file, columns)
            except (pa.ArrowInvalid, OSError) as error:
                # Arrow reports a bad page as a bare OSError. Real I/O errors have a subclass or errno.
                if isinstance(error, OSError) and (type(error) is not OSError or error.errno):
                    raise
                raise ClozetagError(
                    f"{self.store.name}/{name} is damaged. Restore it from a copy, or delete the files of "
                    "that name to have their sources tagged again."
                ) from None

    def table_files(self) -> set[str]:
        """The files that a reader's `*.parquet` glob finds."""
        names = (name for table in layout.TABLES for name in self.store.paths(table))
        return {name for name in names if name.endswith(".parquet") and "/." not in name}

    def journal_prefix(self, number: int) -> str:
        """Includes a digest of the model and `store_text`, so that a run resumes only compatible work."""
        variant = hashlib.sha256(f"{self.state.model_id} {self.state.store_text}".encode()).hexdigest()[:16]
        return f"{layout.JOURNAL}/{layout.part_name(number)}.{variant}."

    def journal_files(self, number: int | None = None) -> list[str]:
        """Every file, or those that one part can resume from."""
        prefix = f"{layout.JOURNAL}/part-" if number is None else self.journal_prefix(number)
        return [name for name in self.store.paths(layout.JOURNAL) if name.startswith(prefix)]

    def unfinished_runs(self) -> list[str]:
        """Those that have started since the last one finished."""
        started = self.state.started
        return [] if not started or self.store.read(layout.run_file(started[-1])) else started


def require_output(store: FileStore) -> None:
    if layout.PRIVATE not in store.names():
        raise UsageError(
            f"{store.name} is not a clozetag output folder. Name one that `clozetag annotate --output` wrote."
        )


def _read_json(store: FileStore, name: str, cls: type[ModelT]) -> ModelT | None:
    content = store.read(name)
    try:
        return None if content is None else cls.model_validate_json(content)
    except ValidationError as error:
        raise ClozetagError(
            f"{store.name}/{name} is damaged, or from a later release: {error.errors()[0]['msg']}. "
            "Restore it from a copy, or upgrade clozetag."
        ) from None
