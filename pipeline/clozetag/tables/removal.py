"""Rewriting parts without their forgotten or pruned rows."""

from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clozetag.corpus.causes import Cause, cause_code
from clozetag.corpus.records import EXCERPT_CHARS
from clozetag.corpus.rows import text_hash
from clozetag.tables import layout
from clozetag.tables.blocklist import digest
from clozetag.tables.database import among
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.merge import merge_part, without_excerpts
from clozetag.tables.metadata import READER_VERSION, SourceEntry
from clozetag.tables.run_history import recent_records, without_forgotten_files
from clozetag.tables.schemas import iter_rows
from clozetag.tables.writer import Writer

_CODES_QUOTING_TEXT = {
    cause.code for cause in (Cause.SUPERSEDED, Cause.CRASHED, Cause.RAISED, Cause.TOO_DENSE)
}


def prune(writer: Writer, sources: Collection[str]) -> None:
    """Remove the documents that have left `sources`."""

    def remaining(table: str, rows: pa.Table) -> pa.Table:
        if table == "rejects":
            return rows
        return rows.filter(pc.or_(rows["in_source"], pc.invert(among(rows["source"], sources))))

    for part in list(writer.parts.values()):
        if any(name in sources for name in part.sources):
            merge_part(writer, part, edit=remaining)


def apply_blocklist(writer: Writer) -> None:
    """Remove blocked rows from every file. Any writer may have to finish an interrupted `forget`."""
    forgotten = writer.forgotten
    forgotten.hides_excerpts, forgotten.applied = True, False
    entries = dict(writer.entries())

    def is_blocked(row: dict[str, Any]) -> bool:
        # A superseded row's excerpt is its text, and the reject of a whole text file has no id.
        hashed = row.get("text_hash") or (text_hash(row["excerpt"]) if row.get("excerpt") else None)
        id_field = writer.state.id_field(entries.get(row["source"], SourceEntry()))
        doc_id = row["doc_id"] or row["source"]
        return forgotten.blocks_text(hashed) or forgotten.blocks_id(id_field, row["source"], doc_id)

    def remaining(table: str, rows: pa.Table) -> pa.Table:
        columns = [name for name in (*ID_COLUMNS, "excerpt") if name in rows.column_names]
        kept = [not is_blocked(row) for row in rows.select(columns).to_pylist()]
        rows = rows.filter(pa.array(kept, pa.bool_()))
        if table == "documents":
            return rows
        return without_excerpts(rows, pa.array(map(_may_quote, rows.to_pylist()), pa.bool_()))

    for name in writer.journal_files():
        if any(map(is_blocked, iter_rows(writer.read(name, ID_COLUMNS)))):
            writer.store.remove(name)
    for part in list(writer.parts.values()):
        files = {name for name in part.sources if is_blocked({"source": name, "doc_id": name})}
        affected = any(
            is_blocked(row) or _may_quote(row) for row in iter_rows(writer.chunks(part, "rejects"))
        )
        for row in filter(is_blocked, iter_rows(writer.chunks(part, "documents", ID_COLUMNS))):
            affected = True
            files |= {row["source"]} & {row["doc_id"]}
        if files:
            for name in files:  # An earlier release did not block the text, so the file is read once more.
                is_current = entries[name].reader == READER_VERSION
                forgotten.files[digest(name)] = entries[name].version if is_current else None
            writer.put(layout.FORGOTTEN, forgotten)
        if affected or files:
            merge_part(writer, part, edit=remaining)
    for run, record in recent_records(writer.store, None) if forgotten.files else ():
        if (redacted := without_forgotten_files(record, writer)) != record:
            writer.put(layout.run_file(run.run_id), redacted)
    forgotten.applied = True
    writer.put(layout.FORGOTTEN, forgotten)


def _may_quote(reject: dict[str, Any]) -> bool:
    """Whether nothing shows if an excerpt is of a forgotten document: it has no id, or is part of a text."""
    if reject["doc_id"] is None:
        return bool(reject["excerpt"])
    is_cut = len(reject["excerpt"]) >= EXCERPT_CHARS - 2  # Less a line break at its end.
    return is_cut and cause_code(reject["reason"]) in _CODES_QUOTING_TEXT
