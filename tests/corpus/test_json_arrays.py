import gzip
import json
import tracemalloc
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.corpus.decoding import TextStream

ROWS = [{"id": 1, "text": "A ferry sank."}, {"id": 2, "text": "Ana left Tromsø."}]
PAIRS = [("1", "A ferry sank."), ("2", "Ana left Tromsø.")]
ONE, TWO = (json.dumps(row) for row in ROWS)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.text(alphabet='a"\\[]{},\n é😀', max_size=8), max_size=5),
    st.sampled_from([None, 0, 2]),
    st.integers(1, 40),
)
def test_any_array_comes_back_wherever_the_chunks_end(read, texts, indent, chunk):
    def in_chunks(stream, chunks=TextStream.chunks):
        text = "".join(chunks(stream))
        return (text[start : start + chunk] for start in range(0, len(text), chunk))

    rows = [{"id": n, "tags": [{"a": [text]}], "text": text} for n, text in enumerate(texts)]
    with mock.patch.object(TextStream, "chunks", in_chunks):
        result = read("any.json", json.dumps(rows, indent=indent, ensure_ascii=False))
    assert [(row.position, row.text) for row in result.items] == list(enumerate(texts, 1))


@pytest.mark.parametrize(
    "content",
    [
        f"\r\n[\r\n{ONE},\r\n{TWO},\r\n]\r\n\x1a",
        f"[\n{ONE}\n,{TWO}\n]",
        f"[{ONE}]\n\ufeff[{TWO}]\n",
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        f'{{"id": 1,\n "text": "A ferry sank."}}\n{TWO}\n',
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_layouts(read, name, content):
    result = read(name, content)
    assert (result.pairs, result.rejects) == (PAIRS, [])


def test_one_indented_object_is_a_document(read):
    assert read("a.json", json.dumps(ROWS[0], indent=4)).pairs == PAIRS[:1]


def test_values_are_read_as_in_json_lines(read):
    (row,) = read("a.json", '[{"id": 1e3, "views": NaN, "text": "a\\ud83d\tb"}]').items
    assert (row.doc_id, row.text) == ("1e3", "a\ufffd\tb")


@pytest.mark.parametrize(
    ("element", "code"),
    [
        (b"null", "not-an-object"),
        (b'"a, ]"', "not-an-object"),
        (b'[{"id": 9, "text": "Hi."}]', "not-an-object"),
        (b'{"id": 9, "text": "She said "no"."}', "invalid-json"),
        (b'{"id": 9, "text": "Troms\xf8"}', "encoding"),
        (b'{"id": 9, "text": "' + b'}\\"' * 100_000 + b'"}', "too-long"),
        (b'{"id": 9}', "no-text"),
    ],
    ids=range(7),
)
def test_a_bad_element_costs_only_itself(read, element, code):
    result = read("a.json", f"[{ONE},".encode() + element + f",{TWO}]".encode(), max_document_chars=100)
    assert (result.pairs, result.codes) == (PAIRS, [code])
    assert (result.rejects[0].position, result.rejects[0].ends_source) == (2, False)


def test_a_syntax_error_names_its_line_and_column(read):
    (reject,) = read("a.json", f'[\n  {ONE},\n  {{"id": 2 "text": "Hi."}}\n]').rejects
    assert "line 3, column 12" in reject.reason


@pytest.mark.parametrize("end", ["", ",", ',{"id": 2, "text": "Ana le', ',{"id": 2'])
def test_an_array_that_is_cut_is_damaged(read, end):
    result = read("a.json", f"[{ONE}{end}")
    assert (result.pairs, result.codes) == (PAIRS[:1], ["cut-short"]) and result.rejects[0].ends_source


def test_nothing_is_read_after_the_brackets_go_wrong(read):
    result = read("a.json", f'[{ONE}, {{"id": 5}}, "quoted": {TWO}}}]')
    assert result.pairs == PAIRS[:1] and result.rejects[-1].ends_source


def test_a_large_compressed_array_on_one_line_is_streamed(tmp_path, read_input):
    row = json.dumps({"padding": "x" * 100_000, "text": "Hi."})
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(f"[{','.join([row] * 300)}]".encode(), 1))
    tracemalloc.start()
    result = read_input(tmp_path / "a.json.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.rows) == len(result.items) == 300 and peak < 8_000_000


def test_a_cut_archive_gives_its_whole_elements(read):
    result = read("a.json.gz", gzip.compress(f"[{ONE},{TWO},{ONE[:9]}".encode())[:-8])
    assert (result.pairs, result.codes) == (PAIRS, ["damaged-file"])


@pytest.mark.parametrize("limit", [50, 10_000])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
def test_the_other_layouts_of_pandas_name_the_remedy(read, orient, indent, limit):
    content = pd.DataFrame(ROWS).to_json(orient=orient, indent=indent)
    (reject,) = read("a.json", content, max_document_chars=limit).items
    assert reject.ends_source and 'orient="records", lines=True' in reject.reason


@pytest.mark.parametrize("value", [{"count": 2, "articles": ROWS}, {"id": [1, 2], "text": ["Hi.", "Ho."]}])
def test_rows_within_one_object_name_the_remedy(read, value):
    assert read("a.json", json.dumps(value)).codes == ["json-layout"]


def test_a_lone_row_may_nest_other_texts(read):
    row = {"id": 1, "text": "A ferry sank.", "replies": ROWS}
    assert read("a.json", json.dumps(row)).pairs == PAIRS[:1]
