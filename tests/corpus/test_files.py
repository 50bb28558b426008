import bz2
import datetime
import gzip
import io
import lzma
import random
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clozetag.errors import UsageError

COMPRESSORS = {
    "": bytes,
    ".GZ": gzip.compress,
    ".bz2": lambda data: bz2.compress(data, 1),
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TEXTS = {
    ".jsonl": '{"id": "01", "text": "Tromsø\\r\\nfroze."}\n',
    ".csv": 'id,text\n01,"Tromsø\r\nfroze."\n',
    ".tsv": 'id\ttext\n01\t"Tromsø\r\nfroze."\n',
    ".txt": "Tromsø\r\nfroze.",
}


def parquet(columns, **options):
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns), buffer, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("suffix", [*TEXTS, ".parquet"])
def test_every_format_and_compression(read, suffix, compression):
    data = TEXTS[suffix].encode() if suffix in TEXTS else parquet({"ID": ["01"], "Text": [TEXTS[".txt"]]})
    (row,) = read(f"a{suffix}{compression}", COMPRESSORS[compression](data)).items
    assert row.text == "Tromsø\r\nfroze."
    assert row.doc_id.endswith(f"/a.txt{compression}") if suffix == ".txt" else row.doc_id == "01"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("suffix", TEXTS)
def test_another_encoding_is_named_then_read(read, suffix, encoding):
    data = TEXTS[suffix].encode(encoding)
    (reject,) = read(f"a{suffix}", data).items
    assert "`encoding`" in reject.reason
    reject.excerpt.encode()
    assert [row.text for row in read(f"a{suffix}", data, encoding=encoding).items] == ["Tromsø\r\nfroze."]


@pytest.mark.parametrize("compression", [".GZ", ".bz2", ".xz", ".zst"])
def test_a_cut_file_gives_its_whole_rows(read, compression):
    numbers = random.Random(0)
    texts = [numbers.randbytes(100).hex() for _ in range(2000)]
    data = COMPRESSORS[compression](("text\n" + "\n".join(texts)).encode())
    data = data[: len(data) * 3 // 4]
    *rows, reject = read(f"a.csv{compression}", data).items
    assert rows and [row.text for row in rows] == texts[: len(rows)]
    assert reject.ends_source
    if compression == ".GZ":
        assert len(rows) == zlib.decompressobj(31).decompress(data).count(b"\n") - 1


def test_a_short_cut_table_gives_its_rows_too(read):
    row, reject = read("a.csv.gz", gzip.compress(b"id,text\n1,One\n2,Tw")[:-8]).items
    assert row.text == "One" and reject.ends_source


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.txt.zst", "a.parquet"])
@pytest.mark.parametrize("data", [b"", b"Not what its name says."])
def test_a_file_that_is_not_its_format(read, name, data):
    (reject,) = read(name, data).items
    assert reject.ends_source and "name says" not in reject.reason


def test_a_long_text_file(read):
    (reject,) = read("a.txt", "x" * 101, max_document_chars=100).items
    assert "max_document_chars" in reject.reason
    assert read("a.txt", "\ufeff" + "x" * 100, max_document_chars=100).rows[0].text == "x" * 100


def test_parquet_types(read):
    columns = {
        "id": [7.0, None, 9.0],
        "story": [{"body": "One."}, {"body": "Two."}, None],
        "at": pa.array([1_772_323_200 * 10**9 + 1, None, None], pa.timestamp("ns")),
        "tags": [["a"], None, None],
    }
    options = {"text_field": "story.body", "date_field": "at", "keep_fields": "tags"}
    one, two, reject = read("a.parquet.gzip", parquet(columns), **options).items
    assert (one.doc_id, one.date, one.fields) == ("7", datetime.date(2026, 3, 1), {"tags": '["a"]'})
    assert (two.doc_id, two.date) == (two.text_hash, None)
    assert (reject.position, reject.doc_id) == (3, "9")
    with pytest.raises(UsageError, match=r"'story\.body'"):
        read("a.parquet", parquet(columns))


def test_parquet_bytes_that_do_not_decode(read):
    reject, row = read("a.parquet", parquet({"text": [b"caf\xe9", b"tea"]})).items
    assert "`encoding`" in reject.reason and (row.position, row.text) == (2, "tea")


def test_a_damaged_row_group_spares_the_others(read):
    data = bytearray(parquet({"text": list("abcdef")}, row_group_size=2))
    start = pq.ParquetFile(io.BytesIO(data)).metadata.row_group(1).column(0).dictionary_page_offset
    data[start : start + 12] = b"\xff" * 12
    *rows, reject = read("a.parquet", bytes(data)).items
    assert [(row.position, row.text) for row in rows] == [(1, "a"), (2, "b"), (5, "e"), (6, "f")]
    assert reject.ends_source
