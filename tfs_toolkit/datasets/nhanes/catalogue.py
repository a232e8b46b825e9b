"""Which of CDC's files and variables we use: files.csv and variables.csv, beside this module."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Source:
    """One of CDC's files, as it was when our figures were made.

    `written` and `sha256` are blank for a file whose exact bytes we do not know.
    """

    year: int  # the first of its two-year cycle
    table: str
    tasks: str  # those that need it, separated by spaces
    rows: int
    size: int  # in bytes
    written: str  # the time stamp in its header
    sha256: str

    @property
    def name(self) -> str:
        """Its address, relative to CDC's base address."""
        return f"{self.year}/DataFiles/{self.table}.xpt"


@dataclass(frozen=True)
class Variable:
    """One column, and what its codes mean. Lists are separated by spaces."""

    variable: str  # CDC's latest name for it
    formerly: str  # its names in earlier cycles
    component: str  # which sets its cost
    panel: str  # its laboratory table
    label: str
    scale: str  # number, nominal or ordered
    codes: str  # "1=Yes|2=No" names every level, in order; for a number, "5555=22" replaces one
    missing: str  # a number's codes for refused, don't know and does not apply

    def decode(self, cells: pd.Series) -> pd.Series:
        """CDC's numbers as measurements or named levels. A code with no level is missing."""
        pairs = (pair.split("=") for pair in self.codes.split("|") if pair)
        meanings = {float(code): meaning for code, meaning in pairs}
        if self.scale == "number":
            cells = cells.mask(cells.isin([float(code) for code in self.missing.split()]))
            return cells.replace({code: float(value) for code, value in meanings.items()})
        levels = list(dict.fromkeys(meanings.values()))
        return cells.map(meanings).astype(pd.CategoricalDtype(levels, self.scale == "ordered"))


def sources(*names: str) -> list[Source]:
    """The files that these datasets need."""
    tasks = {name.removeprefix("nhanes_") for name in names}
    every = (Source(**row) for row in _rows("files.csv"))
    return [source for source in every if tasks.intersection(source.tasks.split())]


def variables() -> list[Variable]:
    """The candidates for every task: no survey weight, design variable or administrative flag."""
    return [Variable(**row) for row in _rows("variables.csv")]


def _rows(name: str) -> list[dict]:
    return pd.read_csv(FOLDER / name, keep_default_na=False).to_dict("records")
