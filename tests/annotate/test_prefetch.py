import gzip
import tracemalloc
from types import SimpleNamespace

from clozetag.annotate.prefetch import read_sources
from clozetag.corpus.listing import list_sources
from clozetag.corpus.settings import ReadSettings


def test_a_small_remote_file_that_expands_is_not_held_whole(tmp_path, monkeypatch):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress((b'{"text": "%s"}\n' % (b"x" * 300_000)) * 200))
    sources = list_sources([str(tmp_path)], ReadSettings()).sources
    monkeypatch.setattr("clozetag.annotate.prefetch.storage", SimpleNamespace(scheme=lambda url: "s3"))
    tracemalloc.start()
    positions = [
        item.position for _, items in read_sources(sources, lambda _: ReadSettings()) for item in items
    ]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert positions == list(range(1, 201)) and peak < 15_000_000
