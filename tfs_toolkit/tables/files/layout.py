"""Where the table lies in a file. A row that may be data is never dropped on a guess."""

import re
from collections import Counter
from itertools import takewhile, zip_longest
from statistics import median

import numpy as np
import pandas as pd

from tfs_toolkit.tables.columns import looks_like_value
from tfs_toolkit.tables.files.reading import Reading, label, named
from tfs_toolkit.tables.messages import listing

HEAD = 200  # rows that are looked at, at either end
_MOST_COLUMNS = 60  # of each end of those rows
_TOTAL = r"(?i)((grand |sub)?totals?|totale|sum|summe|gesamt|mean|average|median|sd|count):?"


class Sample:
    """Some rows, by their numbers, and how each compares with the others."""

    def __init__(self, rows: dict[int, list[str]], missing: set[str]) -> None:
        columns = list(zip_longest(*rows.values(), fillvalue=""))
        columns = columns[:_MOST_COLUMNS] + columns[_MOST_COLUMNS:][-_MOST_COLUMNS:]
        self._rows = dict(zip(rows, zip(*columns, strict=True), strict=True))
        self._counts = [Counter(c for c in column if c not in missing) for column in columns]
        self._numeric = [
            2 * sum(n for cell, n in counts.items() if looks_like_value(cell)) >= counts.total()
            for counts in self._counts
        ]

    def tally(self, number: int) -> Counter[str]:
        """How many of a row's cells are a value, a level, a stray, a novelty or free text.

        A stray is a word among numbers. A novelty occurs once, in a column of repeated levels.
        """
        kinds: Counter[str] = Counter()
        for cell, counts, numeric in zip(
            self._rows[number], self._counts, self._numeric, strict=True
        ):
            if cell not in counts:
                continue
            if looks_like_value(cell):
                kinds["value"] += 1
            elif numeric:
                kinds["stray"] += 1
            elif counts[cell] > 1:
                kinds["level"] += 1
            else:
                kinds["novelty" if 2 * len(counts) <= counts.total() else "text"] += 1
        return kinds

    def is_data(self, number: int) -> bool:
        """A header may have a year or a level among its names, but then it heads some numbers."""
        kinds = self.tally(number)
        suspect = kinds["value"] or kinds["level"] > kinds.total() / 2
        return bool((kinds["value"] and kinds["level"]) or (suspect and not kinds["stray"]))

    def is_strange(self, number: int) -> bool:
        """Whether a row is unlike the others, as names, units and notes are."""
        kinds = self.tally(number)
        odd = kinds["stray"] + kinds["novelty"]
        return odd > kinds["value"] + kinds["level"] and (odd > 1 or kinds["stray"] > 0)


def find_header(head: list[list], reading: Reading) -> tuple[int, list[list[str]]]:
    """The number of the last row before the data, and the rows of names."""
    rows = {number: list(map(label, cells)) for number, cells in enumerate(head, 1)}
    wide = {number: cells for number, cells in rows.items() if _size(cells) > 1}
    if not wide:
        raise ValueError(
            "The file holds no table. It needs two columns or more. If it is text, set separator "
            "to what stands between its cells."
        )
    if reading.header_rows == [0]:
        return 0, []
    numbers = reading.header_rows or [_only_header(rows, wide, reading)]
    if numbers[0] not in wide or max(numbers) > len(rows):
        raise ValueError(
            f"Row {max(numbers)} holds no column names. Set header_row to another, counting from "
            f"1: the first with several cells is row {min(wide)}."
        )
    if above := [n for n in range(1, max(numbers)) if any(rows[n]) and n not in numbers]:
        reading.notes.append(f"Lines above the table were left out: row {listing(above)}.")
    return max(numbers), [rows[number] for number in numbers]


def _size(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _only_header(rows: dict[int, list[str]], wide: dict[int, list[str]], reading: Reading) -> int:
    """The row that names the target, or else the likeliest. It is an error if there are several."""
    rows = {number: cells for number, cells in rows.items() if any(cells) and number >= min(wide)}
    sample = Sample(rows, reading.missing)
    naming = [n for n, cells in wide.items() if reading.target and named(reading.target, cells)]
    if len({tuple(wide[number]) for number in naming}) == 1:
        header = naming[0]
    elif sample.is_data(header := _likely_header(wide, sample)):
        raise ValueError(
            f"Row {header} looks like data, not column names. Set header_row to the row of names, "
            f"which may be {header} after all, or to 0 if there is none."
        )

    def interlocks(number: int) -> bool:
        """Whether the two rows each fill a gap of the other, as under a question with parts."""
        pairs = list(zip(wide[header], wide.get(number, []), strict=False))
        return any(a and not b for a, b in pairs) and any(b and not a for a, b in pairs[1:])

    first, last = header - interlocks(header - 1), header + interlocks(header + 1)
    while last + 1 in rows and rows[last + 1] != rows[header] and sample.is_strange(last + 1):
        last += 1
    if first < last:
        both = ",".join(map(str, range(first, last + 1)))
        raise ValueError(
            f"Row {first} is followed by more names or units, so it and row {last} may both "
            f"belong to the header. Set header_row to {both} if so, or else to the row just above "
            "the data."
        )
    return header


def _likely_header(wide: dict[int, list[str]], sample: Sample) -> int:
    """The first row about as full as the table's, unless it is a title over a fuller one."""
    sizes = {number: 1 + _size(cells[1:]) for number, cells in wide.items()}  # an index has no name
    usual = median(sizes.values())
    best, *rest = [number for number in wide if sizes[number] > usual / 2]
    for number in rest:
        if sample.is_strange(number):
            set_apart = number - 1 not in wide and wide[number] != wide[best]
            best = number if sizes[number] + set_apart > sizes[best] else best
        elif sizes[number] >= usual:
            break
    return best


def column_names(header: list[list[str]], width: int) -> list[str]:
    """The first row's names. Where those are blank or repeat, the rows below tell them apart."""
    names, *lower = [cells + [""] * (width - len(cells)) for cells in header or [[]]]
    for below in lower:
        for j in range(1, width):  # a question is written once, over the first of its parts
            names[j] = names[j] or names[j - 1] * bool(below[j] and below[j - 1])
        counts, parts = Counter(names), zip(names, below, strict=False)
        names = [a if a and counts[a] == 1 else " / ".join(filter(None, [a, b])) for a, b in parts]
    names = [name or f"column {j}" for j, name in enumerate(names, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"Column names repeat in the header: {listing(repeated)}. Rename them, or set "
            "header_row to the row or rows that tell them apart."
        )
    return names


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
    for what, rows in {
        "Empty rows": gaps,
        "Repeated headers": body.index[repeats],
        "Remarks below the table": remarks,
    }.items():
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
        texts = column[same].dropna().unique() if column.dtype.kind == "O" else []
        matches = column[same].isin([cell for cell in texts if label(cell) == wanted])
        same[same] = matches | (column[same].isna() & (not wanted))
    return same


def _remarks(body: pd.DataFrame, kept: pd.Index, after_gaps: list, reading: Reading) -> list[int]:
    """The last rows, if each holds one remark. Totals, notes or a second table are asked about."""
    numbers = sorted({*kept[:HEAD], *kept[-HEAD:], *after_gaps})
    cells = body.iloc[:, : 2 * _MOST_COLUMNS].loc[numbers].to_numpy(object, na_value="")
    rows = {number: list(map(label, row)) for number, row in zip(numbers, cells, strict=True)}
    sample = Sample(rows, reading.missing)

    def is_footer(number: int) -> bool:
        first, kinds = next(filter(None, rows[number]), ""), sample.tally(number)
        labelled = (
            not (looks_like_value(first) or kinds["level"]) and kinds["value"] == kinds.total() - 1
        )
        sentence = _size(rows[number]) == 1 and not re.fullmatch(r"\w\S* ?\S*", first)
        set_apart = len(after_gaps) == 1 and after_gaps[0] <= number
        marked = re.fullmatch(_TOTAL, first) or kinds["stray"] or sentence or set_apart
        return bool(labelled and marked) or sample.is_strange(number)

    footer = list(takewhile(is_footer, reversed(numbers[1:])))
    doubts = [n for n in [*footer, *filter(sample.is_strange, after_gaps)] if _size(rows[n]) > 1]
    if doubts:
        start = min(doubts + footer)
        raise ValueError(
            f"Row {start} looks like a total, a note or another table. Set last_row to "
            f"{start - 1} to end the table above it, or to {numbers[-1]} if it is data."
        )
    return footer[::-1]
