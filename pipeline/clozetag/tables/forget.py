"""`clozetag forget`: finding what the ids name, barring it, and removing it from every file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from clozetag.corpus.causes import Cause, cause_code
from clozetag.corpus.formats import FORMATS, suffixes
from clozetag.corpus.listing import Roots
from clozetag.corpus.records import EXCERPT_CHARS
from clozetag.corpus.rows import text_hash
from clozetag.errors import UsageError
from clozetag.services import storage
from clozetag.tables import layout
from clozetag.tables.blocklist import digest
from clozetag.tables.folder import Folder, require_output
from clozetag.tables.journal import journal_files
from clozetag.tables.metadata import READER_VERSION, SourceEntry, new_run_id
from clozetag.tables.store import FileStore
from clozetag.tables.writer import Writer, open_writer

if TYPE_CHECKING:
    import pyarrow as pa

LISTED_SOURCES = 20
_IDS = ["source", "doc_id", "text_hash"]
_CODES_QUOTING_TEXT = {
    cause.code for cause in (Cause.SUPERSEDED, Cause.CRASHED, Cause.RAISED, Cause.TOO_DENSE)
}


class ForgetResult(BaseModel):
    removed: dict[str, int]
    """How many documents each id named."""
    documents: list[dict[str, str]]
    """The `source` and `doc_id` of those, and of the others with one of their texts."""
    unmatched: list[str]
    """Ids that name nothing, and were not forgotten before."""
    dry_run: bool


class _Match(NamedTuple):
    source: str
    doc_id: str
    text_hash: str | None
    """None for a rejected row."""


def forget(
    output: str,
    doc_ids: Iterable[str],
    *,
    sources: Sequence[str] = (),
    all_sources: bool = False,
    dry_run: bool = False,
) -> ForgetResult:
    """Remove the documents with these ids, and all others with their texts, for good."""
    if sources and all_sources:
        raise UsageError("Give --source or --all-sources, not both.")
    store, ids = FileStore(output), list(dict.fromkeys(doc_ids))
    with store.explaining_errors():
        require_output(store)
        if dry_run:
            return _block(Folder(store), ids, sources, all_sources).model_copy(update={"dry_run": True})
        with open_writer(store, new_run_id()) as writer:
            removal = _block(writer, ids, sources, all_sources)
            if not writer.forgotten.applied:
                writer.put(layout.FORGOTTEN, writer.forgotten)
            apply_blocklist(writer)
    return removal


def apply_blocklist(writer: Writer) -> None:
    """Every writer calls this, as `forget` may have been cut short."""
    forgotten = writer.forgotten
    if not forgotten.needs_applying:
        return
    import pyarrow as pa

    from clozetag.tables.merge import merge_part, without_excerpts

    forgotten.hides_excerpts, forgotten.applied = True, False
    entries = dict(writer.entries())

    def is_blocked(row: dict[str, Any]) -> bool:
        # A superseded row's excerpt is its text, and the reject of a whole text file has no id.
        hashed = row.get("text_hash") or (text_hash(row["excerpt"]) if row.get("excerpt") else None)
        id_field = writer.state.id_field(entries.get(row["source"], SourceEntry()))
        return forgotten.blocks_text(hashed) or forgotten.blocks_id(
            id_field, row["source"], row["doc_id"] or row["source"]
        )

    def remaining(table: str, rows: pa.Table) -> pa.Table:
        columns = [name for name in (*_IDS, "excerpt") if name in rows.column_names]
        rows = rows.filter(
            pa.array([not is_blocked(row) for row in rows.select(columns).to_pylist()], pa.bool_())
        )
        if table == "documents":
            return rows
        return without_excerpts(rows, pa.array(map(_may_quote, rows.to_pylist()), pa.bool_()))

    for name in journal_files(writer):
        if any(map(is_blocked, _rows(writer.read(name, _IDS)))):
            writer.store.remove(name)
    for part in list(writer.parts.values()):
        files = {name for name in part.sources if is_blocked({"source": name, "doc_id": name})}
        affected = any(is_blocked(row) or _may_quote(row) for row in _rows(writer.chunks(part, "rejects")))
        for row in filter(is_blocked, _rows(writer.chunks(part, "documents", _IDS))):
            affected = True
            files |= {row["source"]} & {row["doc_id"]}
        if files:
            for name in files:  # An earlier release did not bar the text, so the file is read once more.
                is_current = entries[name].reader == READER_VERSION
                forgotten.files[digest(name)] = entries[name].version if is_current else None
            writer.put(layout.FORGOTTEN, forgotten)
        if affected or files:
            merge_part(writer, part, edit=remaining)
    forgotten.applied = True
    writer.put(layout.FORGOTTEN, forgotten)


def _may_quote(reject: dict[str, Any]) -> bool:
    """Whether nothing shows if an excerpt is of a forgotten document: it has no id, or is part of a text."""
    if reject["doc_id"] is None:
        return bool(reject["excerpt"])
    is_cut = len(reject["excerpt"]) >= EXCERPT_CHARS - 2  # Less a line break at its end.
    return is_cut and cause_code(reject["reason"]) in _CODES_QUOTING_TEXT


def _block(folder: Folder, ids: list[str], sources: Sequence[str], all_sources: bool) -> ForgetResult:
    """Changes `folder.forgotten`, and no file."""
    forgotten, entries = folder.forgotten, dict(folder.entries())
    roots = Roots(folder.state.roots)

    def source_name(given: str) -> str:
        spellings = given, storage.public_name(given), roots.name(storage.public_name(given))
        known = (name for name in spellings if name in entries or forgotten.hides_file(name))
        return next(known, spellings[-1])

    scope = set(map(source_name, sources))
    matches: dict[str, set[_Match]] = {doc_id: set() for doc_id in ids}
    for match in (*_stored(folder, "doc_id", ids), *_unpublished(folder, ids), *_rejected(folder, ids)):
        if not scope or match.source in scope:
            matches[match.doc_id].add(match)
    if not scope and not all_sources:
        _refuse_ambiguous(matches)
    unmatched = [
        doc_id
        for doc_id in ids
        if not matches[doc_id] and not any(forgotten.knows(doc_id, name) for name in scope or [None])
    ]

    for doc_id, found in matches.items():
        for match in found:
            id_field = folder.state.id_field(entries.get(match.source, SourceEntry()))
            forgotten.block_id(id_field, doc_id, match.source if scope else None)
            if match.text_hash:
                forgotten.block_text(match.text_hash)
        if all_sources and not found:
            for id_field in folder.state.id_fields():
                forgotten.block_id(id_field, doc_id)
        if (found or all_sources) and not scope and not any(match.text_hash for match in found):
            forgotten.unhashed.add(digest(doc_id))

    named = {match for found in matches.values() for match in found}
    hashes = {match.text_hash for match in named if match.text_hash}
    same_text = _stored(folder, "text_hash", list(hashes))
    documents = sorted(one for one in same_text if one in named or forgotten.blocks_text(one.text_hash))
    removed = dict.fromkeys(ids, 0)
    for document in documents:
        forgotten.removed |= {digest(document.doc_id), digest(document.source, document.doc_id)}
        if document in named:
            removed[document.doc_id] += 1
    # An id that matches nothing may yet lie beyond the excerpt of a broken row.
    if named or all_sources or any(row["excerpt"] and not row["doc_id"] for row in _rejects(folder)):
        forgotten.applied = False
    keys = [{"source": document.source, "doc_id": document.doc_id} for document in documents]
    return ForgetResult(removed=removed, documents=keys, unmatched=unmatched, dry_run=False)


def _refuse_ambiguous(matches: dict[str, set[_Match]]) -> None:
    lines = []
    for doc_id, found in matches.items():
        texts: dict[str, set[str]] = {match.source: set() for match in found}
        for match in found:
            texts[match.source] |= {match.text_hash} if match.text_hash else set()
        # Nothing shows that a rejected row has the text of a document elsewhere.
        if len({frozenset(hashes or [name]) for name, hashes in texts.items()}) > 1:
            lines.append(f"The id {doc_id!r} names different texts in {len(texts):,} sources:")
            for name in sorted(texts)[:LISTED_SOURCES]:
                lines.append(f"  {name} ({f'text_hash {min(texts[name])}' if texts[name] else 'rejected'})")
            if len(texts) > LISTED_SOURCES:
                lines.append("  and more, which --all-sources --dry-run lists")
    if lines:
        lines.append("Nothing was removed. Choose with --source SOURCE, or take all with --all-sources.")
        raise UsageError("\n".join(lines))


def _stored(folder: Folder, column: str, values: list[str]) -> Iterator[_Match]:
    for part in folder.parts.values():
        yield from _matching(folder.chunks(part, "documents", _IDS), column, values)


def _unpublished(folder: Folder, ids: list[str]) -> Iterator[_Match]:
    for name in journal_files(folder):
        yield from set(_matching(folder.read(name, _IDS), "doc_id", ids))


def _rejected(folder: Folder, ids: list[str]) -> Iterator[_Match]:
    """A broken row whose id could not be read counts if its excerpt shows the id as a JSON member."""
    wanted, entries = set(ids), dict(folder.entries())
    for row in _rejects(folder):
        shown = [row["doc_id"]]
        if row["doc_id"] is None:
            id_field = re.escape(folder.state.id_field(entries.get(row["source"], SourceEntry())))
            members = re.findall(rf'"{id_field}"\s*:\s*(?:"([^"]+)"|(\d+))', row["excerpt"], re.IGNORECASE)
            shown = [text or number for text, number in members]
            if FORMATS.get(suffixes(row["source"])[0]) == "txt":
                shown = [row["source"]]
        yield from (_Match(row["source"], doc_id, None) for doc_id in wanted.intersection(shown))


def _rejects(folder: Folder) -> Iterator[dict[str, Any]]:
    for part in folder.parts.values():
        yield from _rows(folder.chunks(part, "rejects", ["source", "doc_id", "excerpt"]))


def _matching(chunks: Iterable["pa.Table"], column: str, values: list[str]) -> Iterator[_Match]:
    from clozetag.tables.database import among

    return (_Match(**row) for row in _rows(chunk.filter(among(chunk[column], values)) for chunk in chunks))


def _rows(chunks: Iterable["pa.Table"]) -> Iterator[dict[str, Any]]:
    return (row for chunk in chunks for row in chunk.to_pylist())
