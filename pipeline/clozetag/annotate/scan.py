"""The first pass over a part's sources: keeps each row's id, hash and size, but not its text."""

import re
import zlib
from collections import Counter
from typing import IO, Any

from clozetag.annotate.plan import PartPlan, RunPlan, size_of
from clozetag.annotate.prefetch import Items, read_sources
from clozetag.annotate.progress import Progress
from clozetag.corpus.causes import Cause
from clozetag.corpus.records import Reject, Row, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.tables.blocklist import BlocklistFilter, unquoted_id
from clozetag.tables.metadata import MAX_BAD_ROWS, READER_VERSION, SourceEntry
from clozetag.tables.schemas import GROUP_BYTES, REJECTS, SCANNED, table_of
from clozetag.tables.spill import SpillBuffer

CHUNK_ROWS = 32 * 1024
# Such a reject has the id of its first row only.
_SEVERAL_ROWS = re.compile(r"lines \d+ to \d+|" + re.escape(Cause.EXTRA_JSON.template.partition("{")[0]))


class Scanner:
    def __init__(
        self,
        plan: RunPlan,
        blocklist: BlocklistFilter,
        rows: IO[bytes],
        rejects: IO[bytes],
        progress: Progress,
    ) -> None:
        self.entries: dict[str, SourceEntry] = {}
        self.reinterpreted: set[str] = set()
        self.rows, self.rejects = SpillBuffer(rows), SpillBuffer(rejects)
        self.forgotten = self._size = 0
        self._folder, self._settings = plan.folder, plan.source_settings
        self._blocklist, self._progress = blocklist, progress
        self._rows: list[tuple[Any, ...]] = []
        self._rejects: list[tuple[Any, ...]] = []

    def read(self, part: PartPlan) -> None:
        known = self._folder.part(part.number).sources

        def settings_of(name: str) -> ReadSettings:
            """A row's ids under other id fields are read as extra `keep_fields`."""
            settings = self._settings.of(name)
            others = {*self._folder.forgotten.ids, self._former_field(name, known.get(name))}
            others -= {None, settings.id_field or "id", *settings.keep_fields}
            keep_fields = (*settings.keep_fields, *others)
            return settings.model_copy(update={"keep_fields": keep_fields}) if others else settings

        for source, items in read_sources(part.sources, settings_of):
            if entry := self._read_source(source, items, known.get(source.name)):
                self.entries[source.name] = entry
            self._progress.read(sources=1)
        self.entries |= {name: known[name].as_gone() for name in part.gone}
        self._flush()

    def _former_field(self, name: str, known: SourceEntry | None) -> str | None:
        """The id field of the source's stored documents, if it is not this run's."""
        if not known or not (known.documents or known.departed):
            return None
        former = self._folder.state.id_field(known)
        return None if former == (self._settings.of(name).id_field or "id") else former

    def _read_source(self, source: Source, items: Items, known: SourceEntry | None) -> SourceEntry | None:
        """None for a forgotten text file, which no manifest may name."""
        name, settings = source.name, self._settings.of(source.name)
        old, id_field = known or SourceEntry(reader=READER_VERSION), settings.id_field or "id"
        former_field = self._former_field(name, known)
        mixed_ids = old.mixed_ids or former_field is not None
        any_row, has_rejects, complete, hidden_file = False, False, True, False
        bad_rows: list[int] = []
        malformed = False
        for item in items:
            if isinstance(item, Reject):
                has_rejects, complete = True, complete and not item.ends_source
            else:
                any_row = True
            if self._blocklist.is_blocked(source, id_field, item):
                self.forgotten += 1
                hidden_file = item.doc_id in (name, None)
            elif isinstance(item, Reject):
                malformed, excerpt = True, self._blocklist.excerpt(item, id_field)
                self._rejects.append((name, item.position, item.doc_id, item.reason, excerpt))
                is_several = item.joined or _SEVERAL_ROWS.match(item.reason)
                is_unknown = item.doc_id is None or mixed_ids or is_several
                if is_unknown and len(bad_rows) <= MAX_BAD_ROWS:
                    bad_rows.append(zlib.crc32(f"{item.doc_id} {item.excerpt}".encode(errors="replace")))
            else:
                former_id = item.fields.get(former_field) if former_field else None
                self._add(name, item, settings, former_id or (None if old.reader else unquoted_id(item)))
            if len(self._rows) + len(self._rejects) >= CHUNK_ROWS or self._size >= GROUP_BYTES:
                self._flush()
        if hidden_file and not known:
            return None

        # An export that failed leaves an empty file, or one of which nothing can be read.
        is_blank = complete and not any_row and bool(old.documents)
        if is_blank:
            self._rejects.append((name, None, None, Cause.EMPTIED.reason(), ""))
            complete = False
        fingerprint = self._settings.fingerprint(name)
        is_unchanged = complete and source.version is not None and source.version == old.version
        if is_unchanged and (old.reading, old.reader) != (fingerprint, READER_VERSION):
            self.reinterpreted.add(name)
        suspects = Counter(bad_rows) - Counter(old.bad_rows)
        return SourceEntry(
            source.version if complete else None,
            size_of(source),
            fingerprint,
            complete,
            store_text=self._folder.state.store_text,
            reader=READER_VERSION,
            emptied=is_blank and not has_rejects,
            mixed_ids=mixed_ids,
            bad_rows=tuple((Counter(bad_rows) - suspects).elements()),
            suspect_rows=tuple(suspects.elements()),
            malformed=malformed,
            moved_from=old.moved_from if malformed else (),
            retag=old.retag,
        )

    def _add(self, name: str, row: Row, settings: ReadSettings, former_id: str | None) -> None:
        fields = {key: value for key, value in row.fields.items() if key in settings.keep_fields}
        sizes = len(row.text), len(row.text.split())
        self._rows.append(
            (name, row.position, row.doc_id, row.text_hash, row.date, fields, *sizes, former_id)
        )
        self._size += len(row.doc_id) + sum(map(len, row.fields.values()))

    def _flush(self) -> None:
        self.rows.append(table_of(self._rows, SCANNED))
        self.rejects.append(table_of(self._rejects, REJECTS))
        self._progress.read(documents=len(self._rows))
        self._rows, self._rejects, self._size = [], [], 0
