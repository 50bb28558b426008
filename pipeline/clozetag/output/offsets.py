"""For `verify`: reading the sources again, to see that each mention's offsets give its text."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Row, Source
from clozetag.corpus.roots import Roots
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.output.folder import Folder
from clozetag.output.keys import Keys
from clozetag.output.records import Part

_MENTIONS_IN_ORDER = """
SELECT source_number, position, hash, start_char, end_char, text
FROM documents LEFT JOIN (FROM events UNION ALL FROM entities) USING (key, hash)
WHERE in_source AND source_number IS NOT NULL
ORDER BY source_number, position, hash
"""


@dataclass
class Comparison:
    mentions: int = 0
    changed: int = 0
    wrong: Counter[str] = field(default_factory=Counter)


def compare_with_sources(folder: Folder, part: Part, names: Sequence[str], keys: Keys) -> Comparison:
    """`keys` holds the part's three tables, and `source_number` is a place in `names`."""
    comparison, answer = Comparison(), keys.sql(_MENTIONS_IN_ORDER)
    stored = itertools.chain.from_iterable(iter(lambda: answer.fetchmany(10_000), []))
    for number, of_source in itertools.groupby(stored, itemgetter(0)):
        rows = _rows(folder, part, names[number])
        row = next(rows, None)
        for (position, text_hash), mentions in itertools.groupby(of_source, itemgetter(1, 2)):
            while row and row.position < position:
                row = next(rows, None)
            if row is None or _md5_number(row.text_hash) >> 64 != text_hash:
                comparison.changed += 1
                continue
            for *_, start, end, text in mentions:
                comparison.mentions += text is not None
                if text is not None and _md5_number(row.text[start:end]) != text:
                    comparison.wrong[names[number]] += 1
    return comparison


def _rows(folder: Folder, part: Part, name: str) -> Iterator[Row]:
    settings = ReadSettings.model_validate(folder.state.readings.get(part.sources[name].reading, {}))
    source = Source(name, Roots(folder.state.roots).url(name), None, None)
    try:
        yield from (item for item in read_source(source, settings) if isinstance(item, Row))
    except UsageError:
        return


def _md5_number(text: str) -> int:
    """As DuckDB's. Its `md5_number_lower` is the high 64 bits of this."""
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest(), "little")
