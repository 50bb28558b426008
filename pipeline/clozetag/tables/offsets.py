"""For `verify`: reading the sources again, to compare each document's text and each mention's offsets."""

import hashlib
import itertools
import tempfile
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from clozetag.tables.database import Database, among
from clozetag.tables.folder import Folder
from clozetag.tables.metadata import Part
from clozetag.tables.source_check import SourceChecker

SHOWN_IDS = 20

_MENTIONS_IN_ORDER = """
SELECT source_number, position, hash, start_char, end_char, text
FROM documents LEFT JOIN (FROM events UNION ALL FROM entities) USING (key, hash)
WHERE in_source AND source_number IS NOT NULL
ORDER BY source_number, position, hash
"""


@dataclass
class Comparison:
    mentions: int = 0
    not_compared: int = 0
    wrong: Counter[str] = field(default_factory=Counter)
    differing: Counter[str] = field(default_factory=Counter)
    """By source, the documents that it holds with another text, or not at all."""
    differing_ids: dict[str, list[str]] = field(default_factory=dict)
    """The first of those."""


def compare_with_sources(folder: Folder, part: Part, names: Sequence[str], db: Database) -> Comparison:
    """`db` holds the part's three tables, and `source_number` is a place in `names`."""
    comparison, answer = Comparison(), db.sql(_MENTIONS_IN_ORDER)
    stored = itertools.chain.from_iterable(iter(lambda: answer.fetchmany(10_000), []))
    with tempfile.TemporaryFile() as file:
        checker = SourceChecker(folder, file)
        for number, of_source in itertools.groupby(stored, itemgetter(0)):
            rows = checker.rows(names[number], part.sources[names[number]])
            row = next(rows, None)
            for (position, text_hash), mentions in itertools.groupby(of_source, itemgetter(1, 2)):
                while row and row.position < position:
                    row = next(rows, None)
                if row is None or _md5_number(row.text_hash) >> 64 != text_hash:
                    comparison.not_compared += 1
                    continue
                for *_, start, end, text in mentions:
                    comparison.mentions += text is not None
                    if text is not None and _md5_number(row.text[start:end]) != text:
                        comparison.wrong[names[number]] += 1
            deque(rows, maxlen=0)
        missing = f"SELECT n FROM ({checker.missing(db, 'documents')}) WHERE in_source"
    for chunk in db.pick(folder.chunks(part, "documents", ["source", "doc_id"]), missing):
        for document in chunk.filter(among(chunk["source"], checker.whole)).to_pylist():
            comparison.differing[document["source"]] += 1
            if comparison.differing[document["source"]] <= SHOWN_IDS:
                comparison.differing_ids.setdefault(document["source"], []).append(document["doc_id"])
    return comparison


def _md5_number(text: str) -> int:
    """As DuckDB's. Its `md5_number_lower` is the high 64 bits of this."""
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest(), "little")
