"""CSV and its kin. CleverCSV finds the separator, and pandas parses."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any, TextIO

import pandas as pd
from clevercsv import Detector

from tfs_toolkit.tables.files.body import table_of
from tfs_toolkit.tables.files.cells import tidy
from tfs_toolkit.tables.files.formats import refuse_other_text
from tfs_toolkit.tables.files.header import column_names, find_header
from tfs_toolkit.tables.files.reading import Reading
from tfs_toolkit.tables.files.sample import HEAD
from tfs_toolkit.tables.limits import check_shape
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.numbers import may_be_ticks, parse_number

_SEPARATORS = ",;\t|"
_USUAL_MARK = {",": ".", ";": ","}
_OPEN_QUOTE = 'A quotation mark (") opens a cell and is not closed in its row. Remove it.'


def read_delimited(data: bytes, reading: Reading) -> pd.DataFrame:
    # Only Unicode is recognised. A table has too few words to tell one code page from another.
    encoding = reading.encoding or json.detect_encoding(data)
    try:
        file = io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError:
        raise ValueError(
            f"No encoding is called {show(encoding)}. Set encoding to a name such as cp1252."
        ) from None
    refuse_other_text(data[:2000].decode(encoding, "ignore"))
    try:
        return _read(file, data.count(b"\n") or data.count(b"\r"), reading)
    except csv.Error:
        raise ValueError(_OPEN_QUOTE) from None
    except UnicodeError:
        letters = sorted(set(data.decode("cp1252", "ignore")) - set(map(chr, range(128))))
        raise ValueError(
            f"The file is not in the encoding {encoding.removesuffix('-sig')}. If it has the "
            f"letters {''.join(letters[:12])}, set encoding to cp1252 (Western Windows). If not, "
            "try cp1250 (Central European), cp1251 (Cyrillic) or mac_roman, or save it as UTF-8."
        ) from None


def _read(file: TextIO, n_lines: int, reading: Reading) -> pd.DataFrame:
    separator, start = _separator(file, reading), file.tell()

    def records() -> Iterator[list[str]]:
        file.seek(start)
        return _records(iter(file.readline, ""), separator)

    head = list(islice(records(), max(reading.header_rows, default=0) + HEAD))[: reading.last_row]
    check_shape("The file", 1, max(map(len, head), default=0))
    row, header = find_header(head, reading)
    header = _with_row_names(header, head[row:], reading)
    names = column_names(header, max(map(len, [*header, *head[row:]])))
    check_shape("The file", n_lines - row, len(names))

    mark, numeric = _plain_numbers(head[row:], names, separator, reading)
    list(islice(records(), row))
    body = _parse(
        file,
        separator,
        names=names,
        decimal=mark,
        nrows=reading.last_row and reading.last_row - row,
        dtype={name: str for name in names if name not in numeric},
        na_values={name: reading.usual_markers if name in numeric else [""] for name in names},
    )
    body.index += row + 1
    if len(body) + row < n_lines and len(names) > 2:
        _refuse_swallowed_rows(body, separator)
    frame = table_of(body, header, reading)
    if header and frame.columns.isin(names[len(header[0]) :]).any():
        raise _misfit(separator, "Some run past it.")
    if frame.iloc[:, -1].hasnans:  # pandas has filled out any row that ends early
        rows = enumerate(islice(records(), row, row + len(body)), row + 1)
        width = len(header[0]) if header else len(names)
        if short := [number for number, cells in rows if 1 < len(cells) < width]:
            if separator == " ":  # an empty cell would have moved the rest of its row to the left
                raise _misfit(separator, f"Row {short[0]} is short.")
            reading.notes.append(f"Rows that end early got missing cells: row {listing(short)}.")
    return tidy(frame, reading)


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    lines = (
        (line.replace("\t", " ").strip() + "\n" for line in lines) if separator == " " else lines
    )
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(file: TextIO, reading: Reading) -> str:
    """Find it, and leave the file at the first row that a spreadsheet would show."""
    if file.read(1) != "\ufeff":
        file.seek(0)
    start = file.tell()
    if declared := re.fullmatch(r'"?sep=(.)"?\W*', file.readline()):
        return reading.separator or declared[1]
    file.seek(start)
    skipped = max(min(reading.header_rows, default=0) - 1, 0)
    lines = list(filter(str.strip, islice(iter(file.readline, ""), skipped, skipped + HEAD)))
    file.seek(start)
    if reading.separator or not lines:
        return reading.separator or ","
    lines = lines[: max(50_000 // max(map(len, lines)), 10)]  # sniffing is slow
    found = [mark for mark in _SEPARATORS if sum(mark in line for line in lines) >= len(lines) / 2]
    if len(found) > 1:
        dialect = Detector().detect("".join(lines), delimiters=found)
        found = [(dialect and dialect.delimiter) or found[0]]
    first, *spaced = (len(re.findall(r'"[^"]*"|\S+', line)) for line in lines)
    evenly = len(set(spaced)) == 1 and spaced[0] - first in (0, 1)  # R's header is one short
    cells = lines[0].count(found[0]) + 1 if found else 1
    if evenly and first > (1 if cells == 1 else 2 * cells):
        return " "
    return found[0] if found else " " if len(lines[-1].split()) > 1 else ","


def _with_row_names(header: list[list[str]], rows: list[list[str]], reading: Reading) -> list:
    """R leaves out the name of its column of row names, so its header is one cell short."""
    rows = [cells for cells in rows if any(cells)]
    if not header or {len(cells) for cells in rows} != {len(header[0]) + 1}:
        return header
    if len({cells[0] for cells in rows}) < len(rows) or not any(cells[-1] for cells in rows):
        return header
    reading.notes.append(
        "The header is one name short, so the first column is taken for row names."
    )
    return [["", *cells] for cells in header]


def _plain_numbers(rows: list, names: list[str], separator: str, reading: Reading) -> tuple:
    """The decimal mark, and the columns that pandas may parse as numbers, which is far quicker.

    Their first rows must hold plain numbers, and leave no doubt about the mark.
    """
    reading.usual_mark, typed = _USUAL_MARK.get(separator), reading.typed_columns(names)
    columns = dict(zip(names, map(set, zip_longest(*rows, fillvalue="")), strict=False))
    for mark in reading.decimal or ".,":
        plain = re.compile(rf"(?:-?(?:0|[1-9]\d{{0,14}})(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?\n)+")
        numeric = [
            name
            for name, cells in columns.items()
            if name not in typed and plain.fullmatch("\n".join([*cells - reading.missing, ""]))
            if mark == "." or not may_be_ticks(cells, rising=separator != ",")
        ]
        shown = (n for n in numeric for c in columns[n] if mark in c and parse_number(c).mark)
        if (proof := next(shown, None)) or reading.decimal:
            reading.proofs[mark] = proof
            break
    else:
        mark = "\x01"  # none is known, so a number that has either must keep its column as text
    for marker in sorted(reading.usual_markers - {""}):
        reading.marked[marker] += [name for name in numeric if marker in columns[name]]
    return mark, set(numeric)


def _parse(file: TextIO, separator: str, **options: Any) -> pd.DataFrame:
    options |= {"sep": r"\s+" if separator == " " else separator, "skipinitialspace": True}
    try:
        return pd.read_csv(
            file, keep_default_na=False, skip_blank_lines=False, low_memory=False, **options
        )
    except pd.errors.ParserError as error:
        if "EOF inside string" in str(error):
            raise ValueError(_OPEN_QUOTE) from None
        raise _misfit(separator, str(error).split("error: ")[-1].strip()) from None


def _refuse_swallowed_rows(body: pd.DataFrame, separator: str) -> None:
    """Between two stray quotation marks, whole rows would pass for one cell of several lines."""
    for _, cells in body.select_dtypes(exclude="number").items():
        for cell in cells.dropna().unique():
            lines = cell.count("\n") if isinstance(cell, str) else 0
            if lines and len(re.findall(f"[{separator}](?! )", cell)) >= lines * (
                body.shape[1] - 1
            ):
                raise ValueError(_OPEN_QUOTE)


def _misfit(separator: str, detail: str) -> ValueError:
    return ValueError(
        f"Some rows of the file do not fit its header. Put quotes around cells that hold "
        f"{separator!r}, or set header_row, last_row or separator. {detail}"
    )
