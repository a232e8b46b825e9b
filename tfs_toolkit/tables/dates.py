"""Dates and times as people write them, in days. One column has one order of day and month."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?P<middle>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = r"(?:(?:[T:]|,? (?:at )?)(?P<time>\d\d?(?::\d\d.*| ?[ap]m)))?"
_FIRST, _LAST = r"(?P<first>\d{4}|\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<last>\d{4}|\d\d?)"
_FORMS = [
    re.compile(_WEEKDAY + form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_FIRST}[-/.] ?(?P<middle>\d\d?)[-/.] ?{_LAST}",  # 09/05/23
        rf"{_FIRST}(?: of |[- /]?){_MONTH},?[- /]?{_LAST}",  # 9 May 2023, 09MAY23
        rf"{_MONTH}[- /]{_FIRST}(?:, ?|[- /]){_LAST}",  # May 9th, 2023
        rf"{_MONTH}(?P<first>)(?:-|,? (?=\d{{4}}))(?P<last>\d{{4}}|\d\d)",  # May 2023, May-23
        r"(?P<first>)(?P<middle>0[1-9]|1[0-2])[-/](?P<last>(?:19|20)\d\d)",  # 05/2023
        r"(?P<first>(?:19|20)\d\d)[-/](?P<middle>0[1-9]|1[0-2])(?P<last>)",  # 2023-05
    )
]
_CLOCK = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE | re.ASCII)
_ORDERS = ("dmy", "mdy", "ymd")
_EPOCH, _DAY = pd.Timestamp("1970-01-01", tz="UTC"), pd.Timedelta(days=1)


class DateStyle(NamedTuple):
    """How a column writes its dates."""

    order: str | None = None  # None if its cells do not tell
    last_year: int | None = None  # two-digit years fall in the century that ends here


class _Written(NamedTuple):
    first: str
    middle: str  # a number, or a month's name
    last: str
    time: str | None

    def fields(self, order: str) -> tuple[str, str, str]:
        """The year, month and day. A name or four digits in the cell outweigh the order."""
        first, middle, last, _ = self
        if len(first) == 4 or (order == "ymd" and first and len(last) < 4):
            return first, middle, last or "1"
        if order == "mdy" and first and middle.isdigit():
            return last, first, middle
        return last, middle, first or "1"

    def day(self, order: str, last_year: int = 2068) -> date | None:
        year, month, day = self.fields(order)
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        whole_year = last_year - (last_year - int(year)) % 100 if len(year) == 2 else int(year)
        with suppress(ValueError):
            return date(whole_year, number, int(day)) if len(year) > 1 else None
        return None


def _parse(text: str) -> _Written | None:
    for form in _FORMS:
        if found := form.fullmatch(text):
            return _Written(*found.group(*_Written._fields))
    return None


def looks_like_date(text: str) -> bool:
    return _parse(text) is not None


def looks_like_time(text: str) -> bool:
    return _CLOCK.fullmatch(text) is not None


def date_style(texts: Sequence[str]) -> DateStyle:
    """The order that reads most of these distinct cells, if only one does, and their century."""
    cells = [cell for text in texts if not text[:4].isdigit() and (cell := _parse(text))]
    days = {order: [cell.day(order) for cell in cells] for order in _ORDERS}
    fewest_unread = min(some.count(None) for some in days.values())
    orders = [order for order in _ORDERS if days[order].count(None) == fewest_unread]
    if len(orders) > 1 and "ymd" in orders:
        # 13/05/23 is a date from either end. But a column has many days, and seldom as many years.
        firsts, lasts = len({cell.first for cell in cells}), len({cell.last for cell in cells})
        if lasts <= firsts or not all(cell.middle.isdigit() for cell in cells):
            orders.remove("ymd")
        elif lasts > max(20, 2 * firsts):
            orders = ["ymd"]
    if not cells or any(days[order] != days[orders[0]] for order in orders):
        return DateStyle()
    years = {int(year) for cell in cells if len(year := cell.fields(orders[0])[0]) == 2}
    return DateStyle(orders[0], _last_year(years) if years else None)


def _last_year(years: set[int]) -> int:
    """Where the century of these two-digit years ends.

    They lie on a circle, which is cut after the present at its widest gap: births in 45 and 05 are
    in 1945 and 2005. The century is then centred on them, to leave room for new rows.
    """

    def ends(cut: int) -> tuple[int, int]:
        whole = [cut - (cut - year) % 100 for year in years]
        return min(whole), max(whole)

    now = date.today().year
    earliest, latest = min(map(ends, range(now, now + 50)), key=lambda pair: pair[1] - pair[0])
    return (earliest + latest) // 2 + 50 - 100 * (latest > now + 20)  # those are births


def dates_in_days(texts: Sequence[str], style: DateStyle) -> np.ndarray:
    """Days from 1970, or NaN for a cell that is no date or could be two."""
    days = in_days(pd.to_datetime(pd.Series(texts), errors="coerce", utc=True, format="ISO8601"))
    unread = np.flatnonzero(np.isnan(days)).tolist()
    cells = {k: cell for k in unread if (cell := _parse(texts[k]))}
    own = date_style([texts[k] for k in cells]) if None in style else style
    order, last_year = style.order or own.order, style.last_year or own.last_year or 2068
    times = _times_of_day({cell.time or "0:00" for cell in cells.values()})
    for k, cell in cells.items():
        readings = {cell.day(each, last_year) for each in ([order] if order else _ORDERS)}
        if len(valid := [day for day in readings if day]) == 1:
            days[k] = (valid[0] - _EPOCH.date()).days + times[cell.time or "0:00"]
    return days


def durations_in_days(texts: Sequence[str]) -> np.ndarray:
    """07:35 is hours and minutes, and 7:35 pm a time of day."""
    whole = [text + ":00" * (text.count(":") == 1) for text in texts]
    days = in_days(pd.to_timedelta(pd.Series(whole, dtype=object), errors="coerce"))
    times = _times_of_day({text for text in texts if text.lower().endswith(("am", "pm"))})
    return np.array([times.get(text, day) for text, day in zip(texts, days, strict=True)])


def in_days(times: pd.Series) -> np.ndarray:
    """Dates from 1970, or durations."""
    elapsed = times if times.dtype.kind == "m" else pd.to_datetime(times, utc=True) - _EPOCH
    return (elapsed / _DAY).to_numpy(dtype=float, na_value=np.nan, copy=True)


def _times_of_day(times: set[str]) -> dict[str, float]:
    stamps = pd.Series([f"1970-01-01 {time}" for time in times], dtype=object)
    days = in_days(pd.to_datetime(stamps, errors="coerce", utc=True, format="mixed"))
    return dict(zip(times, days, strict=True))
