"""Reading many sources in order, with small remote files prefetched in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

from clozetag.corpus.records import Reject, Row, Source
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError
from clozetag.services import storage

# Small objects cost a round trip each, so several are fetched at once.
SMALL_BYTES = 128 * 1024
THREADS = 10
# A small file may still decode to gigabytes.
MAX_PREFETCH_CHARS = 2_000_000

Items = Iterable[Row | Reject]


def read_sources(
    sources: Iterable[Source], settings_of: Callable[[str], ReadSettings], *, download_first: bool = False
) -> Iterator[tuple[Source, Items]]:
    ahead: deque[tuple[Source, Items, Future[Items] | None]] = deque()

    def oldest() -> tuple[Source, Items]:
        source, items, prefetched = ahead.popleft()
        return source, prefetched.result() if prefetched else items

    with ThreadPoolExecutor(THREADS) as threads:
        for source in sources:
            small = source.size is not None and source.size <= SMALL_BYTES
            fetch = small and storage.scheme(source.url) != "file"
            items = _read(source, settings_of(source.name), download_first and not fetch)
            ahead.append((source, items, threads.submit(_prefetch, items) if fetch else None))
            if len(ahead) > 2 * THREADS:
                yield oldest()
        while ahead:
            yield oldest()


def _prefetch(items: Iterator[Row | Reject]) -> Items:
    """The same items, with the first ones already read."""
    first, size = [], 0
    for item in items:
        first.append(item)
        size += 200  # For the object, however short its strings.
        if isinstance(item, Row):
            size += len(item.text) + len(item.doc_id) + sum(map(len, item.fields.values()))
        if size > MAX_PREFETCH_CHARS:
            break
    return chain(first, items)


def _read(source: Source, settings: ReadSettings, download_first: bool) -> Iterator[Row | Reject]:
    from clozetag.corpus.reading import read_source

    try:
        yield from read_source(source, settings, download_first=download_first)
    except UsageError as error:
        yield Reject(None, None, str(error), "", ends_source=True)
