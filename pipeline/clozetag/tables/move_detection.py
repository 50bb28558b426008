"""Finding moved documents: those that have left their source, while another source has their id and text.

Ids from different id fields cannot be compared, so between those the text alone decides.
"""

import tempfile
from collections import deque
from collections.abc import Collection, Mapping

import pyarrow as pa

from clozetag.corpus import file_info
from clozetag.corpus.listing import Roots
from clozetag.tables.database import HASH, KEY, Database
from clozetag.tables.folder import Folder
from clozetag.tables.index import ID, parts_holding
from clozetag.tables.layout import ID_COLUMNS
from clozetag.tables.merge import PartUpdate
from clozetag.tables.metadata import Part, SourceEntry
from clozetag.tables.schemas import DOCUMENTS, REJECTS, table_of
from clozetag.tables.source_check import SourceChecker

_SOURCE = "md5_number_lower(source) AS source_key"
_ROW = f"{KEY}, {HASH}, {ID}, {_SOURCE}"
_SOURCES = pa.schema(
    dict.fromkeys(["source", "in_source_field", "departed_field", "new_field"], pa.string())
    | dict.fromkeys(["is_read", "is_complete", "is_named"], pa.bool_())
)

# `n` is a row's index in its part's `documents`, or in its update if it is not `stored`. `id_field` is ''
# where it is not known. `arrived`: just read, and not stored under that key with that text.
_TABLE = """
CREATE TABLE known (
    part INTEGER, n BIGINT, key UHUGEINT, hash UBIGINT, id UBIGINT, source_key UBIGINT, source_number BIGINT,
    id_field VARCHAR, stored BOOLEAN, is_read BOOLEAN, is_named BOOLEAN, absent BOOLEAN, arrived BOOLEAN
)
"""
_ADD_STORED = """
INSERT INTO known
SELECT $part, stored.n, key, stored.hash, stored.id, stored.source_key, sources.n,
    if(in_source, in_source_field, departed_field), true, is_read, is_named,
    found.key IS NOT NULL OR (rejected.key IS NULL AND (is_complete OR NOT in_source)), false
FROM stored
JOIN sources USING (source_key)
LEFT JOIN found USING (key)
LEFT JOIN (SELECT DISTINCT key FROM rejected) AS rejected USING (key)
WHERE found.hash IS DISTINCT FROM stored.hash
"""
_ADD_FOUND = """
INSERT INTO known
SELECT $part, found.n, key, hash, found.id, found.source_key, sources.n, new_field, false, true, true, false,
    stored.key IS NULL
FROM found JOIN sources USING (source_key) LEFT JOIN stored USING (key, hash)
"""
# Grouped before the join, as thousands of documents may share one text. The repeats of a text with no id
# in one source (HASH, HASH-2) are not moves of each other.
_MATCHED = """
SELECT old.* FROM known AS old
LEFT JOIN (
    SELECT hash, id, min(source_key) AS low, max(source_key) AS high FROM known WHERE {new} GROUP BY hash, id
) AS same_id USING (hash, id)
LEFT JOIN (
    SELECT hash, min(id_field) AS low, max(id_field) AS high FROM known WHERE {new} GROUP BY hash
) AS same_text USING (hash)
WHERE {old} AND (
    same_id.low <> source_key OR same_id.high <> source_key
    OR same_text.low <> id_field OR same_text.high <> id_field
    OR (id_field = '' AND same_text.low IS NOT NULL)
)
"""
# For each arrival, one absent document whose rows it can take.
_ORIGINS = """
CREATE TABLE origins AS
WITH absent AS (
    SELECT hash, id, id_field, {'part': part, 'n': n, 'key': key} AS place FROM known WHERE absent
),
candidates AS (
    SELECT new.part, new.n, 0 AS rank, place FROM known AS new
    JOIN (SELECT hash, id, min(place) AS place FROM absent GROUP BY hash, id) USING (hash, id)
    WHERE arrived
    UNION ALL
    SELECT new.part, new.n, 1, place FROM known AS new
    JOIN (SELECT hash, id_field, min(place) AS place FROM absent GROUP BY hash, id_field) AS old USING (hash)
    WHERE arrived AND old.id_field <> new.id_field
)
SELECT part, n, place.part AS old_part, place.n AS old_n, place.key AS old_key
FROM (SELECT part, n, arg_min(place, rank) AS place FROM candidates GROUP BY part, n)
"""


class MoveDetector:
    """Compares some parts, as their updates will leave them, with the rest of the folder.

    `find` makes two tables in `db`: `moved`, the stored rows that have moved, and `origins`.
    """

    def __init__(self, folder: Folder, db: Database, named: Collection[str]) -> None:
        """The manifests are up to date for the `named` sources. Any other may have changed unseen."""
        self.gone: set[str] = set()
        self.changed: set[str] = set()
        """Both hold only sources that are not named, and share a document with one that is."""
        self._folder, self._db, self._named = folder, db, named
        self._sources: dict[int, list[str]] = {}

    def find(self, updates: Mapping[int, PartUpdate]) -> int:
        """Returns how many documents have moved. With none, the tables may not exist."""
        folder, db = self._folder, self._db
        read = {name: entry for update in updates.values() for name, entry in update.entries.items()}

        def may_have_departures(part: Part) -> bool:
            return any(
                entry.departed
                or (entry.documents and (entry.emptied or name in read or name not in self._named))
                for name, entry in part.sources.items()
            )

        candidates = {part.number for part in folder.parts.values() if may_have_departures(part)}
        if not (updates and candidates):
            return 0
        db.sql(_TABLE)
        for number, update in updates.items():
            self._load(folder.part(number), update)

        entries = [*(entry for _, entry in folder.entries()), *read.values()]
        fields = {self._stored_field(entry) for entry in entries if entry.reading or entry.mixed_ids}
        any_id = len(fields) > 1 or "" in fields
        others = [part for part in folder.parts.values() if part.number not in updates]
        related = parts_holding(folder, others, db, "FROM known WHERE absent", any_id=any_id)
        seen = {part.number for part in related}
        others = [part for part in others if part.number in candidates - seen]
        related += parts_holding(folder, others, db, "FROM known WHERE NOT absent", any_id=any_id)
        for part in related:
            self._load(part, PartUpdate())

        self._check_unnamed()
        if not db.count("FROM known WHERE absent"):
            return 0
        db.sql(f"CREATE TABLE moved AS {_MATCHED.format(old='absent', new='NOT absent')}")
        db.sql(_ORIGINS)
        return db.count("FROM moved")

    def _stored_field(self, entry: SourceEntry) -> str:
        return "" if entry.mixed_ids else self._folder.state.id_field(entry)

    def _load(self, part: Part, update: PartUpdate) -> None:
        db, state, entries, sources = self._db, self._folder.state, part.sources | update.entries, []
        for name, entry in entries.items():
            is_read, old = name in update.entries, part.sources.get(name, entry)
            departed = self._stored_field(old)
            fields = state.id_field(old) if old.complete else departed, departed, state.id_field(entry)
            is_complete = entry.emptied or (is_read and entry.complete)
            sources.append((name, *fields, is_read, is_complete, name in self._named))
        self._sources[part.number] = list(entries)
        db.load("sources", _SOURCES, [table_of(sources, _SOURCES)], f"{_SOURCE}, * EXCLUDE (source, n)")
        stored = self._folder.chunks(part, "documents", [*ID_COLUMNS, "in_source"])
        db.load("stored", DOCUMENTS, stored, f"{_ROW}, in_source")
        db.load("found", DOCUMENTS, update.documents, _ROW)
        db.load("rejected", REJECTS, update.rejects, KEY)
        db.sql(_ADD_STORED, {"part": part.number})
        db.sql(_ADD_FOUND, {"part": part.number})

    def _check_unnamed(self) -> None:
        """A document that such a source held is a copy only if it is still there."""
        db, roots = self._db, Roots(self._folder.state.roots)
        if not db.count("FROM known WHERE NOT is_named"):
            return
        shared = _MATCHED.format(old="NOT absent AND NOT is_named", new="NOT absent AND is_named")
        places = db.rows(f"SELECT DISTINCT part, source_number FROM ({shared})")
        with tempfile.TemporaryFile() as file:
            checker = SourceChecker(self._folder, file)
            for number, index in places:
                name = self._sources[number][index]
                entry = self._folder.parts[number].sources[name]
                state = file_info.compare_version(roots.url(name), entry.version)
                if state == "gone":
                    self.gone.add(name)
                elif state == "changed":
                    deque(checker.rows(name, entry), maxlen=0)
            self.changed, missing = checker.complete, checker.missing(db, "known")
        checked = pa.table({"source": pa.array(self.gone | self.changed, pa.string())})
        db.load("checked", checked.schema, [checked], _SOURCE)
        absent = f"SELECT key FROM ({missing}) SEMI JOIN checked USING (source_key)"
        db.sql(f"UPDATE known SET absent = true WHERE key IN ({absent})")
