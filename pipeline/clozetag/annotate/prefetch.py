"""Reading many sources in a row."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

from clozetag.corpus.records import Reject, Row, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.services import storage

PROBED_SOURCES = 20
# Small objects cost a round trip each, so several are fetched at once.
SMALL_BYTES = 128 * 1024
THREADS = 10
# A small file may still decode to gigabytes.
MAX_PREFETCH_CHARS = 2_000_000

Items = Iterable[Row | Reject]
SettingsOf = Callable[[str], ReadSettings]
"""Given a source's name."""


def check_fields(sources: Sequence[Source], settings_of: SettingsOf) -> None:
    """Raise if the settings name a field that no source has. One stray file does not stop a night."""
    from clozetag.corpus.reading import read_source

    errors = []
    for source in sources[:: max(1, len(sources) // PROBED_SOURCES)]:
        try:
            if any(isinstance(item, Row) for item in read_source(source, settings_of(source.name))):
                return
        except UsageError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def read_sources(
    sources: Iterable[Source], settings_of: SettingsOf, *, download_first: bool = False
) -> Iterator[tuple[Source, Items]]:
    ahead: deque[tuple[Source, Future[Items] | None]] = deque()

    def oldest() -> tuple[Source, Items]:
        source, fetched = ahead.popleft()
        return source, fetched.result() if fetched else _read(
            source, settings_of(source.name), download_first
        )

    with ThreadPoolExecutor(THREADS) as threads:
        for source in sources:
            small = source.size is not None and source.size <= SMALL_BYTES
            fetch = small and storage.scheme(source.url) != "file"
            fetched = threads.submit(_prefetch, _read(source, settings_of(source.name))) if fetch else None
            ahead.append((source, fetched))
            if len(ahead) > 2 * THREADS:
                yield oldest()
        while ahead:
            yield oldest()


def _prefetch(items: Iterator[Row | Reject]) -> Items:
    """The same items, the first of which have been read."""
    first, size = [], 0
    for item in items:
        first.append(item)
        size += 200  # For the object, however short its strings.
        if isinstance(item, Row):
            size += len(item.text) + len(item.doc_id) + sum(map(len, item.fields.values()))
        if size > MAX_PREFETCH_CHARS:
            break
    return chain(first, items)


def _read(source: Source, settings: ReadSettings, download_first: bool = False) -> Iterator[Row | Reject]:
    from clozetag.corpus.reading import read_source

    try:
        yield from read_source(source, settings, download_first=download_first)
    except UsageError as error:
        yield Reject(None, None, str(error), "", ends_source=True)
