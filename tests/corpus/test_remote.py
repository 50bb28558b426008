import gzip
import io
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.settings import ReadSettings
from clozetag.services import storage

ROW = b'{"id": "1", "text": "Hi."}\n'
SETTINGS = ReadSettings()


def put(url, data=ROW):
    with storage.open_url(url, "wb") as file:
        file.write(data)


def parquet():
    buffer = io.BytesIO()
    pq.write_table(pa.table({"id": ["2"], "text": ["Ho."]}), buffer)
    return buffer.getvalue()


@pytest.fixture
def web(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("s3://AKID:12/SECRET+x@news/a@b/?.txt", "s3://news/a@b/?.txt"),
        ("s3a://news/raw/", "s3://news/raw"),
        ("https://ana:p@SECRET@example.org:8443/a@b.csv#SECRET", "https://example.org:8443/a@b.csv"),
        ("https://ana:a/SECRET@example.org/a.csv", "https://example.org/a.csv"),
        ("https://example.org:8443/a@b.csv", "https://example.org:8443/a@b.csv"),
        ("https://example.org/a.csv?X-Amz-Date=1&X-Amz-Signature=SECRET", "https://example.org/a.csv"),
        ("https://example.org/a.csv?sv=1&se=2&sig=SECRET&day=3", "https://example.org/a.csv?day=3"),
    ],
)
def test_public_names(url, name):
    assert storage.public_name(url) == storage.public_name(name) == name
    assert "SECRET" not in storage.redact(f"Could not open '{url.partition('#')[0]}' today")


def test_an_unknown_parameter_tells_files_apart_but_is_not_shown():
    one, two = (storage.public_name(f"https://example.org/a.csv?k=SECRET{n}") for n in (1, 2))
    assert one != two and "SECRET" not in one
    assert storage.public_name(one) == one


def test_the_web(web, tmp_path, read_input):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(ROW))
    (tmp_path / "b.parquet").write_bytes(parquet())
    url = f"http://ana:SECRET@127.0.0.1:{web.server_port}/{{}}?token=SECRET"
    assert read_input(url.format("a.jsonl.gz")).pairs == [("1", "Hi.")]
    assert read_input(url.format("b.parquet")).pairs == [("2", "Ho.")]

    listing = list_sources([url.format("a.jsonl.gz"), url.format("gone.csv")], SETTINGS)
    (source,) = listing.sources
    assert source.name == f"http://127.0.0.1:{web.server_port}/a.jsonl.gz" and source.version
    (tmp_path / "a.jsonl.gz").unlink()
    (missing,) = read_source(source, SETTINGS)
    web.shutdown()
    web.server_close()
    (refused,) = read_source(source, SETTINGS)
    assert missing.ends_source and refused.ends_source and "404" in listing.problems[0]
    assert "SECRET" not in repr([source, missing, refused, listing.problems])


def test_s3_folders_globs_and_versions(s3, read_input):
    put(f"{s3}/raw/dt=2026-03-14/a b+c.jsonl.gz", gzip.compress(ROW))
    put(f"{s3}/raw/b.parquet", parquet())
    put(f"{s3}/raw-old/c.jsonl")
    result = read_input(f"{s3}/raw")
    assert result.pairs == [("2", "Ho."), ("1", "Hi.")]
    assert str(result.rows[1].date) == "2026-03-14"

    listing = list_sources([f"{s3}/raw*/?.jsonl", f"{s3}/gone/"], SETTINGS)
    (source,) = listing.sources
    assert listing.covers(f"{s3}/raw/z.jsonl") and not listing.covers(f"{s3}/gone/z.jsonl")
    assert list_sources([source.name], SETTINGS).sources == [source]
    put(source.url, ROW.replace(b"Hi", b"Ha"))
    assert list_sources([source.name], SETTINGS).sources[0].version != source.version


def test_s3_is_listed_in_pages(s3):
    for number in range(5):
        put(f"{s3}/{number}.jsonl")
    pages = []

    def two_a_page(params, **_):
        pages.append(params)
        params["MaxKeys"] = 2

    events = storage.s3_client(s3).meta.events
    events.register("provide-client-params.s3.ListObjectsV2", two_a_page)
    try:
        assert len(list_sources([s3], SETTINGS).sources) == 5
    finally:
        events.unregister("provide-client-params.s3.ListObjectsV2", two_a_page)
    assert len(pages) == 3


def test_s3_credentials_in_a_url(s3, read_input):
    put(f"{s3}/raw/a.jsonl")
    key, secret = os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
    url = s3.replace("://", f"://{key}:{secret}@")
    assert [source.name for source in list_sources([f"{url}/r*"], SETTINGS).sources] == [f"{s3}/raw/a.jsonl"]
    assert read_input(f"{url}/raw/").pairs == [("1", "Hi.")]
    store, path = storage.filesystem(f"{url}/raw/a.jsonl")
    assert store.cat_file(path) == ROW

    bucket, name = storage.s3_address(f"{s3}/raw/a.jsonl")
    signed = storage.s3_client(s3).generate_presigned_url("get_object", {"Bucket": bucket, "Key": name})
    assert read_input(signed).pairs == [("1", "Hi.")]
    assert list_sources([signed], SETTINGS).sources[0].name == signed.partition("?")[0]


def test_a_failed_write_leaves_the_old_object(s3, read_input):
    put(f"{s3}/a.jsonl")
    with pytest.raises(KeyError), storage.open_url(f"{s3}/a.jsonl", "wb") as file:
        file.write(b"Half")
        raise KeyError
    assert read_input(s3).pairs == [("1", "Hi.")]
