"""Where the table lies among titles, repeated headers, empty rows and footers."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.tables.files.cells import MISSING, SPACES, finished, trimmed
from tfs_toolkit.tables.files.marks import plain_numbers
from tfs_toolkit.tables.messages import listing

Rows = list[list[Any]]
HEAD = 200  # rows in which the header is sought
_VALUE = r"[-+\u2212<>]?[.,]?\d[-\d.,:/'\u2019\s]*([eE][-+]?\d+|%)?"  # a number, date or time
_TOTAL = r"(?i)((grand )?totals?|totale?|sum|summe|gesamt|mean|average|median|sd|count):?"


def label(cell: Any) -> str:
    """A cell as a column's name."""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return re.sub(r"\s*[\r\n]\s*", " ", text.strip(SPACES))


def filled(cells: Iterable[Any]) -> list[str]:
    return [text for text in map(label, cells) if text]


def is_value(text: str) -> bool:
    return re.fullmatch(_VALUE, text) is not None


def named(wanted: str, names: Iterable[Any]) -> Any:
    """The name as typed, or else the only one that differs in case or outer spaces. Or None."""
    alike = [name for name in names if label(name).casefold() == label(wanted).casefold()]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None


def find_header(head: Rows, header_row: int | None, target: str | None) -> tuple[int, list[str]]:
    """The header's row number from 1, or 0 if there is none, and its cells."""
    rows = {number: list(map(label, cells)) for number, cells in enumerate(head, 1)}
    wide = {number: cells for number, cells in rows.items() if len(filled(cells)) > 1}
    if not wide:
        raise ValueError(
            "The file holds no table. It needs two columns or more and, if it is text, commas, "
            "semicolons, tabs or bars between cells."
        )
    if header_row == 0:
        return 0, []
    if header_row is None:
        header_row = _row_naming(target, wide) or _likely_header(wide)
    elif header_row not in wide:
        raise ValueError(
            f"Row {header_row} holds no column names. Set header_row to another, counting from 1: "
            f"the first with several cells is row {min(wide)}."
        )
    return header_row, wide[header_row]


def _row_naming(target: str | None, wide: dict[int, list[str]]) -> int | None:
    """The fullest row that names the target. A word that recurs down a column is a level."""
    if target is None:
        return None
    places = {n: cells.index(name) for n, cells in wide.items() if (name := named(target, cells))}
    rows = Counter(j for j, _ in {(j, tuple(wide[n])) for n, j in places.items()})
    naming = [n for n, j in places.items() if rows[j] == 1]
    return max(naming, key=lambda number: len(filled(wide[number])), default=None)


def _likely_header(wide: dict[int, list[str]]) -> int:
    """The first row about as full as the table's, unless a fuller row of names follows it."""
    sizes = {number: len(filled(cells)) for number, cells in wide.items()}
    usual = median(sizes.values())
    best, *rest = [number for number in wide if sizes[number] > usual / 2]
    for number in rest:
        below = [cells for later, cells in wide.items() if later > number]
        words = filled(wide[number])
        if any(is_value(word) or word in MISSING for word in words):
            if sizes[number] >= usual:
                break  # the data have begun
        elif words != filled(wide[best]) and sizes[number] >= sizes[best]:
            set_apart = number - 1 not in wide
            fuller = sizes[number] > sizes[best]
            if _heads_numbers(wide[number], below) and (fuller or set_apart):
                best = number
            elif _heads_numbers(wide[number], below) or (fuller and all(wide[best][:1])):
                raise ValueError(
                    f"Row {best} ({listing(filled(wide[best]), 3)}) and row {number} "
                    f"({listing(words, 3)}) could both be the header. Set header_row to one."
                )
            else:
                break
    below = [cells for later, cells in wide.items() if later > best and cells != wide[best]]
    if _is_data(wide[best], below):
        raise ValueError(
            f"Row {best} looks like data, not column names: {listing(filled(wide[best]), 3)}. Set "
            "header_row to the row of names, counting from 1, or to 0 if there is none."
        )
    return best


def _heads_numbers(cells: list[str], below: Rows) -> bool:
    """Whether some word of this row stands over a column of numbers."""
    for name, column in zip(cells, zip_longest(*below[:20], fillvalue=""), strict=False):
        values = [is_value(cell) for cell in column if cell not in MISSING]
        if name not in MISSING and not is_value(name) and sum(values) > len(values) / 2:
            return True
    return False


def _is_data(cells: list[str], below: Rows) -> bool:
    """It has values, or words that recur below. Given both, a word over numbers is a stray."""
    columns = zip_longest(*below, fillvalue="")
    recurring = [cell for cell, column in zip(cells, columns, strict=False) if cell in column]
    values, words = any(map(is_value, cells)), [c for c in recurring if c and not is_value(c)]
    if values and words:
        return True
    suspect = values or sum(map(bool, recurring)) > len(cells) / 2
    return suspect and not _heads_numbers(cells, below)


def tidy(
    body: pd.DataFrame, header: list[str], decimal: str | None, usual_mark: str | None
) -> pd.DataFrame:
    """Name and clean the rows that lie below the header."""
    header = header + [""] * (body.shape[1] - len(header))
    names = [name or f"column {j}" for j, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"Column names repeat in the header: {listing(repeated)}. Rename them, or set "
            "header_row if the names are in another row."
        )
    body = pd.DataFrame({name: trimmed(body[j]) for j, name in enumerate(names)}, copy=False)
    keep = body.notna().to_numpy().any(axis=1) & ~_repeats_header(body, header)
    if not keep.any():
        raise ValueError("The file has a header, but no rows below it.")
    body = _without_units(_without_footer(body if keep.all() else body[keep]))
    body = body.reset_index(drop=True)
    columns = {
        name: finished(cells) for name, cells in plain_numbers(body, decimal, usual_mark).items()
    }
    for j, name in enumerate(names):
        if not header[j] and (columns[name].isna().all() or (j == 0 and _counts(columns[name]))):
            del columns[name]
    return pd.DataFrame(columns)


def _repeats_header(body: pd.DataFrame, header: list[str]) -> pd.Series:
    words = [name for name in header if name not in MISSING and not is_value(name)]
    same = pd.Series(bool(words), index=body.index)
    for name in words:
        if same.any():
            same &= body[name].isin([name]) if body[name].dtype.kind == "O" else False
    return same


def _without_units(body: pd.DataFrame) -> pd.DataFrame:
    """Drop a first row of words, such as kg, that stand over numbers and never come again."""
    first = body.iloc[0].dropna()
    if not all(isinstance(cell, str) and not re.match(r"\W*\d[\d.,]*$", cell) for cell in first):
        return body
    cells, *below = ([*map(label, row)] for row in body[:21].to_numpy(object, na_value=""))
    recurs = (body[name][1:].isin([cell]).any() for name, cell in first.items())
    return body[1:] if _heads_numbers(cells, below) and not any(recurs) else body


def _without_footer(body: pd.DataFrame) -> pd.DataFrame:
    """Drop last rows that hold a lone remark, or a word such as Total and then only numbers."""
    end = len(body)
    while end > 1:
        name, first = next(iter(body.iloc[end - 1].dropna().items()))
        text, *others = map(label, body.iloc[end - 1].dropna())
        above = body[name].iloc[: end - 1].dropna()
        if not isinstance(first, str) or is_value(text) or above.isin([first]).any():
            break
        over_numbers = all(is_value(label(cell)) for cell in above[:5])
        sentence = text.count(" ") > max(
            (label(cell).count(" ") for cell in above[:HEAD]), default=0
        )
        remark = (sentence or over_numbers or not re.search(r"\w", text)) and not others
        total = re.fullmatch(_TOTAL, text) or (over_numbers and text.lower() in ("min", "max"))
        if not (remark or (total and all(map(is_value, others)))):
            break
        end -= 1
    return body.iloc[:end]


def _counts(cells: pd.Series) -> bool:
    """Whether these are the row numbers that pandas and R write."""
    return cells.dtype.kind == "i" and cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())
