"""Rows that an unquoted line break has split, rows that end a report, and backslashes before quotes."""

import csv
import io
import itertools
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

BROKEN_TEXTS = [
    "A ferry sank\noff Zanzibar.",
    "A ferry sank off\nZanzibar",
    "A ferry sank.\n\nIt was old.\nNobody died.",
    "A ferry sank\noff Zanzibar, officials said.",
    "On Monday, a ferry sank\noff Zanzibar.",
    "A ferry sank\nwith 1,200 crates.",
    'A ferry sank.\n"It was old," they said.',
    "\nA ferry sank.",
]
ORDERS = [("id", "text"), ("text", "id"), *itertools.permutations(["id", "text", "source"])]


def table(order, rows, separator=","):
    lines = [order, *([row[name] for name in order] for row in rows)]
    return "".join(separator.join(cells) + "\n" for cells in lines)


@pytest.mark.parametrize("text", BROKEN_TEXTS)
def test_a_broken_text_is_one_reject_that_names_its_lines(read, text):
    for order, separator, ids, broken in itertools.product(ORDERS, ",\t", ["123", "abc"], range(3)):
        if text[0] == "\n" and order[0] == "text":
            continue  # That is an empty line, then a whole row.
        rows = [{"id": name, "text": "Ana left Lima.", "source": "wire"} for name in ids]
        rows[broken]["text"] = text
        content = table(order, rows, separator)
        result = read("a.csv", content)
        assert result.pairs == [(name, "Ana left Lima.") for name in ids if name != ids[broken]], content
        (reject,) = result.rejects
        assert f"lines {broken + 2} to {broken + 2 + text.count(chr(10))}" in reject.reason, content


def test_titles_that_differ_in_their_look_still_start_rows(read):
    result = read("a.csv", "title,text\nFerry sinks,It sank.\nFire, It spread.\nWho left?, Ana did.\n")
    assert [row.text for row in result.items] == ["It sank.", " It spread.", " Ana did."]


def test_prose_with_a_cell_for_each_column_is_still_a_broken_row(read):
    first = "id,text,source\n1,It spread.,wire\n2,On Monday, it sank\noff Lima, they said.,wire\n"
    second = "id,source,text\n1,wire,It spread.\n2,wire,It sank\noff Lima, Peru, they said.\n"
    for content in (first, second):
        result = read("a.csv", content)
        assert (result.pairs, result.codes) == ([("1", "It spread.")], ["line-break"])


def test_a_broken_row_without_ids(read):
    result = read("a.csv", "source,text\nwire,It sank\noff Lima, they said.\nblog,It spread.\n")
    assert ([row.text for row in result.rows], result.codes) == (["It spread."], ["line-break"])


def test_a_broken_row_keeps_its_id(read):
    (reject,) = read("a.csv", "id,text\n7,A ferry sank\noff Zanzibar.\n").items
    assert (reject.position, reject.doc_id, reject.excerpt) == (2, "7", "7,A ferry sank")


def test_a_break_before_the_text(read):
    result = read("a.csv", "id,title,text\n1,Ferry\nsinks,It was old.\n2,Fire,It spread.\n")
    assert result.pairs == [("2", "It spread.")] and "lines 2 to 3" in result.rejects[0].reason


def test_a_break_in_an_unused_last_column_spares_the_document(read):
    content = "id,text,note\n1,It sank.,Check\nthis, please.\n2,It spread.,\n"
    result = read("a.csv", content)
    assert result.pairs == [("1", "It sank."), ("2", "It spread.")]
    assert [reject.position for reject in result.rejects] == [3]
    assert read("a.csv", content, keep_fields="note").pairs == [("2", "It spread.")]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("id,text,note\n1,One\n2,Two\n3,And three.,x\n", ["1", "2", "3"]),
        ("id,text,note\na,One.\nb,Two.\nc,Three.\n", ["a", "b", "c"]),
        ("id,text\n1,One\nspecial case,Two\n3, Three\n", ["1", "special case", "3"]),
        ("text,id,note\nOne.,1\nTwo.,2\nThree.,3,x\n", ["1", "2", "3"]),
        ("id,text\n1,One\nTotal,The firm left Mali.\n", ["1", "Total"]),
        ("id,text,views\n1,One,5\n2,,7\n", ["1", "2"]),
        ("id,text\nx1, One\nxy, Two\nx3, Three\n", ["x1", "xy", "x3"]),
        ("id,text\nx1,One\nx2, Two\nxy, Three\n", ["x1", "x2", "xy"]),
        ("id,text\n1,One\nz,\n", ["1", "z"]),
        ("text,id\nOne,1\nTotal,2\n", ["1", "2"]),
        ("id,text\ny,One\nx1, Two\n", ["y", "x1"]),
        ('id,text\n1,One\nan id," Two, too"\n', ["1", "an id"]),
        ("title,text,id\nFire,One,1\nFerry sinks, Two,2\nFire,Three,3\n", ["1", "2", "3"]),
        ("id,date,text\nd1,,One\ndoc 2,2026-03-01,Two\n", ["d1", "doc 2"]),
    ],
)
def test_odd_rows_are_still_rows(read, content, ids):
    assert [row.doc_id for row in read("a.csv", content).items] == ids


@pytest.mark.parametrize("rows", ["1,One\n2\n", '1,"One"\nstray words\n', "1,One\n# a comment\n"])
def test_a_stray_line_that_continues_nothing_costs_only_itself(read, rows):
    result = read("a.csv", f"id,text\n{rows}3,Three\n")
    assert (result.pairs, result.codes) == ([("1", "One"), ("3", "Three")], ["cell-count"])


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,12",
        "GRAND TOTAL:,2,12",
        ",Total,12",
        'Total,2 rows,"1,200.50"\nAverage,,6',
        "Gesamt,,12",
        "合计,,12",
        ",,12",
        "Total",
        "\n(2 rows)",
        "2 rows selected.",
        ",,\nFigures may change,,\nSource: the archive,,",
        "\nExported on 4 March 2026, by Ana",
    ],
)
def test_a_footer_is_no_document(read, footer):
    content = f"id,text,views\n1,It sank.,5\n2,It spread.,7\n{footer}\n"
    assert [(row.doc_id, row.text) for row in read("a.csv", content).items] == [
        ("1", "It sank."),
        ("2", "It spread."),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "text,views\nIt sank.,5\nIt spread.,7\nTotal,12\n",
        "text\nIt sank.\nIt spread.\n(2 rows)\n",
        "```csv\nid,text\n1,It sank.\n2,It spread.\n```\n",
        "id,text,length\n,,(km)\n1,It sank.,5\n2,It spread.,7\n",
        "id,text\n1,It sank.\n2,It spread.\nTotal rows: 2\n",
        "id,text,views\n1,It sank.,5\nSubtotal,,5\n2,It spread.,7\nSubtotal,,7\nTotal,,12\n",
    ],
)
def test_totals_fences_and_units_in_other_tables(read, content):
    assert [row.text for row in read("a.csv", content).items] == ["It sank.", "It spread."]


def as_spark_writes(text, separator):
    if not any(mark in text for mark in f'"\n{separator}'):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.text(alphabet='ab,"\\\n', max_size=8), max_size=5), st.sampled_from(",\t"), st.booleans())
def test_what_spark_writes_comes_back(read, texts, separator, last):
    texts = ["a,\\b", 'She said "no" twice.', *texts]
    order = ("id", "source", "text") if last else ("id", "text", "source")
    rows = [{"id": str(n), "text": as_spark_writes(t, separator), "source": "x"} for n, t in enumerate(texts)]
    result = read("any.csv", table(order, rows, separator))
    assert [getattr(item, "text", item) for item in result.items] == texts


@pytest.mark.parametrize("text", ['"No," she said.', 'A pipe of 5"', 'Two\n"lines"', '"a",b'])
def test_the_first_backslash_may_come_late(read, text):
    content = f'id,text\n1,One\n2,{as_spark_writes(text, ",")}\n3,Three\n4,"Four, too"\n'
    with mock.patch("clozetag.corpus.delimited.reader.LOOKAHEAD_LINES", 2):
        assert [row.text for row in read("a.csv", content).items] == ["One", text, "Three", "Four, too"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text(alphabet='a,"\\', max_size=8), max_size=5), st.sampled_from(",\t"))
def test_backslashes_in_a_standard_file_are_text(read, texts, separator):
    rows = [(str(n), text) for n, text in enumerate(texts)]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("id", "text"), *rows])
    assert read("any.csv", buffer.getvalue()).pairs == rows
