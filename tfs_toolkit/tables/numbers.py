"""Numbers as people write them: 1,234.5 and 1.234,5, 12% and -$5."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf, isnan, nan
from typing import NamedTuple

_PLAIN = {0x2212: "-", 0x2019: "'"}
_UNIT = r"%|[€£¥₹₩₽]|(?:US|[ACR])?\$|USD|EUR|GBP|CHF|CAD|AUD|INR|JPY|kr\.?|zł"
_WRITTEN = re.compile(
    rf"(?P<bound>[<>≤≥~]=? ?)?(?P<minus>[-(]|\+?)(?:(?P<before>{_UNIT}) ?)?(?P<late_minus>-?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|[ ']\d)*(?:[eE][-+]?\d+)?)(?: ?(?P<after>{_UNIT}))?\)?",
    re.ASCII,
)
_GRAMMAR = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_NAMED = {"inf": inf, "-inf": -inf, "true": 1.0, "false": 0.0}
_WITH_POINTS = ("$", "US$", "A$", "C$", "£", "USD", "GBP", "CAD", "AUD")
_USUAL = re.compile(r"-?\d+(\.(?:\d\d?|\d{4,}))?", re.ASCII)
_TICKS = re.compile(r"(?:[1-9]|1\d)(?:, ?(?:[1-9]|1\d))+")  # boxes ticked in a survey: 1,3


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. NaN is no value."""

    point: float = nan
    comma: float = nan
    unit: str = ""

    def value(self, mark: str | None) -> float:
        """With no mark known, 1.234 is as Python reads it. 1,234 and €1.234 have no value."""
        if mark is None and self.is_ambiguous:
            return nan if self.is_price or abs(self.point) > abs(self.comma) else self.point
        return self.comma if mark == "," else self.point

    @property
    def is_price(self) -> bool:
        return self.unit not in ("", "%")

    @property
    def is_ambiguous(self) -> bool:
        return self.point != self.comma and not (isnan(self.point) or isnan(self.comma))

    @property
    def mark(self) -> str | None:
        """The decimal mark that this cell shows, by being a number under no other."""
        if isnan(self.point) == isnan(self.comma):
            return None
        return "," if isnan(self.point) else "."


def looks_numeric(text: str) -> bool:
    """Whether this is a number, or is meant for one, as <0.5 is. A phone number is not."""
    written = _WRITTEN.fullmatch(text.translate(_PLAIN))
    forms = (*_GRAMMAR.values(), _TICKS)
    return written is not None and any(form.fullmatch(written["digits"]) for form in forms)


def parse_number(text: str) -> Number:
    if usual := _USUAL.fullmatch(text):  # as the rest would read it, but ten times as fast
        return Number(float(text), nan if usual[1] else float(text))
    if text.lower() in _NAMED:
        return Number(_NAMED[text.lower()], _NAMED[text.lower()])
    written = _WRITTEN.fullmatch(text.translate(_PLAIN))
    if not written or written["bound"]:
        return Number()
    digits, unit = written["digits"], written["before"] or written["after"] or ""
    is_price = unit not in ("", "%")
    if text.startswith("(") != text.endswith(")") or (text.startswith("(") and not is_price):
        return Number()  # brackets are an accountant's minus, and mean nothing known elsewhere
    sign = -1 if written["minus"] in ("-", "(") or written["late_minus"] else 1
    point, comma = (
        sign * float(re.sub(f"[{other}' ]", "", digits).replace(",", "."))
        if _GRAMMAR[mark].fullmatch(digits)
        else nan
        for mark, other in (".,", ",.")
    )
    number = Number(point, comma, unit)
    if is_price and number.is_ambiguous:  # $1,234, €1,234 and 1.234 € are thousands
        if unit in _WITH_POINTS or (written["before"] and "," in digits):
            return number._replace(comma=nan)
        if written["after"] and "." in digits:
            return number._replace(point=nan)
    return number


def may_be_ticks(texts: Iterable[str], rising: bool = False) -> str | None:
    """A cell such as 1,3, if every comma here could part the boxes ticked in a survey.

    Where decimal commas are usual, only lists in `rising` order are suspect, and not halves.
    """
    lists = [text for text in texts if "," in text and looks_numeric(text.replace(" ", ""))]
    halves = rising and all(text.endswith(",5") for text in lists)
    if not lists or halves or not all(map(_TICKS.fullmatch, lists)):
        return None
    ticks = ([*map(int, text.split(","))] for text in lists)
    order = sorted if rising else list
    return lists[0] if all(boxes == order(dict.fromkeys(boxes)) for boxes in ticks) else None


def decimal_mark(texts: Sequence[str], numbers: Sequence[Number]) -> str | None:
    """The decimal mark that one column's cells show. If they show both, it is the point."""
    shown = {number.mark for number in numbers}
    return "." if "." in shown else "," if "," in shown and not may_be_ticks(texts) else None


def usual_unit(numbers: Sequence[Number], n_distinct: int) -> str:
    """The commonest unit, unless it is a stray among a column's plain numbers."""
    units = Counter(number.unit for number in numbers if number.unit)
    return units.most_common(1)[0][0] if units.total() * 2 >= n_distinct > 0 else ""


def values_of(numbers: Sequence[Number], mark: str | None, unit: str) -> list[float]:
    """A number in another unit has no value. Nor has a bare 0.2 beside 12%, which may be 20%."""
    bare_will_do = unit != "%" or not any(number.unit for number in numbers)
    return [
        number.value(mark)
        if number.unit == unit or (not number.unit and (bare_will_do or number.point == 0))
        else nan
        for number in numbers
    ]
