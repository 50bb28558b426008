"""The only ways in which anything leaves the tables: pruning, forgetting, and store_text=false."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from clozetag.output import layout
from clozetag.output.folder import require_output
from clozetag.output.journal import journal_files
from clozetag.output.records import Forgotten, digest, new_run_id
from clozetag.output.store import Store
from clozetag.output.writer import Writer, open_writer

if TYPE_CHECKING:
    import pyarrow as pa


def prune(writer: Writer, sources: Collection[str]) -> None:
    """Remove the documents that have left `sources`."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from clozetag.output.fold import fold
    from clozetag.output.keys import among

    def departed(table: str, rows: pa.Table) -> pa.Array:
        if table == "rejects":
            return pa.repeat(False, len(rows))
        return pc.and_not(among(rows["source"], sources), rows["in_source"])

    for part in list(writer.parts.values()):
        if any(name in sources for name in part.sources):
            fold(writer, part, drop=departed)


def scrub_text(writer: Writer) -> None:
    """Under store_text=false, empty the sentences and excerpts that earlier runs stored."""
    for part in list(writer.parts.values()):
        if not writer.state.store_text and any(entry.store_text for entry in part.sources.values()):
            from clozetag.output.fold import fold

            fold(writer, part)


def forget(output: str, doc_ids: Iterable[str]) -> dict[str, int]:
    """Remove these ids from every file, for good. Returns how many documents each of them had."""
    store = Store(output)
    with store.explaining_errors():
        require_output(store)
        with open_writer(store, new_run_id()) as writer:
            doc_ids = list(doc_ids)
            digests = writer.forgotten.digests | set(map(digest, doc_ids))
            writer.forgotten = Forgotten(digests=digests, applied=False)
            writer.put(layout.FORGOTTEN, writer.forgotten)
            removed = finish_forgetting(writer)
    return {doc_id: removed.count(doc_id) for doc_id in doc_ids}


def finish_forgetting(writer: Writer) -> list[str]:
    """Every writer calls this, as `forget` may have been cut short. Returns the ids of documents removed."""
    if writer.forgotten.applied:
        return []
    import pyarrow as pa

    from clozetag.output.fold import fold

    def forgotten(_: str, rows: pa.Table) -> pa.Array:
        return pa.array(map(writer.forgotten.holds, rows["doc_id"].to_pylist()), pa.bool_())

    def may_quote_them(rejects: pa.Table) -> bool:
        rows = rejects.to_pylist()
        return any(
            writer.forgotten.holds(row["doc_id"]) or (row["excerpt"] and not row["doc_id"]) for row in rows
        )

    for name in journal_files(writer):
        if _forgotten_ids(writer, writer.read(name, ["doc_id"])):
            writer.store.remove(name)
    removed = []
    for part in list(writer.parts.values()):
        documents = _forgotten_ids(writer, writer.chunks(part, "documents", ["doc_id"]))
        if documents or any(map(may_quote_them, writer.chunks(part, "rejects", ["doc_id", "excerpt"]))):
            fold(writer, part, drop=forgotten)
            removed += documents
    writer.forgotten.applied = True
    writer.put(layout.FORGOTTEN, writer.forgotten)
    return removed


def _forgotten_ids(writer: Writer, chunks: Iterable["pa.Table"]) -> list[str]:
    ids = (doc_id for chunk in chunks for doc_id in chunk["doc_id"].to_pylist())
    return list(filter(writer.forgotten.holds, ids))
