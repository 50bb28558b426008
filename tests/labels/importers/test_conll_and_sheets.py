"""CoNLL and spreadsheets."""

import io
import random

import openpyxl
import pytest
from seqeval.metrics.sequence_labeling import get_entities

from clozetag.errors import UsageError

NAMES = [{"text": "Tern Freight left Oslo", "entities": [("ORG", "Tern Freight"), ("LOC", "Oslo")]}]


@pytest.mark.parametrize(
    "content",
    [
        "Tern B-ORG\nFreight I-ORG\nleft O\nOslo B-LOC",
        "\ufeffTern\tI-ORG\r\nFreight\tI-ORG\r\nleft\tO\r\nOslo\tI-LOC\r\n\r\n\r\n",
        "Tern B-ORG\nFreight E-ORG\nleft O\nOslo S-LOC\n",
        "token\ttag\nTern\tB-ORG\nFreight\tL-ORG\nleft\tO\nOslo\tU-LOC\n",
        "-DOCSTART- -X- O O\n\nTern N B-NP B-ORG\nFreight N I-NP I-ORG\nleft V B-VP O\nOslo N B-NP B-LOC\n",
        "# id 1\n1\tTern\tB-ORG\tO\n2\tFreight\tI-ORG\tO\n3\tleft\tO\tO\n4\tOslo\tB-LOC\tO\n",
        "d1 0 Tern B-ORG\nd1 1 Freight I-ORG\nd1 2 left O\nd1 3 Oslo B-LOC\n",
        "Tern|NNP|B-ORG Freight|NNP|I-ORG left|VBD|O Oslo|NNP|B-LOC\n",
    ],
)
def test_conlls_layouts(imported, content):
    assert imported(content) == NAMES
    assert imported.file.format == "conll"


def test_tags_spell_the_spans_that_seqeval_reads(imported):
    draw = random.Random(0)
    tags = ["O", "O", *(f"{place}-{label}" for place in "BIES" for label in "XY")]
    sentences = [draw.choices(tags, k=draw.randint(1, 8)) for _ in range(300)]
    content = "\n".join("".join(f"w{n} {tag}\n" for n, tag in enumerate(some)) for some in sentences)
    for example, some in zip(imported(content), sentences, strict=True):
        spans = [(label, range(first, last + 1)) for label, first, last in get_entities(some)]
        assert example["entities"] == [(label, " ".join(f"w{n}" for n in at)) for label, at in spans]


def test_hashtags_comments_and_bare_tags(imported):
    assert imported("#tern\tB-ORG\n#\tO\n\n# text = Skua's up.\nSkua\tB-ORG\n's\tO\nup\tO\n.\tO\n") == [
        {"text": "#tern #", "entities": [("ORG", "#tern")]},
        {"text": "Skua's up.", "entities": [("ORG", "Skua")]},
    ]
    assert imported("Tern ORG\nFreight ORG\nleft O\nus O\n")[0]["entities"] == [("ORG", "Tern Freight")]


def test_a_second_column_of_tags(imported):
    content = "Tern B-ORG O\nbought O B-BUY\nit O O\n"
    assert imported(content)[0]["entities"] == [("ORG", "Tern")] and imported.file.notes
    assert imported(content, tag_column=3, events=("*",)) == [
        {"text": "Tern bought it", "events": [("BUY", "bought")]}
    ]


def test_a_bad_tag_costs_its_whole_sentence(imported):
    content = "Tern B-ORG\nleft X-Y\nus\n\n" + "Skua B-ORG\nstayed O\n\n" * 3
    with pytest.raises(UsageError, match=r"(?s)line 2: 'X-Y'.*line 3: 'us' has no tag.*--skip-bad"):
        imported(content)
    assert {one["text"] for one in imported(content, skip_bad=True)} == {"Skua stayed"}
    assert len(imported.file.problems) == 2


ROWS = [
    ["Tern bought Skua, a café.", "acquisition", "bought"],
    ["Tern bought Skua, a café.", "company", "Tern"],
    ["", "Company", "skua"],
    ["It rained.", "", ""],
]
EXAMPLES = [
    {
        "text": "Tern bought Skua, a café.",
        "events": [("acquisition", "bought")],
        "entities": [("company", "Tern"), ("company", "Skua")],
    },
    {"text": "It rained.", "events": [], "entities": []},
]


@pytest.mark.parametrize(
    ("head", "separator", "encoding"),
    [("text;type;phrase", ";", "utf-8-sig"), ("My labels\n\nSentence\tLabel\tSpan", "\t", "cp1252")],
)
def test_a_table(imported, head, separator, encoding):
    content = "\r\n".join([head, *map(separator.join, ROWS)]).encode(encoding)
    if encoding == "cp1252":
        with pytest.raises(UsageError, match=r"line 4: .*--encoding"):
            imported(content)
    assert imported(content, events=("acquisition",), encoding=encoding.removesuffix("-sig")) == EXAMPLES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "content",
    [
        "text\ttype\tphrase\r\nTromsø froze\tplace\tTromsø\r\n",
        "Tromsø B-place\r\nfroze O\r\n",
        '{"text": "Tromsø froze", "label": [[0, 6, "place"]]}',
    ],
)
def test_a_byte_order_mark_settles_the_encoding(imported, content, encoding):
    assert imported(content.encode(encoding)) == [{"text": "Tromsø froze", "entities": [("place", "Tromsø")]}]


def test_a_table_is_not_taken_for_conll(imported):
    content = "text,type,phrase\nToday I left,move,left\nThen I came,move,came\nSo I went,move,went\n"
    assert len(imported(content)) == 3


def test_a_phrase_that_occurs_twice(imported):
    def labels(*rows):
        content = "text,type,phrase,occurrence\n" + "".join(f"Tern sued Tern,org,Tern,{n}\n" for n in rows)
        imported(content)
        return imported.summary.entities["org"]

    assert (labels("2"), labels("all"), labels("", "")) == (1, 2, 2)
    with pytest.raises(UsageError, match="line 2: 'Tern' occurs 2 times"):
        labels("")


def test_a_workbook(imported):
    def saved(*more):
        book, content = openpyxl.Workbook(), io.BytesIO()
        book.active.append(["Notes"])
        sheet = book.create_sheet("Labels")
        for row in (
            ["A title"],
            [],
            ["Text", "Type", "Phrase"],
            *ROWS,
            ["Due\nin 2026", "year", 2026, "", "a note"],
            *more,
        ):
            sheet.append([cell or None for cell in row])
        book.save(content)
        return content.getvalue()

    year = {"text": "Due\nin 2026", "events": [], "entities": [("year", "2026")]}
    assert imported(saved(), events=("acquisition",)) == [*EXAMPLES, year]
    with pytest.raises(UsageError, match="sheet 'Labels', row 9: 'Orlo' is not in the text"):
        imported(saved(["Hello", "company", "Orlo"]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Just some prose.\nAnd more of it.\n", "no column 'text'"),
        (b"text,type\nHello,greeting\n", "no column 'phrase'"),
        (b'{"id": 1, "text": "Hello"}', "holds no labels"),
        (b"[]", "holds no labels"),
        (b"\x1f\x8b\x08\x00", "Unpack the file"),
        (b"text,type,phrase\nHello, Tern,org,Tern\n", "line 2: 4 cells"),
    ],
)
def test_what_cannot_be_imported_says_why(imported, content, cause):
    with pytest.raises(UsageError, match=cause):
        imported(content)
