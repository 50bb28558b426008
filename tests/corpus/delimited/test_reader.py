import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clozetag.errors import UsageError

CLEAN = [("01", "Ana left, at last."), ("02", "NA")]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.text(alphabet='ab1 ,;\t"\r\né', max_size=12), max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(read, texts, separator, quoting):
    rows = [(f"00{n}", text) for n, text in enumerate(texts)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=quoting).writerows([("id", "text"), *rows])
    assert read("any.csv", buffer.getvalue(), quotes="standard").pairs == rows


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffID,Text\r\n01,"Ana left, at last."\r\n02,NA',
        "Text\n\nid;text;;\n01;Ana left, at last.;;\n;;;\n02;NA;;\n",
        "sep=|\nid|text\n01|Ana left, at last.\n02|NA\n\x1a",
        'Clippings, week 9\nSaved by,Ana\nid,text\r01,"Ana left, at last."\r02,NA\r',
        'id, text\n01, "Ana left, at last."\n02, NA\n',
        'id , text\n01 , "Ana left, at last." \n02 , NA\n',
        'id,text,note\n01,"Ana left, at last.",x\n\ufeffid,text,note\n02,NA\n',
        "#id\ttext\n01\tAna left, at last.\n02\tNA\n",
    ],
)
def test_tables_as_people_save_them(read, content):
    result = read("a.csv", content)
    assert (result.pairs, result.rejects) == (CLEAN, [])


def test_a_cell_keeps_its_line_ends_and_a_row_its_first_line(read):
    result = read("a.csv", 'id,text\r\n1,"Dear all,\r\n\r\nWell, ""no"".\r\n"\r\n2,' + "x" * 200_000)
    assert result.pairs == [("1", 'Dear all,\r\n\r\nWell, "no".\r\n'), ("2", "x" * 200_000)]
    assert [row.position for row in result.rows] == [2, 6]


def test_a_header_within_a_quoted_text_is_text(read):
    text = "The file reads:\nid,text\n1,Hi."
    assert [row.text for row in read("a.csv", f'title,text\nHelp,"{text}"\n').items] == [text]


def test_one_column_keeps_its_commas(read):
    result = read("a.csv", 'text\nYes, text; no\n"Two\nlines"\n')
    assert [row.text for row in result.items] == ["Yes, text; no", "Two\nlines"]


@pytest.mark.parametrize("last", ["4,Four", '4,"Four"', '4,"Four,\nand more"'])
def test_an_open_quote_costs_only_its_row(read, last):
    result = read("a.csv", f'id,text\n1,One\n2,"Two\n3,Three\n{last}\n5,Five\n')
    assert [row.doc_id for row in result.rows] == ["1", "3", "4", "5"]
    assert [(r.position, r.doc_id, r.ends_source) for r in result.rejects] == [(3, "2", False)]


@pytest.mark.parametrize("ids", ["1234", "abcd"])
def test_rows_between_two_stray_quotes_are_named(read, ids):
    content = 'id,text\n{},"Open\n{},Lost\n{},A pipe of 5"\n{},Fine\n'.format(*ids)
    reject, row = read("a.csv", content).items
    assert "lines 2 to 4" in reject.reason and row.doc_id == ids[3]
    assert len(read("a.csv", content, quotes="standard").rows) == 2


def test_lines_of_a_broken_cell_do_not_become_documents(read):
    result = read("a.csv", 'id,text\n1,"Dear all,\nWell, it is\nso, a "bad" day\nBye"\n2,Fine\n')
    assert result.pairs == [("2", "Fine")]
    assert result.rejects[0].doc_id == "1"


def test_quotes_in_a_plain_tsv_are_text(read):
    texts = [
        '"No," she said.',
        '"It began',
        "Plain.",
        'and so it ended."',
        '"Open',
        "Plain.",
        '"All."',
        '"Last',
    ]
    content = "id\ttext\n" + "\n".join(f"{n}\t{text}" for n, text in enumerate(texts))
    assert [row.text for row in read("a.tsv", content).items] == texts


def test_an_unquoted_separator_never_cuts_a_text(read):
    (reject,) = read("a.csv", "id,text,,\n1,Ana left, at last.,\n").items
    assert "cells, but the header has 2" in reject.reason and reject.doc_id == "1"


def test_a_file_cut_within_a_cell_is_damaged(read):
    row, reject = read("a.csv", 'id,text\n1,One\n2,"Dear all,\nwell, it').items
    assert row.doc_id == "1" and reject.ends_source


@pytest.mark.parametrize(
    "cell", ["x" * 500, '"' + "Well, no.\n" * 50 + '"', '"' + "x" * 500 + '\nWell, no."']
)
def test_a_long_cell_is_one_reject(read, cell):
    reject, row = read("a.csv", f"id,text\n1,{cell}\n2,Fine\n", max_document_chars=100).items
    assert "max_document_chars" in reject.reason
    assert (row.position, row.text) == (3 + cell.count("\n"), "Fine")


def test_an_open_quote_before_more_rows_than_the_limit(read):
    content = 'id,text\n0,"Open\n' + "".join(f"{n},Fine\n" for n in range(1, 200))
    result = read("a.csv", content, max_document_chars=100)
    assert [row.doc_id for row in result.rows] == [str(n) for n in range(1, 200)]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(alphabet='a1 ,"\n', max_size=40), st.sampled_from(",\t"))
def test_no_mess_stops_the_reader(read, mess, separator):
    result = read("a.csv", f"id,text\n{mess}".replace(",", separator))
    positions = [item.position for item in result.items]
    assert None not in positions and positions == sorted(set(positions))
    assert not any(reject.ends_source for reject in result.items[:-1] if reject in result.rejects)


def test_a_wrong_field_lists_the_header_but_no_text(read):
    with pytest.raises(UsageError, match="'key', 'body'"):
        read("a.csv", "Clippings\nkey;body\n1;Hi\n2;text\n")
    with pytest.raises(UsageError, match="header") as caught:
        read("a.csv", "1,Ana has a secret to keep.\n")
    assert "secret" not in str(caught.value)


def test_two_text_columns_are_refused(read):
    (reject,) = read("a.csv", "text,text\na,b\n").items
    assert reject.ends_source and "two columns" in reject.reason


def test_a_row_taken_for_a_header_is_not_listed(read):
    with pytest.raises(UsageError, match="look like a row") as caught:
        read("a.csv", "Ana Lopez,555-0100,She has a secret to keep.\n")
    assert "Ana" not in str(caught.value) and "555" not in str(caught.value)


@pytest.mark.parametrize(
    "texts",
    [
        ['"We stay."', "Plain."],
        ['"Yes, we stay."', "Plain, too."],
        ['"Yes, we stay."', *["Plain."] * 900, 'A pipe of 5" broke.'],
        ['"Yes, we stay."', '"No," she said.'],
    ],
)
def test_a_wholly_quoted_text_keeps_its_quotes_if_any_row_shows_that_they_are_its_own(read, texts):
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert [row.text for row in read("a.tsv", content).items] == texts


@pytest.mark.parametrize(
    "content",
    [
        'id\ttext\n01\t"Ana left, at last."\n02\tNA\n',
        'id\ttext\n01\t"Ana left, at last."\n02\t"NA"\n',
        'id\ttext\n"01"\tAna left, at last.\n"02"\tNA\n',
        '"id"\t"text"\n01\t"Ana left, at last."\n02\t"NA"\n',
    ],
)
def test_a_tsv_that_a_program_quoted(read, content):
    assert read("a.tsv", content).pairs == CLEAN


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text(alphabet='ab ,"\n', max_size=8), max_size=5), st.integers(2, 12))
def test_a_quoted_tsv_comes_back_wherever_the_lookahead_ends(read, texts, lookahead):
    rows = [(f"00{n}", text) for n, text in enumerate(texts)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t").writerows([("id", "text"), *rows])
    with mock.patch("clozetag.corpus.delimited.reader.LOOKAHEAD_LINES", lookahead):
        assert read("any.tsv", buffer.getvalue()).pairs == rows
