"""A CSV file, as people save it, to a frame."""

import csv
import io
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from tfs_toolkit.tables.columns import describe
from tfs_toolkit.tables.messages import listing, nearest, show

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]  # but not "None"
_GAP = "[ \u00a0\u202f]"  # between thousands
_TYPESET_NUMBER = "[-\u2212]?" + rf"\d+(?:{_GAP}\d{{3}})*(?:[.,]\d+)?"
_COMMA_NUMBER = r"[-+]?[\d.]*,\d[\d,.]*(?:[eE][-+]?\d+)?"
_COULD_BE_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"


def read_csv(
    path: str | Path, target: str, encoding: str = "utf-8-sig", decimal: str | None = None
) -> pd.DataFrame:
    """Read a delimited text file. The line that names `target` gives the header and separator."""
    try:
        text = Path(path).read_text(encoding=encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as CSV UTF-8, or set "
            "--encoding, for instance to cp1252 or utf-16."
        ) from None
    line, separator, header = _find_header(text, target)
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ValueError(f"Column names repeat in the header: {listing(repeated)}. Rename them.")
    names = [name or f"column {j + 1}" for j, name in enumerate(header)]
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                io.StringIO(text),
                sep=separator,
                names=names,
                skiprows=line + 1,
                index_col=False,
                skipinitialspace=True,
                na_values=MISSING,
                keep_default_na=False,
                dtype=str if decimal == "," else None,
                low_memory=False,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise ValueError(
            f"Some rows of {path} do not fit its header of {len(names)} columns. Put quotes "
            f"around cells that hold {separator!r}. {str(error).strip()}"
        ) from None

    words = [name for name in names if frame[name].dtype.kind == "O"]
    for name in words:
        cells = frame[name].map(lambda cell: str(cell).strip(), na_action="ignore").astype("string")
        plain = cells.str.replace("\u2212", "-").str.replace(_GAP, "", regex=True)
        frame[name] = cells.mask(cells.isin(MISSING)).mask(
            cells.str.fullmatch(_TYPESET_NUMBER).fillna(False), plain
        )
    if target in words:  # headers that repeat down the file
        frame = frame[frame[target].ne(target).fillna(True)]
    frame = frame.dropna(how="all").reset_index(drop=True)
    if decimal is None and _has_decimal_commas(frame[words]):
        return read_csv(path, target, encoding, decimal=",")
    for name in words:
        frame[name] = _numbers_if_any(frame[name], decimal)

    if frame[target].dtype.kind == "O":  # Yes, yes and YES are one class
        classes = describe(frame[target], categorical=True, missing_values=())
        frame[target] = pd.Series(classes.read(frame[target])).map(dict(enumerate(classes.levels)))
    unnamed = [name for name, given in zip(names, header, strict=True) if not given]
    return frame.drop(columns=[name for name in unnamed if frame[name].isna().all()])


def _find_header(text: str, target: str) -> tuple[int, str, list[str]]:
    """The header's record number, the separator, and the names."""
    records = [
        (line, separator, [cell.strip() for cell in cells])
        for separator in ",;\t|"
        for line, cells in enumerate(islice(_records(text[:2_000_000], separator), 50))
    ]
    if matches := [record for record in records if target in record[2] and len(record[2]) > 1]:
        return max(matches, key=lambda record: sum(map(bool, record[2])))
    names = max((cells for _, _, cells in records), key=len, default=[])
    if len(names) < 2:
        raise ValueError(
            "The file holds no table with commas, semicolons, tabs or bars between cells."
        )
    raise ValueError(f"No column is called {show(target)}. {nearest(target, names)}")


def _records(text: str, separator: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    except csv.Error:  # with the wrong separator, a whole wide line is one oversized cell
        return


def _has_decimal_commas(words: pd.DataFrame) -> bool:
    """A comma that cannot be marking thousands is a decimal comma. One that can is ambiguous."""
    doubtful = None
    for name, cells in words.items():
        cells = cells.dropna()
        commas = cells[cells.str.fullmatch(_COMMA_NUMBER)]
        if len(commas) and cells.str.fullmatch(r"[-+\d.,eE]+").mean() > 0.5:
            if not commas.str.fullmatch(_COULD_BE_THOUSANDS).all():
                return True
            if not commas.str.fullmatch(r".*,.*[.,].*").any():  # 1,234.5 and 1,234,567 are clear
                doubtful = f"In column {show(name)}, the comma in {commas.iloc[0]} is ambiguous."
    if doubtful:
        raise ValueError(f"{doubtful} Set --decimal ',' for decimals, or '.' for thousands.")
    return False


def _numbers_if_any(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Rewrite numbers in Python's way. Other cells stay as they are, for the table's checks."""
    if decimal == ",":
        number = cells.str.fullmatch(
            r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][-+]?\d+)?"
        )
        plain = cells.str.replace(".", "").str.replace(",", ".")
        points = cells[(cells.str.fullmatch(r"[-+]?\d*\.\d+") & ~number).fillna(False)]
        if len(points):  # its neighbour 2.345 would be read as thousands
            raise ValueError(
                f"Column {show(cells.name)} has a decimal point, in {points.iloc[0]}, but commas "
                "seem to mark decimals in this file. Use one mark. If the commas separate codes, "
                "set --decimal '.' and name that column with --categorical."
            )
    else:
        number, plain = cells.str.fullmatch(_COULD_BE_THOUSANDS), cells.str.replace(",", "")
    cells = cells.mask(number.fillna(False), plain)
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.count() < cells.count():
        return cells
    return numbers.astype(float if numbers.hasnans else numbers.dtype.type)
