"""The blocklist that `forget` writes, and the filter that applies it to rows as they are read."""

import hashlib
from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from clozetag.corpus.records import Reject, Row, Source
from clozetag.corpus.rows import text_hash

_EMPTY_TEXT = text_hash("")


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()


class Blocklist(BaseModel):
    """What must never be tagged again, as digests only. A stored format: new fields need defaults."""

    digests: set[str] = set()
    """Of the ids that `forget` was given."""
    ids: dict[str, set[str]] = {}
    """By id field: of each id that is blocked everywhere, and of each source with an id blocked in it."""
    texts: set[str] = set()
    """Of each blocked `text_hash`."""
    unhashed: set[str] = set()
    """Of the blocked ids whose text is not known. It is blocked when a run next reads it."""
    removed: set[str] = set()
    """Of the ids of the documents removed, alone and with their source. They block nothing."""
    files: dict[str, str | None] = {}
    """The version of each forgotten text file, by the digest of its name, which no manifest may hold."""
    hides_excerpts: bool = False
    """A reject with no id may be a forgotten document. False until the blocklist is next applied."""
    applied: bool = True
    """False while forgotten rows may still be in some file."""

    @property
    def needs_applying(self) -> bool:
        """Whether the tables must be checked: 0.1.0 left excerpts, and 0.2.0 the names of text files."""
        return not self.applied or (bool(self.digests) and not self.hides_excerpts)

    def migrate(self, id_fields: Iterable[str]) -> None:
        """Up to 0.2.0 there were `digests` alone, blocked under whichever of `id_fields` was in use."""
        if self.digests and not self.ids:
            self.ids = {name: set(self.digests) for name in id_fields}
            self.texts = self.digests - {digest(_EMPTY_TEXT)}  # The id of a row with none is its text's hash.
            self.unhashed = set(self.digests)

    def block_id(self, id_field: str, doc_id: str, source: str | None = None) -> None:
        self.digests.add(digest(doc_id))
        self.ids.setdefault(id_field, set()).add(digest(source, doc_id) if source else digest(doc_id))

    def block_text(self, hashed: str) -> None:
        if hashed != _EMPTY_TEXT:  # Documents with no text have nothing in common.
            self.texts.add(digest(hashed))

    def blocks_text(self, hashed: str | None) -> bool:
        return bool(self.texts) and hashed is not None and digest(hashed) in self.texts

    def blocks_id(self, id_field: str, source: str, doc_id: str | None) -> bool:
        if not self.ids or doc_id is None:
            return False
        # A text file's id is its name, under any id field.
        blocked = self.ids.values() if doc_id == source else [self.ids.get(id_field, set())]
        return any(digest(doc_id) in ids or digest(source, doc_id) in ids for ids in blocked)

    def blocked_ids(self, source: str, doc_id: str | None, values: Mapping[str, str]) -> list[str]:
        """Those of a row being read. `values` has its ids under other id fields, where it has them."""
        ids = ((name, values.get(name, doc_id)) for name in self.ids)
        return [value for name, value in ids if value and self.blocks_id(name, source, value)]

    def knows(self, doc_id: str, source: str | None) -> bool:
        """Whether the id was forgotten before."""
        if source is None:
            return digest(doc_id) in self.digests or digest(doc_id) in self.removed
        return digest(source, doc_id) in self.removed or bool(self.blocked_ids(source, doc_id, {}))

    def hides_file(self, source: str) -> bool:
        return bool(self.files) and digest(source) in self.files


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
        """Whether the blocklist must be saved."""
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
        if digest(row.doc_id) in forgotten.digests:  # It has moved from the source where it was blocked.
            forgotten.block_id(id_field, row.doc_id, source)
        return True
