"""`clozetag forget`: find the documents with the given ids, block them, and remove them."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic import BaseModel

from clozetag.corpus.formats import FORMATS, suffixes
from clozetag.corpus.listing import Roots
from clozetag.errors import UsageError
from clozetag.services import storage
from clozetag.tables import layout
from clozetag.tables.blocklist import digest
from clozetag.tables.database import among
from clozetag.tables.folder import Folder, require_output
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.metadata import SourceEntry, new_run_id
from clozetag.tables.recovery import open_writer
from clozetag.tables.removal import apply_blocklist
from clozetag.tables.schemas import iter_rows
from clozetag.tables.store import FileStore

LISTED_SOURCES = 20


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
            result = _block(writer, ids, sources, all_sources)
            if not writer.forgotten.applied:
                writer.put(layout.FORGOTTEN, writer.forgotten)
            if writer.forgotten.needs_applying:
                apply_blocklist(writer)
    return result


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
    journal = (chunk for name in folder.journal_files() for chunk in folder.read(name, ID_COLUMNS))
    tagged = _matching(itertools.chain(_chunks(folder, "documents"), journal), "doc_id", ids)
    for match in (*tagged, *_rejected(folder, ids)):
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
    same_text = _matching(_chunks(folder, "documents"), "text_hash", hashes)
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
    return iter_rows(_chunks(folder, "rejects", ["source", "doc_id", "excerpt"]))


def _chunks(folder: Folder, table: str, columns: Sequence[str] = ID_COLUMNS) -> Iterator[pa.Table]:
    return (chunk for part in folder.parts.values() for chunk in folder.chunks(part, table, columns))


def _matching(chunks: Iterable[pa.Table], column: str, values: Collection[str]) -> set[_Match]:
    return {
        _Match(**row) for row in iter_rows(chunk.filter(among(chunk[column], values)) for chunk in chunks)
    }
