"""Excel and OpenDocument workbooks, which calamine parses."""

import io
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tfs_toolkit.tables.columns import looks_like_value
from tfs_toolkit.tables.files.body import table_of
from tfs_toolkit.tables.files.cells import tidy
from tfs_toolkit.tables.files.header import column_names, find_header
from tfs_toolkit.tables.files.reading import Reading, label, named
from tfs_toolkit.tables.files.sample import HEAD
from tfs_toolkit.tables.limits import MAX_SHEET_CELLS, check_size
from tfs_toolkit.tables.messages import listing, show

_STRAYS = "Delete any stray cell far from the table, or save the table as CSV."


def read_workbook(data: bytes, reading: Reading) -> pd.DataFrame:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _only_table(book, reading) if reading.sheet is None else _name(book, reading.sheet)
        rows = _rows(book, name, reading)[: reading.last_row]
    except CalamineError as error:
        if "limit exceeded" in str(error):  # calamine has the same limit, and gets there first
            raise ValueError(
                f"A sheet has more cells than the limit of {MAX_SHEET_CELLS:,}. {_STRAYS}"
            ) from error
        raise ValueError(
            "The workbook is damaged, has a password, or is of an unknown kind. Save the table "
            "again as .xlsx or CSV, with no password."
        ) from error
    row, header = find_header(rows[: max(reading.header_rows, default=0) + HEAD], reading)
    names = column_names(header, len(rows[0]))
    body = pd.DataFrame(rows[row:], range(row + 1, len(rows) + 1), names, object)
    return tidy(table_of(body.mask(body == "").infer_objects(), header, reading), reading)


def _name(book: CalamineWorkbook, sheet: str | int) -> str:
    """Text is a name before it is a position, and a number is a position first."""
    names = book.sheet_names
    by_name = named(str(sheet), names)
    by_position = {str(k): name for k, name in enumerate(names, 1)}.get(str(sheet))
    if found := (by_name or by_position) if isinstance(sheet, str) else (by_position or by_name):
        return found
    raise ValueError(f"There is no sheet {show(sheet)}. Set sheet to one of {listing(names, 30)}.")


def _rows(book: CalamineWorkbook, name: str, reading: Reading | None = None) -> list[list[Any]]:
    """The sheet from cell A1. With no `reading`, only its first rows, as they stand."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = [(start, end) for start, end in sheet.merged_cell_ranges if start[0] < end[0]]
    except MergedCellsNotSupported:  # in .ods
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    height, width = (last + 1 for last in sheet.end or (0, 0))
    check_size(f"Sheet {show(name)}", height * width, "cells", MAX_SHEET_CELLS, _STRAYS)
    rows = sheet.to_python(skip_empty_area=False, nrows=None if reading else HEAD)
    if reading and merged:
        reading.notes.append("A cell that is merged downwards counts in each of its rows.")
        for (top, left), (bottom, _) in merged:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left : left + 1] = rows[top][left : left + 1]
    return rows


def _only_table(book: CalamineWorkbook, reading: Reading) -> str:
    """The one visible sheet that is neither empty nor notes."""
    visible = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    filled = {name: [set(map(label, row)) - {""} for row in _rows(book, name)] for name in visible}
    sheets = {name: [row for row in rows if len(row) > 1] for name, rows in filled.items()}
    largest = max(sheets.values(), key=lambda rows: sum(map(len, rows)), default=[])
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and _is_table(rows, largest)]
    if target := reading.target:
        tables = [name for name in tables if any(named(target, r) for r in sheets[name])] or tables
    if len(tables) != 1:
        found = "several tables" if tables else "no visible table"
        choices = listing(tables or book.sheet_names, 30)
        raise ValueError(f"The workbook has {found}. Set sheet to one of {choices}.")
    reading.notes.append(f"Of {len(book.sheet_names)} sheets, only {show(tables[0])} was read.")
    return tables[0]


def _is_table(rows: list[set[str]], largest: list[set[str]]) -> bool:
    """Notes have numbers in few of their rows, and none of their rows heads the largest table."""
    alike = any(len(cells & other) > 1 for cells in rows[:5] for other in largest[:5])
    return alike or sum(any(map(looks_like_value, cells)) for cells in rows) >= len(rows) / 2
