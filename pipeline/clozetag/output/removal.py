"""Pruning, and store_text=false."""

from collections.abc import Collection

from clozetag.output.writer import Writer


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
