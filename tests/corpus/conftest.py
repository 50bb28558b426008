import pytest

from clozetag.corpus.causes import OTHER, cause_code
from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.records import Reject, Row
from clozetag.corpus.settings import ReadSettings


class Result:
    def __init__(self, items):
        self.items = items
        self.rows = [item for item in items if isinstance(item, Row)]
        self.rejects = [item for item in items if isinstance(item, Reject)]
        self.pairs = [(row.doc_id, row.text) for row in self.rows]
        self.codes = [cause_code(reject.reason) for reject in self.rejects]
        assert OTHER not in self.codes


@pytest.fixture(scope="session")
def read_input():
    def read_input(url, **options):
        settings = ReadSettings(**options)
        listing = list_sources([str(url)], settings)
        assert listing.problems == []
        return Result([item for source in listing.sources for item in read_source(source, settings)])

    return read_input


@pytest.fixture(scope="session")
def read(tmp_path_factory, read_input):
    """Writes a file, and reads it back."""
    folder = tmp_path_factory.mktemp("corpus")

    def read(name, content, **options):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_input(path, **options)

    return read
