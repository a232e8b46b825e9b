"""A file's columns get their types, by the rules with which the selectors read a frame."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from tfs_toolkit.tables.codes import is_coded
from tfs_toolkit.tables.columns import Column, describe
from tfs_toolkit.tables.files.reading import Reading, label
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.numbers import may_be_ticks, parse_number
from tfs_toolkit.tables.spelling import MERGED, SPACES, one_spelling, rewritten, spellings

_CODE = re.compile(r"0\d+(\.\d+)?|\d{16,}")  # digits that a float would not give back
_ALSO_LEVELS = {"NA": r"(?!YES$)[A-Z]{2,5}", "null": r"[-a-z ]+"}  # North America; a genotype
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


def tidy(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Make each column of text numbers, booleans or words, with its markers missing."""
    typed = reading.typed_columns(list(frame))
    columns = {n: cells if n in typed else cleaned(cells, reading) for n, cells in frame.items()}
    columns |= {name: rewritten(columns[name], label).astype("category") for name in typed}
    texts = [describe(cells, False, ()) for cells in columns.values() if _has_text(cells)]
    _check_markers([column for column in texts if column.kind == "category"], reading)
    numeric = [column for column in texts if column.kind == "number"]
    mark = reading.decimal or _decimal_mark(numeric, columns, reading)
    if mark == "," and not reading.decimal:
        reading.notes.append("Commas in numbers were read as decimal marks.")
    for column in texts:
        cells = columns[column.label]
        if column.kind == "number":
            columns[column.label] = _numbers(cells, column, mark, reading)
        elif {*map(str.lower, column.levels)} == {"true", "false"} and not cells.hasnans:
            columns[column.label] = cells.astype(str).str.lower() == "true"
        else:
            columns[column.label] = words(cells, reading)
    return pd.DataFrame({name: finished(cells) for name, cells in columns.items()})


def _has_text(cells: pd.Series) -> bool:
    return infer_dtype(cells) in ("string", "mixed", "mixed-integer")


def cleaned(cells: pd.Series, reading: Reading) -> pd.Series:
    """Without stray spaces, and missing wherever a marker stood. Named ones match in any case."""
    for marker in reading.missing_markers or []:
        if (marked := is_coded(cells, [marker])).any():
            cells = cells.mask(marked)
            reading.marked[marker].append(cells.name)

    def clean(cell: object) -> object:
        if (text := cell.strip(SPACES) if isinstance(cell, str) else cell) in reading.usual_markers:
            reading.marked[text].append(cells.name)
            return ""
        reading.tidied("Stray spaces were removed" * (text != cell), cells.name)
        return text

    return rewritten(cells, clean) if cells.dtype == object or _has_text(cells) else cells


def words(cells: pd.Series, reading: Reading) -> pd.Series:
    """Yes, yes and YES get the commonest spelling, so that they are one class of a target too."""
    cells = cells if infer_dtype(cells) == "string" else rewritten(cells, label)
    reading.tidied(MERGED * ((merged := one_spelling(cells)) is not cells), cells.name)
    return merged


def _check_markers(categories: list[Column], reading: Reading) -> None:
    """A marker may be a level if it stands among regions, or only among words written like it."""
    for marker, like in _ALSO_LEVELS.items() if reading.missing_markers is None else []:
        where = set(reading.marked[marker])
        marked = {column.label: column.levels for column in categories if column.label in where}
        alike = [n for n, levels in marked.items() if all(re.fullmatch(like, t) for t in levels)]
        regional = [n for n, levels in marked.items() if marker == "NA" and _REGIONS & {*levels}]
        for name in regional or alike * (len(alike) == len(where)):
            raise ValueError(
                f"In column {show(name)}, {show(marker)} may be a level. If it is, name "
                "the column in as_typed. If it means missing, name it in missing_markers."
            )


def _decimal_mark(numeric: list[Column], columns: dict, reading: Reading) -> str:
    """The mark that some column proves. It is an error if both are, or if one is needed."""
    proofs = {c.decimal: c.label for c in reversed(numeric) if c.decimal} | reading.proofs
    if len(proofs) > 1:
        raise ValueError(
            f"The file has both decimal marks: a point in column {show(proofs['.'])}, and a comma "
            f"in {show(proofs[','])}. Set decimal to ',' for both, or to '.' if commas part codes."
        )
    for column in (column for column in numeric if not column.decimal and "." not in proofs):
        texts, where = spellings(columns[column.label])[1], f"In column {show(column.label)}, the"
        if (cell := may_be_ticks(texts)) and not any(text.count(",") > 1 for text in texts):
            raise ValueError(
                f"{where} comma in {cell} is ambiguous. Set decimal to ',' for decimals, or name "
                "the column in as_typed for a list of codes."
            )
        for cell, number in [] if proofs else zip(texts, map(parse_number, texts), strict=True):
            if number.is_ambiguous and (reading.usual_mark == "," or np.isnan(number.value(None))):
                raise ValueError(
                    f"{where} mark in {cell} is ambiguous. Set decimal to the file's decimal mark, "
                    "'.' or ','. The other is taken for thousands."
                )
    return next(iter(proofs), ".")


def _numbers(cells: pd.Series, column: Column, mark: str, reading: Reading) -> pd.Series:
    """A cell such as <0.5 keeps its column as text, for the selector to name."""
    positions, texts = spellings(cells)
    if any(map(_CODE.fullmatch, texts)):
        return words(cells, reading)
    ticks = may_be_ticks(texts) and (mark == "." or any(text.count(",") > 1 for text in texts))
    if ticks or (column.decimal, mark) == (",", "."):
        reading.tidied("Commas were taken to part codes", column.label)
        return words(cells, reading).astype("category")
    values = replace(column, decimal=column.decimal or mark).parse(cells.dropna().unique().tolist())
    if np.isnan(values).any():  # it may be codes, so only a cell that needs the mark is changed
        same = np.isnan(values) | (values == [parse_number(text).value(None) for text in texts])
        plain = np.where(same, texts, [label(value) + column.unit for value in values]).tolist()
        return pd.Series(plain).reindex(positions).reset_index(drop=True)
    reading.tidied(
        f"Numbers were read without their {column.unit}" * bool(column.unit), column.label
    )
    return pd.Series(np.append(values, np.nan)[positions])


def finished(cells: pd.Series) -> pd.Series:
    """Whole numbers, dates and times, each in pandas' own type."""
    if (kind := infer_dtype(cells)) in ("date", "datetime", "datetime64"):
        return cells.astype("datetime64[us]")  # nanoseconds cannot hold 9999-12-31
    if kind in ("time", "timedelta"):
        return pd.to_timedelta(cells.map(str, na_action="ignore"))
    if kind == "empty" or (kind == "string" and not cells.count()):
        return pd.Series(np.nan, cells.index)
    if kind != "floating" or not (values := cells.to_numpy())[0].is_integer():
        return cells
    whole = (values.round() == values).all() and abs(values).max() < 2**53
    return cells.astype(int) if whole else cells
