"""Dates as people and programs spell them. One that could be two days is never guessed."""

import datetime
import functools
import re
from typing import Any
from urllib.parse import unquote

from clozetag.corpus.causes import Cause, RejectError
from clozetag.corpus.fields import as_string
from clozetag.corpus.settings import DateOrder

_NO_DATE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n", "0000-00-00"}
_TIME = r"(?:(?:[T_]|,?\s+)\d{1,2}(?:[:.h]?\d\d.*|\s*[AP]M.*)?|Z|[+-]\d\d:\d\d)?"
_NUMERIC = re.compile(rf"(\d{{1,4}})\s?([-/. _年])\s?(\d\d?)\s?[-/. _月]\s?(\d{{1,4}})[.日]?{_TIME}", re.I)
_COMPACT = re.compile(rf"([12]\d{{3}})(\d\d)(\d\d)(?:\d{{6}}|{_TIME})")
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}){0,3}(?:\.\d+)?")
_FOLDER = re.compile(r"(?:^|/)(?:dt|date)=([^/]+)(?=/)", re.I)


class AmbiguousDateError(RejectError):
    pass


def read_date(value: Any, order: DateOrder | None) -> datetime.date | None:
    """The day as written: a time and its zone are dropped, not converted."""
    text = as_string(value)
    if text is None:
        return None
    if len(text) > 100:
        raise RejectError(Cause.BAD_DATE.reason())
    try:
        return _parse(" ".join(text.split()), order)
    except (ValueError, OverflowError):
        raise RejectError(Cause.BAD_DATE.reason()) from None


def folder_date(path: str, order: DateOrder | None) -> datetime.date | None:
    """From the deepest `dt=` or `date=` folder that holds a date: `dt=latest` does not."""
    for value in reversed(_FOLDER.findall(unquote(path))):
        try:
            return read_date(value, order)
        except AmbiguousDateError:
            raise
        except RejectError:
            continue
    return None


@functools.lru_cache(maxsize=4096)
def _parse(text: str, order: DateOrder | None) -> datetime.date | None:
    if text.lower() in _NO_DATE:
        return None
    if match := _NUMERIC.fullmatch(text):
        return _from_numbers(match[1], match[3], match[4], match[2], order)
    if match := _COMPACT.fullmatch(text):
        return datetime.date(*map(int, match.groups()))
    if match := _EPOCH.fullmatch(text):  # Seconds since 1970, or their thousandths and so on.
        return datetime.datetime.fromtimestamp(int(match[1]), datetime.UTC).date()
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):  # Spreadsheets count days from 1900 or from 1904.
        raise RejectError(Cause.SERIAL_DATE.reason())
    return _from_words(text, order)


def _from_numbers(first: str, second: str, third: str, mark: str, order: DateOrder | None) -> datetime.date:
    if len(first) == 4 or (order == "ymd" and len(third) <= 2):
        return datetime.date(_year(first), int(second), int(third))
    one, two = int(first), int(second)
    if order not in ("dmy", "mdy"):
        year_may_lead = mark == "-" and len(third) == 2
        day_may_swap = mark != "." and one != two and max(one, two) <= 12  # Dots mean day first.
        if year_may_lead or day_may_swap:
            raise AmbiguousDateError(Cause.AMBIGUOUS_DATE.reason(date=mark.join((first, second, third))))
        order = "mdy" if two > 12 and mark != "." else "dmy"
    day, month = (one, two) if order == "dmy" else (two, one)
    if month > 12 >= day:
        raise RejectError(Cause.WRONG_DATE_ORDER.reason(order=order))
    return datetime.date(_year(third), month, day)


def _year(digits: str) -> int:
    return datetime.datetime.strptime(digits, "%y" if len(digits) == 2 else "%Y").year


def _from_words(text: str, order: DateOrder | None) -> datetime.date:
    from dateutil import parser

    # Without a month's name dateutil guesses the order, and it fills a missing part from the default.
    if not any(map(parser.parserinfo().month, re.findall("[A-Za-z]+", text))):
        weekday, _, rest = text.partition(" ")
        if parser.parserinfo().weekday(weekday.rstrip(".,")) is not None and (day := _parse(rest, order)):
            return day
        raise ValueError
    one, other = (
        parser.parse(text, default=default, ignoretz=True, yearfirst=order == "ymd").date()
        for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError
    return one
