import datetime

import pytest

from clozetag.corpus.causes import RejectError
from clozetag.corpus.dates import read_date

DAY = datetime.date(2026, 3, 14)


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-14", " 2026/3/14 ", "2026-03-14T23:30:00-08:00", "2026-03-14 00:10:00.5 UTC"),
        *("20260314", "20260314093000", "20260314T0930Z", "2026年3月14日", "1773480600", "1773480600000"),
        *(
            "14.03.2026",
            "14. 3. 2026",
            "14.03.26",
            "14/03/2026",
            "3/14/2026 9:30 PM",
            "3/14/26",
            "14-03-2026",
        ),
        *("14 March 2026", "March 14th, 2026", "14-Mar-26", "Sat, 14 Mar 2026 23:30:00 EST", "Sat 3/14/2026"),
    ],
)
def test_spellings(written):
    assert read_date(written, None) == DAY


@pytest.mark.parametrize("written", ["01/02/2026", "1-2-2026 10:00", "Mon 01/02/2026", "26-03-14"])
def test_an_ambiguous_date_asks_for_the_order(written):
    with pytest.raises(RejectError, match="`date_order`"):
        read_date(written, None)


@pytest.mark.parametrize(
    ("order", "expected"), [("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")]
)
def test_the_order_settles_it(order, expected):
    assert read_date("01/02/03", order).isoformat() == expected


@pytest.mark.parametrize(
    "written",
    ["March 2026", "14 March", "2026", "2026-02-30", "46095", "03.14.2026", "soon", "Monday", "9" * 30],
)
def test_nothing_is_made_up(written):
    with pytest.raises(RejectError):
        read_date(written, None)


def test_the_field_wins_over_the_folder(read):
    content = "text,day\na,2020-01-01\nb,n/a\nc,01/02/2026\n"
    one, two, reject = read("dt=2026-03-14/date=latest/a.csv", content, date_field="day").items
    assert (one.date, two.date) == (datetime.date(2020, 1, 1), DAY)
    assert reject.position == 4 and "01/02/2026" in reject.reason


def test_an_ambiguous_folder(read):
    (reject,) = read("date=01-02-2026/a.txt", "Hi.").items
    assert reject.ends_source and "`date_order`" in reject.reason
