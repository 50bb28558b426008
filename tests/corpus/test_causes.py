import string

import pytest

from clozetag.corpus.causes import OTHER, Cause, cause_code

# As releases 0.1.0 and 0.2.0 stored them. These must keep their codes whatever the templates become.
STORED = {
    "the file could not be read to its end: CRC check failed; mend it, or copy it again": "damaged-file",
    "the file ends in the middle of a row (not valid JSON: Bad at column 9; mend the line)": "cut-short",
    "the file ends within a quoted cell, so it may be cut short (lines 2 to 3: a quote)": "cut-short",
    "the file holds no document now, so those that it held are kept as they were; restore": "emptied-file",
    "bytes that are not valid utf-8 text; set `encoding` to that of the file": "encoding",
    "lines 2 to 90: longer than 20,000,000 characters; split it": "too-long",
    "the file is JSON, but not JSON Lines; write one JSON object a line": "json-layout",
    "not valid JSON: Expecting ',' delimiter at column 14; mend the line": "invalid-json",
    "not valid JSON: a comma before column 30; remove it": "invalid-json",
    "a comment or a code fence, which JSON Lines cannot hold; remove it": "invalid-json",
    "more follows the JSON value, at column 21; write one object a line": "invalid-json",
    'not a JSON object; write the row as {"id": …, "text": …}': "not-an-object",
    "nested more than 100 levels deep; flatten the row": "too-deep",
    "no header in the first 50 lines; remove the empty lines": "header",
    "the header, line 1, has two columns 'text'; rename one": "header",
    "4 cells, but the header has 2; put quotes around a cell": "cell-count",
    'lines 4 to 7: a quote is not closed, or not doubled; write "" for each "': "quotes",
    "lines 2 to 5 lie within one pair of quotes, yet each looks like a row; double": "quotes",
    "a value is out of range for its column's type; mend the row": "out-of-range",
    "the date is not a whole, real date; write it as 2026-03-31": "invalid-date",
    "the date is a spreadsheet's count of days; format the column as dates": "spreadsheet-date",
    "the date 04/03/2026 is ambiguous; set `date_order` to dmy, mdy or ymd": "date-order",
    "the date is not in the order dmy; set `date_order`, or write it as 2026-03-31": "date-order",
    "/news/a; b.csv has no field 'text'. Its fields are: 'id', (a long text). Set `text_field` to one of "
    "them, or add the field (in a table, a header that names it).": "missing-field",
    "several fields are called 'text' but for letter case; name one exactly": "ambiguous-field",
    "'id' is not a string or a number; set `id_field` to one that is": "invalid-id",
    "'text' is not a string; make it one, or set `text_field` to one that is": "invalid-text",
    "'body' is missing; give the row a text, or remove the row": "no-text",
    "'text' is null; give the row a text, or remove the row": "no-text",
    "superseded by the row at position 9, which has the same id": "duplicate-id",
    "tagging it crashed an actor, or ran past `hang_seconds`, 3 times; it is tried again": "tagging-crashed",
    "tagging it raised ValueError; it is tried again when its source or the model changes": "tagging-failed",
    "its mentions with their sentences come to over 250,000,000 characters; split it": "too-many-mentions",
    "its mentions, each with its sentence or its id, come to over 9 characters; split": "too-many-mentions",
}


def test_stored_reasons_keep_their_codes():
    assert {reason: cause_code(reason) for reason in STORED} == STORED


@pytest.mark.parametrize("value", [7, "", "two\nlines; (and) {more}", "4 cells, but the header has 2"])
def test_every_cause_is_recognised_whatever_its_values(value):
    for cause in Cause:
        fields = string.Formatter().parse(cause.template)
        values = {name: 12_345 if spec else value for _, name, spec, _ in fields if name}
        reason = cause.reason(**values)
        assert cause_code(reason) == cause_code(reason.over_lines(3, 8)) == cause.code, reason


@pytest.mark.parametrize("reason", ["", "a cause from a later release; upgrade"])
def test_an_unknown_reason_is_other(reason):
    assert cause_code(reason) == OTHER
