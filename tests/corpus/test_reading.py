import bz2
import datetime
import gzip
import io
import lzma
import random
import tracemalloc
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clozetag.corpus.listing import list_sources
from clozetag.corpus.reading import read_source
from clozetag.corpus.settings import ReadSettings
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


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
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


def repeated(text, times, after=0):
    """A dictionary array of short texts, then one long text many times."""
    return pa.DictionaryArray.from_arrays([0] * after + [1] * times, ["Hi.", text])


LONG = "Floods hit Kenya. " * 30_000
EXPANDING = {
    "dictionary": lambda: parquet({"text": repeated(LONG, 200)}, store_schema=False),
    "after short rows": lambda: parquet({"text": repeated(LONG, 200, after=3000)}, store_schema=False),
    "categorical": lambda: parquet({"text": repeated(LONG, 200, after=3000)}),
    "prefixes": lambda: parquet(
        {"text": pa.chunked_array([[LONG]] * 200)}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "nested": lambda: parquet(
        {"story": pa.StructArray.from_arrays([repeated(LONG, 200)], ["text"])}, store_schema=False
    ),
}


@pytest.mark.parametrize("kind", EXPANDING)
def test_parquet_that_expands_is_read_a_few_rows_at_a_time(tmp_path, kind):
    (tmp_path / "a.parquet").write_bytes(EXPANDING[kind]())
    settings = ReadSettings(text_field="story.text" if kind == "nested" else "text")
    (source,) = list_sources([str(tmp_path)], settings).sources
    long, arrow_peak, before = 0, 0, pa.total_allocated_bytes()
    tracemalloc.start()
    for position, row in enumerate(read_source(source, settings), 1):
        assert row.position == position
        long += row.text == LONG
        arrow_peak = max(arrow_peak, pa.total_allocated_bytes() - before)
    python_peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert long == 200
    assert arrow_peak + python_peak < 60 * len(LONG)


def test_parquet_rows_held_for_a_missing_field_are_few(tmp_path, read_input):
    (tmp_path / "a.parquet").write_bytes(EXPANDING["nested"]())
    tracemalloc.start()
    with pytest.raises(UsageError, match=r"no field 'story\.body'"):
        read_input(tmp_path / "a.parquet", text_field="story.body", max_document_chars=2 * len(LONG))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * len(LONG)


@pytest.mark.parametrize("setting", ["utf-8", "cp1252"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("name", [*TEXTS, ".json", ".csv.gz"])
def test_a_byte_order_mark_settles_the_encoding(read, name, encoding, setting):
    text = f"[\n{TEXTS['.jsonl']}]" if name == ".json" else TEXTS[name.removesuffix(".gz")]
    data = f"\ufeff{text}".encode(encoding)
    (row,) = read(f"a{name}", gzip.compress(data) if name.endswith(".gz") else data, encoding=setting).items
    assert row.text == "Tromsø\r\nfroze."


def test_bad_bytes_are_blamed_on_the_marked_encoding(read):
    reject, row = read("a.csv", "id,text\n1,\ud83d!\n2,Hi.\n".encode("utf-16", "surrogatepass")).items
    assert "not valid utf-16" in reject.reason and row.text == "Hi."
