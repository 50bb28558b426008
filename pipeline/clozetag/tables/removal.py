"""Pruning, and store_text=false."""

from collections.abc import Collection

from clozetag.tables.writer import Writer


def prune(writer: Writer, sources: Collection[str]) -> None:
    """Remove the documents that have left `sources`."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from clozetag.tables.database import among
    from clozetag.tables.merge import merge_part

    def remaining(table: str, rows: pa.Table) -> pa.Table:
        if table == "rejects":
            return rows
        return rows.filter(pc.or_(rows["in_source"], pc.invert(among(rows["source"], sources))))

    for part in list(writer.parts.values()):
        if any(name in sources for name in part.sources):
            merge_part(writer, part, edit=remaining)


def scrub_text(writer: Writer) -> None:
    """Under store_text=false, empty the sentences and excerpts that earlier runs stored."""
    for part in list(writer.parts.values()):
        if not writer.state.store_text and any(entry.store_text for entry in part.sources.values()):
            from clozetag.tables.merge import merge_part

            merge_part(writer, part)
