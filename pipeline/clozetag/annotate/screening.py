"""Keeping forgotten documents out of a run, and learning the other names under which they come."""

from clozetag.corpus.records import Reject, Row, Source
from clozetag.corpus.rows import text_hash
from clozetag.tables.blocklist import Blocklist, digest


def unquoted_id(row: Row) -> str | None:
    """The id that 0.1.0 gave a TSV row with none, whose text it took out of its quotes."""
    if not (row.text[:1] == '"' == row.text[-1:] and row.doc_id.startswith(row.text_hash)):
        return None
    return text_hash(row.text[1:-1].replace('""', '"')) + row.doc_id.removeprefix(row.text_hash)


class BlocklistFilter:
    def __init__(self, forgotten: Blocklist) -> None:
        self._forgotten = forgotten
        self._before = forgotten.model_copy(deep=True)

    @property
    def has_changed(self) -> bool:
        """Whether the record must be saved."""
        return self._forgotten != self._before

    def is_blocked(self, source: Source, id_field: str, item: Row | Reject) -> bool:
        forgotten = self._forgotten
        if not forgotten.digests:
            return False
        if isinstance(item, Reject):
            blocked = bool(forgotten.blocked_ids(source.name, item.doc_id or source.name, {}))
        else:
            blocked = self._blocks_row(source.name, id_field, item)
        if blocked and item.doc_id in (source.name, None):
            forgotten.files[digest(source.name)] = source.version
        return blocked

    def excerpt(self, reject: Reject, id_field: str) -> str:
        """A broken row does not show the id under which it may have been forgotten."""
        return "" if self._forgotten.ids.keys() - {id_field} else reject.excerpt

    def _blocks_row(self, source: str, id_field: str, row: Row) -> bool:
        forgotten = self._forgotten
        ids = forgotten.blocked_ids(source, row.doc_id, row.fields | {id_field: row.doc_id})
        if self._before.unhashed:
            ids += forgotten.blocked_ids(source, unquoted_id(row), {})
            if unhashed := self._before.unhashed.intersection(map(digest, ids)):
                forgotten.block_text(row.text_hash)
                forgotten.unhashed -= unhashed
                forgotten.applied = False  # The text may be stored under another id.
        if ids or not forgotten.blocks_text(row.text_hash):
            return bool(ids)
        if (
            digest(row.doc_id) in forgotten.digests
        ):  # It has moved from the one source where its id was barred.
            forgotten.block_id(id_field, row.doc_id, source)
        return True
