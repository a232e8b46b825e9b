"""Which rows below the header are data. One that may be is never dropped on a guess."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from tfs_toolkit.tables.columns import looks_like_value
from tfs_toolkit.tables.files.reading import Reading, label
from tfs_toolkit.tables.files.sample import HEAD, MOST_COLUMNS, Sample, fullness
from tfs_toolkit.tables.messages import listing
from tfs_toolkit.tables.numbers import parse_number
from tfs_toolkit.tables.spelling import SPACES

_TOTAL = r"(?i)((grand |sub)?total[es]?|overall|sum|summe|gesamt|mean|average|median|count)\b"


def table_of(body: pd.DataFrame, header: list[list[str]], reading: Reading) -> pd.DataFrame:
    """The body, whose index holds the row numbers, less what is not data."""
    empty = _rows_reading(body, [""] * body.shape[1])
    repeats = np.any([_rows_reading(body, cells) for cells in header] or [empty], axis=0) & ~empty
    if not (keep := ~(empty | repeats)).any():
        raise ValueError("The file has a header, but no rows below it.")
    after_gaps = body.index[keep & np.append(False, empty[:-1])][-HEAD:].tolist()
    remarks = [] if reading.last_row else _remarks(body, body.index[keep], after_gaps, reading)
    keep &= ~body.index.isin(remarks)
    gaps = body.index[empty & (body.index < body.index[keep][-1])]
    left_out = {"Empty rows": gaps, "Repeated headers": body.index[repeats], "Remarks": remarks}
    for what, rows in left_out.items():
        reading.notes += [f"{what} were left out: row {listing(rows)}."] * bool(len(rows))
    frame = (body if keep.all() else body[keep]).reset_index(drop=True)
    unnamed = [name for j, name in enumerate(frame, 1) if name == f"column {j}"]
    if header and unnamed[:1] == ["column 1"] and _counts_rows(frame["column 1"]):
        reading.notes.append("The first column has no name and only numbers the rows: left out.")
        del frame[unnamed.pop(0)]
    return frame.drop(columns=[name for name in unnamed if frame[name].isna().all()])


def _counts_rows(cells: pd.Series) -> bool:
    """Whether these are the row numbers that pandas and R write."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _rows_reading(body: pd.DataFrame, cells: list[str]) -> np.ndarray:
    """Which rows hold just these cells. Each column is searched only where the others matched."""
    same = np.ones(len(body), bool)
    for (_, column), wanted in zip(body.items(), cells, strict=False):
        if not same.any():
            break
        if column.dtype.kind != "O":
            same &= np.asarray(column == parse_number(wanted).point if wanted else column.isna())
        else:
            same[same] = column[same].astype("string").fillna("").str.strip(SPACES) == wanted
    return same


def _remarks(body: pd.DataFrame, kept: pd.Index, after_gaps: list, reading: Reading) -> list[int]:
    """The last rows, if each holds one remark. Totals, notes or a second table are asked about."""
    numbers = sorted({*kept[:HEAD], *kept[-HEAD:], *after_gaps})
    cells = body.iloc[:, : 2 * MOST_COLUMNS].loc[numbers].to_numpy(object, na_value="")
    rows = {number: list(map(label, row)) for number, row in zip(numbers, cells, strict=True)}
    sample = Sample(rows, reading.missing)
    numbered = np.mean([bool(re.search(r"\d", cells[0])) for cells in rows.values()]) > 0.8

    def is_total(number: int) -> bool:
        """A label, unlike any other in its column, and then only numbers."""
        first, kinds = next(filter(None, rows[number]), ""), sample.tally(number)
        if looks_like_value(first) or kinds["level"] or kinds["value"] != kinds.total() - 1:
            return False
        sentence = fullness(rows[number]) == 1 and not re.fullmatch(r"\w\S* ?\S*", first)
        set_apart = len(after_gaps) == 1 and after_gaps[0] <= number
        among_ids = numbered and first == rows[number][0] and not re.search(r"\d", first)
        return bool(re.match(_TOTAL, first) or kinds["stray"] or sentence or set_apart or among_ids)

    footer = list(takewhile(lambda n: is_total(n) or sample.is_strange(n), reversed(numbers[1:])))
    inside = [n for n in numbers if re.match(_TOTAL, rows[n][0]) and is_total(n)]
    doubts = [*footer, *inside, *filter(sample.is_strange, after_gaps)]
    doubts = [number for number in doubts if fullness(rows[number]) > 1]
    if doubts or ("" in rows[numbers[-1]] and _sums_the_rest(body.loc[kept])):
        start = min(doubts + footer, default=numbers[-1])
        raise ValueError(
            f"Row {start} looks like a total, a note or another table. Set last_row to "
            f"{start - 1} to end the table above it, or to {numbers[-1]} if it is data."
        )
    return footer[::-1]


def _sums_the_rest(body: pd.DataFrame) -> bool:
    """Whether the last row is a spreadsheet's AutoSum, which has no label."""
    filled = body.loc[:, body.iloc[-1].notna()].iloc[:, :5]
    numbers = filled.apply(pd.to_numeric, errors="coerce")
    sums = np.isclose(numbers[:-1].sum(), numbers.iloc[-1], rtol=1e-3)
    return len(body) > 5 and bool(sums.all() and (numbers.iloc[-1] > numbers[:-1].max()).any())
