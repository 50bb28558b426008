import hashlib
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.corpus.rows import text_hash
from clozetag.corpus.settings import ReadSettings
from clozetag.errors import UsageError


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(), max_size=5), st.booleans(), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_text_comes_back_as_stored(read, texts, escaped, end):
    rows = [json.dumps({"id": n, "text": text}, ensure_ascii=escaped) for n, text in enumerate(texts)]
    result = read("any.jsonl", end.join(rows))
    assert [(row.position, row.text) for row in result.items] == list(enumerate(texts, 1))


@pytest.mark.parametrize("written", ["0", "1.50", "1e3", "-7", "9" * 5000])
def test_a_numeric_id_is_as_written(read, written):
    (row,) = read("a.jsonl", f'{{"id": {written}, "text": "Hi."}}').items
    assert row.doc_id == written and type(row.doc_id) is str


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "x", "text": "Cut', "not valid JSON"),
        (b'{"id": "x", "text": "Hi.",}', "comma"),
        (b'{"id": "x", "text": "Hi."}{"id": "y", "text": "Ho."}', "more follows"),
        (b'{"id": "x", "text": null}', "null"),
        (b'{"id": "x", "text": NaN}', "null"),
        (b'{"id": "x", "body": "Hi."}', "missing"),
        (b'{"id": "x", "text": 12}', "not a string"),
        (b'{"id": "x", "Text": "Hi.", "TEXT": "Ho."}', "letter case"),
        (b'{"id": "x", "text": "Troms\xf8"}', "`encoding`"),
        (b'{"id": "x", "text": "Hi.", "a": ' + b"[" * 100 + b"]" * 100 + b"}", "nested"),
        (b'{"id": "x", "text": "Hi.", "a": ' + b"[" * 100_000, "nested"),
        (b'{"id": {"oid": 1}, "text": "Hi."}', "`id_field`"),
        (b'[{"id": "x", "text": "Hi."}]', "not a JSON object"),
        (b"# exported on Monday", "comment"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_first_row_is_only_a_reject(read, line, cause):
    result = read("a.jsonl", line + b'\n\n{"id": "b", "text": "Good."}\n')
    (reject,) = result.rejects
    assert (reject.position, reject.ends_source) == (1, False)
    assert cause in reject.reason
    assert reject.doc_id == ("x" if line.startswith(b'{"id": "x"') else None)
    assert [(row.position, row.doc_id) for row in result.rows] == [(3, "b")]


def test_a_lone_surrogate_keeps_its_place(read):
    (row,) = read("a.jsonl", r'{"id": "\udc00", "text": "a\ud83d b \ud83d\ude00"}').items
    assert (row.doc_id, row.text) == ("\ufffd", "a\ufffd b 😀")
    assert row.text_hash == hashlib.sha256(row.text.encode()).hexdigest()[:32]


def test_fields_in_any_case_nested_joined_and_kept(read):
    row = '{"Key": 4, "Story": {"Head": "Fire", "body": ["It spread."]}, "a.b": {"n": [1.0, true]}, "e": ""}'
    (found,) = read(
        "a.jsonl", row, id_field="key", text_field="story.head, e, story.body.0", keep_fields=["a.b", "gone"]
    ).items
    assert (found.doc_id, found.text) == ("4", "Fire\n\nIt spread.")
    assert found.fields == {"a.b": '{"n": [1.0, true]}'}


@pytest.mark.parametrize("in_memory", [1, 100])
def test_rows_without_ids_count_their_repeats(read, monkeypatch, in_memory):
    monkeypatch.setattr("clozetag.corpus.rows._HASHES_IN_MEMORY", in_memory)
    a, b = text_hash("a"), text_hash("b")
    result = read("a.jsonl", lines(*({"text": text, "id": ""} for text in "abbab")))
    assert [row.doc_id for row in result.rows] == [a, b, f"{b}-2", f"{a}-2", f"{b}-3"]


@pytest.mark.parametrize("setting", ["text_field", "id_field", "date_field"])
def test_a_wrong_field_lists_those_found(read, setting):
    with pytest.raises(UsageError, match=rf"no field 'nope'.*'text', 'meta.lang'.*`{setting}`"):
        read("a.jsonl", lines({"text": "Hi.", "meta": {"lang": "en"}}) * 3, **{setting: "nope"})


def test_a_file_that_stops_within_a_row_is_damaged(read):
    row, reject = read("a.jsonl", '{"text": "Whole."}\n{"text": "Hal').items
    assert row.text == "Whole." and reject.ends_source


def test_a_giant_line_is_never_loaded(tmp_path, read_input):
    path = tmp_path / "a.jsonl"
    path.write_text(lines({"id": "big", "text": "x" * 30_000_000}, {"id": "b", "text": "Small."}))
    tracemalloc.start()
    reject, row = read_input(path, max_document_chars=1000).items
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000
    assert reject.doc_id == "big" and "max_document_chars" in reject.reason
    assert (row.position, row.text) == (2, "Small.")


def test_the_fingerprint_follows_what_changes_rows():
    default = ReadSettings().reading_fingerprint()
    assert default == "44136fa355b3678a"  # Stored in users' output folders.
    same = ReadSettings(text_field="text", encoding="UTF8", roots="news=/mnt/news")
    assert same.reading_fingerprint() == default
    assert ReadSettings(keep_fields="url").reading_fingerprint() != default
