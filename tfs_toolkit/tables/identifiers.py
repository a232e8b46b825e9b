"""Columns that say who a row is, and not what was measured."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from tfs_toolkit.tables.privacy import MOST_TO_LIST, patients_at
from tfs_toolkit.tables.table import Table

_NEARLY = 0.8  # a few mistyped, blank or shared names must not hide an identifier
_SERIAL = 10_000  # a whole number this long, and each patient's own, is a record number


def identifiers(table: Table, groups: np.ndarray | None, trusted: Collection[int]) -> list[int]:
    """The names, free text and serial numbers. A `trusted` number is never one."""
    # Only whole numbers with room for a different value in each row or group can number them.
    rows, span = table.values.shape[1], table.high - table.low
    roomy = (table.low % 1 == 0) & (span % 1 == 0) & (span >= min(rows / 2, 20))
    naming, numbering = [], []
    for j, column in enumerate(table.columns):
        values = table.values[j]
        may_be_names = len(column.levels) > MOST_TO_LIST or groups is not None
        if column.kind == "category" and may_be_names and _names_patients(values, groups):
            naming.append(j)
        elif column.kind == "number" and roomy[j] and j not in trusted:
            if groups is not None and _numbers_the_groups(values, groups):
                naming.append(j)
            elif _numbers_the_rows(values, span[j]):
                numbering.append(j)
    if len(numbering) > 2:  # so many are ranks, unless they run in the rows' order
        numbering = [j for j in numbering if not (np.diff(table.values[j]) < 0).any()]
    return naming + numbering


def _names_patients(codes: np.ndarray, groups: np.ndarray | None) -> bool:
    """Many levels with under two patients each, or about one level for each group."""
    patients = patients_at(codes, groups)
    many = np.count_nonzero(patients) > max(patients.sum() / 2, MOST_TO_LIST)
    return bool(many or (groups is not None and _one_each(patients, groups)))


def _one_each(patients: np.ndarray, groups: np.ndarray) -> bool:
    """Whether most groups have a value that is theirs alone, and few have any other."""
    own, n_groups = np.count_nonzero(patients == 1), groups.max() + 1
    return bool(own >= _NEARLY * n_groups > 1 and own >= _NEARLY**2 * patients.sum())


def _numbers_the_groups(values: np.ndarray, groups: np.ndarray) -> bool:
    """A baseline measurement can be each patient's own too, so more than that is asked."""
    codes, distinct = pd.factorize(values)
    patients = patients_at(codes, groups)
    if patients.sum() * _NEARLY**2 > groups.max() + 1 or (distinct % 1).any():
        return False  # it changes from visit to visit
    if _numbers_the_rows(np.repeat(distinct, patients), _span(distinct)):
        return True
    in_order = np.mean(np.diff(distinct) > 0) >= _NEARLY  # as patients are numbered on arrival
    long = np.median(distinct) >= _SERIAL
    return _one_each(patients, groups) and (in_order or long or np.array_equal(codes, groups))


def _span(distinct: np.ndarray) -> float:
    """The range of evenly spread numbers, which one mistyped number cannot stretch."""
    return 2 * float(np.ptp(np.quantile(distinct, [0.25, 0.75])))


def _numbers_the_rows(values: np.ndarray, span: float) -> bool:
    """Whole numbers, tightly packed and yet hardly repeating. A measurement would repeat."""
    if span > 10 * len(values) or span < len(values) / 2 or (values % 1 > 0).any():
        return False
    values = values[~np.isnan(values)]
    repeats = len(values) - len(np.unique(values))
    by_chance = len(values) + (span + 1) * np.expm1(-len(values) / (span + 1))
    return bool(by_chance >= 5 and repeats <= by_chance / 10)
