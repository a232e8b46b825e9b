"""One column of cells becomes one row of floats, with NaN wherever a cell is missing."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from tfs_toolkit.tables import dates, numbers
from tfs_toolkit.tables.codes import is_missing, without_codes
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.privacy import quoted
from tfs_toolkit.tables.spelling import (
    KEPT_APART,
    MERGED,
    count_spellings,
    distinct_cells,
    find_levels,
    merge_levels,
    spell,
    spellings,
)

Kind = Literal["number", "date", "duration", "ordinal", "category"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "integer-na"], "number"),
    **dict.fromkeys(["decimal", "boolean", "empty"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta", "time"], "duration"),
}
_LOOKS: dict[Kind, Callable[[str], bool]] = {
    "duration": dates.looks_like_time,
    "date": dates.looks_like_date,
    "number": numbers.looks_numeric,
}


@dataclass(frozen=True)
class Column:
    """How a column was read, so that new rows are read in the same way.

    A category's value is its position in `levels`, commonest first. An ordinal's is its
    position in its own order. Dates and durations are in days.
    """

    label: Hashable
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    missing_values: tuple[Any, ...] = ()
    decimal: str | None = None  # of numbers that come as text, if they showed it
    unit: str = ""  # the same numbers' % or $
    date_style: dates.DateStyle = dates.DateStyle()  # noqa: RUF009
    remark: str = ""  # what the user should know of this reading

    def read(self, cells: pd.Series) -> np.ndarray:
        """The cells as floats. A level that is not in `levels` has no value."""
        cells = without_codes(cells, self.missing_values)
        if self.kind in ("category", "ordinal"):
            positions, texts = spellings(cells)
            return np.array([*find_levels(self.levels, texts), None], float).take(positions)
        if isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.dt.to_timestamp()
        if self.kind == "number" and cells.dtype.kind in "biuf":
            return cells.to_numpy(dtype=float, na_value=np.nan)
        if (self.kind, cells.dtype.kind) in (("date", "M"), ("duration", "m")):
            return dates.in_days(cells)

        positions, distinct = distinct_cells(cells)  # cells repeat, and parsing is slow
        values = np.append(self.parse(distinct), np.nan).take(positions)
        valueless = cells[np.isnan(values)]
        if len(unread := valueless[~is_missing(valueless)]):
            raise self._refusal(unread)
        return values

    def parse(self, distinct: list[Any]) -> np.ndarray:
        """Each cell's number, or NaN if it has none."""
        if self.kind == "date":
            return dates.dates_in_days(list(map(spell, distinct)), self.date_style)
        if self.kind == "duration":
            return dates.durations_in_days(list(map(spell, distinct)))
        cells = pd.Series(distinct, dtype=object)
        typed = np.array([isinstance(cell, str) for cell in distinct], bool)
        values = pd.to_numeric(cells.mask(typed), errors="coerce").to_numpy(float, copy=True)
        texts = list(map(spell, cells[typed]))
        written = list(map(numbers.parse_number, texts))
        mark = self.decimal or numbers.decimal_mark(texts, written)
        values[typed] = numbers.values_of(written, mark, self.unit)
        return values

    def _refusal(self, unread: pd.Series) -> ValueError:
        holds = f"Column {show(self.label)} holds {self.kind}s, but {len(unread):,} of its cells"
        if self.kind == "number":
            return ValueError(
                f"{holds} cannot be read as one: {quoted(unread)}. Correct them, or declare them "
                "in missing_values. If the column is made of categories, name it in categorical."
            )
        return ValueError(
            f"{holds} are unreadable or ambiguous: {quoted(unread)}. Write dates as 2024-01-31, "
            "or declare those cells in missing_values."
        )


def describe(cells: pd.Series, categorical: bool, missing_values: Sequence[Any]) -> Column:
    """Decide what kind of column this is."""
    column = Column(cells.name, missing_values=tuple(missing_values))
    cells = without_codes(cells, missing_values)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        if cells.dtype.ordered and not categorical:
            return replace(column, kind="ordinal", levels=tuple(spellings(cells)[1]))
        categorical = True
    if cells.dtype.kind == "c":
        raise ValueError(f"Column {show(cells.name)} holds complex numbers. Use their real parts.")
    if not categorical and (stored := _KINDS.get(infer_dtype(cells))):
        return replace(column, kind=stored)

    positions, distinct = distinct_cells(cells)
    counts = count_spellings(positions, list(map(spell, distinct)))
    kind = "category" if categorical else _kind_of_text(counts)
    if kind == "category":
        levels = merge_levels(counts)
        return replace(column, kind=kind, levels=levels, remark=_case_remark(levels, len(counts)))
    texts = [text for cell in distinct if isinstance(cell, str) and (text := spell(cell))]
    if kind == "date":
        style = dates.date_style(texts)
        remark = ""
        if last := style.last_year:
            remark = f"Two-digit years were read as {last - 99} to {last}"
        return replace(column, kind=kind, date_style=style, remark=remark)
    if kind == "number":
        written = list(map(numbers.parse_number, texts))
        unit = numbers.usual_unit(written, len(counts))
        return replace(column, decimal=numbers.decimal_mark(texts, written), unit=unit)
    return replace(column, kind=kind)


def _kind_of_text(counts: dict[str, int]) -> Kind:
    """Text that mostly spells numbers or dates is read as such, and never as categories."""
    step = len(counts) // 2000 + 1  # past the commonest, a spread of the cells stands for them all
    spread = {text: rows * step for text, rows in islice(counts.items(), 1000, None, step)}
    counts = dict(islice(counts.items(), 1000)) | spread
    for kind, looks in _LOOKS.items():
        matches = list(filter(looks, counts))
        rows, others = sum(counts[text] for text in matches), len(counts) - len(matches)
        if rows > sum(counts.values()) / 2 or len(matches) > 20 >= others:
            return kind
    return "category"


def looks_like_value(text: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    return any(looks(text) for looks in reversed(_LOOKS.values()))


def _case_remark(levels: Sequence[str], n_spellings: int) -> str:
    if len(set(map(str.casefold, levels))) < len(levels):
        return KEPT_APART
    return MERGED if len(levels) < n_spellings else ""
