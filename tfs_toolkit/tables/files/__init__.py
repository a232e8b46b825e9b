"""A file, as people save it, to a frame."""

from collections.abc import Sequence
from os import SEEK_END, PathLike
from pathlib import Path
from typing import BinaryIO

import pandas as pd
from pandas.api.types import is_integer

from tfs_toolkit.tables.files.delimited import read_delimited
from tfs_toolkit.tables.files.formats import kind_of, unpacked
from tfs_toolkit.tables.files.reading import Reading
from tfs_toolkit.tables.files.typed import read_parquet, read_statistical
from tfs_toolkit.tables.files.workbook import read_workbook
from tfs_toolkit.tables.labels import Labels
from tfs_toolkit.tables.limits import FEWER, MAX_FILE_BYTES, check_size
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.table import as_list

_READERS = {"text": read_delimited, "workbook": read_workbook, "parquet": read_parquet}
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}


def read_table(
    source: str | PathLike[str] | BinaryIO | bytes,
    *,
    sheet: str | int | None = None,
    header_row: int | Sequence[int] | None = None,
    last_row: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    as_typed: str | Sequence[str] | None = None,
    missing_markers: str | Sequence[str] | None = None,
    target: str | None = None,
) -> pd.DataFrame:
    r"""Read a text, Excel, OpenDocument, Parquet, Stata, SPSS or SAS file, compressed or not.

    Where a guess could lose or change data, a ValueError names the argument to set. Arguments that
    do not apply to the file are ignored.

    Parameters
    ----------
    source : path, binary file or bytes
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1.
    header_row : int or list of int, optional
        The row of column names, numbered as a spreadsheet shows it, from 1. Of several, the first
        gives the names, and the others complete those that are blank or repeat. With 0 there is
        none, and the columns are called "column 1", "column 2" and so on.
    last_row : int, optional
        The last row of data, if totals or notes follow it.
    separator : str, optional
        What stands between the cells of a text file: one character, "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark of numbers that are stored as text.
    encoding : str, optional
        The encoding of a file that is not Unicode, such as "cp1252".
    as_typed : list of column names, optional
        Columns to keep cell for cell, as categories: 1,3 stays a list, and NA a region.
    missing_markers : list of str, optional
        What marks a missing cell, in place of NA, NULL, ? and the like. An empty cell always does.
    target : str, optional
        A column that the table is known to have. It helps to find the header and the sheet.

    Returns
    -------
    DataFrame
        `attrs["notes"]` lists whatever was tidied. A selector adds those to its own `notes_`.
        `attrs["labels"]` holds the variable labels of a Stata, SPSS or SAS file.

    Examples
    --------
    >>> frame = read_table(b"Ward 7\n\ndose;smoker\n0,5;Yes\n;no\n12,25;YES\n3;Yes\n")
    >>> frame
        dose smoker
    0   0.50    Yes
    1    NaN     no
    2  12.25    Yes
    3   3.00    Yes
    >>> print(*frame.attrs["notes"], sep="\n")
    Lines above the table were left out: row 1.
    Commas in numbers were read as decimal marks.
    Words typed in several cases were taken for one level in 'smoker'.
    """
    rows, separator = as_list(header_row), separator and _SEPARATORS.get(separator, separator)
    _check_options(rows, last_row, separator, decimal)
    markers = None if missing_markers is None else as_list(missing_markers)
    how = (sheet, rows, last_row, separator, decimal, encoding, as_list(as_typed), markers, target)
    reading, data = Reading(*how), unpacked(_read_bytes(source))
    name = source if isinstance(source, str | PathLike) else getattr(source, "name", None)
    path = Path(name).expanduser() if isinstance(name, str | PathLike) else None
    if (kind := kind_of(data)) in _READERS:
        frame = _READERS[kind](data, reading)
    else:
        frame = read_statistical(data, kind, path, reading)
    given = {"sheet": sheet, "header row": header_row, "last row": last_row, "decimal": decimal}
    options = ", ".join(f"{name} {show(value)}" for name, value in given.items() if value)
    frame.attrs = {"notes": reading.all_notes(), "file": path and path.name, "options": options}
    frame.attrs |= {"labels": Labels(reading.labels)} if reading.labels else {}
    return frame


def _check_options(
    rows: list[int], last_row: int | None, separator: str | None, decimal: str | None
) -> None:
    if not all(is_integer(row) and row >= (len(rows) > 1) for row in rows):
        raise ValueError("Set header_row to a row number from 1, or several, or to 0 for none.")
    if last_row is not None and not (is_integer(last_row) and last_row > max(rows, default=0)):
        raise ValueError(f"Set last_row to a row number below the header, not {show(last_row)}.")
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise ValueError(f"Set separator to one character, tab or space, not {show(separator)}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"Set decimal to '.' or ',', not {show(decimal)}.")


def checked_path(source: str | PathLike[str]) -> Path:
    """The path of a file that exists, and is within the limit of size."""
    path = Path(source).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file at {path.absolute()}. Check the path.")
    _check_length(path.stat().st_size)
    return path


def _read_bytes(source: str | PathLike[str] | BinaryIO | bytes) -> bytes:
    if isinstance(source, str | PathLike):
        return checked_path(source).read_bytes()
    data: object = source
    if not isinstance(source, bytes) and hasattr(source, "read"):
        if source.seekable():
            _check_length(source.seek(0, SEEK_END))
            source.seek(0)  # an upload is read again whenever an argument changes
        data = source.read()
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(
            f"read_table takes a path, bytes or a file opened with 'rb', not {type(source)}."
        )
    return bytes(data)


def _check_length(size: int) -> None:
    check_size("The file", size, "bytes", MAX_FILE_BYTES, FEWER)
