"""Each column becomes bin numbers, which keep its order and nothing else."""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.tables.limits import MAX_LEVELS
from tfs_toolkit.tables.table import Table

MOST_BINS = 256


class Binned(NamedTuple):
    """Variable j has `bins[j]` bins, of which the first `ordered[j]` have an order.

    So a category has no ordered bins, and a bin for missing values is an unordered last one. The
    code `bins[j]` marks a row to leave out of any pair with j.
    """

    codes: np.ndarray  # (variables, rows) uint16
    bins: np.ndarray  # (variables,)
    ordered: np.ndarray  # (variables,)


class Weights(NamedTuple):
    """Row weights as whole numbers, whose sums are exact in any order."""

    of_row: np.ndarray  # (rows,) int32
    total: int
    equal: bool

    @staticmethod
    def of(weights: np.ndarray) -> "Weights":
        if np.ptp(weights) == 0:
            return Weights(np.ones(len(weights), np.int32), len(weights), True)
        weights = weights / weights.max()
        whole = np.rint(weights / weights.sum() * 2e9).astype(np.int32)
        return Weights(whole, int(whole.sum()), False)


class Groups(NamedTuple):
    """Which rows belong together, and how alike they are in each variable."""

    of_row: np.ndarray  # (rows,) from 0
    number: int  # of groups, or 0 if the rows are independent
    likeness: np.ndarray  # (variables,)


UNGROUPED = Groups(np.zeros(0, np.int64), 0, np.zeros(0))


def bin_table(table: Table, use_missing: bool) -> Binned:
    codes = np.empty(table.values.shape, np.uint16)
    bins, ordered = np.zeros((2, len(codes)), np.int64)
    for j, column in enumerate(table.columns):
        values = np.ascontiguousarray(table.values[j], float)
        if column.kind == "category":
            bins[j] = min(len(column.levels), MAX_LEVELS)  # only identifiers, unused, have more
            codes[j] = np.fmin(values, bins[j])
        else:
            bins[j] = _encode(values, np.sort(values), codes[j])
            ordered[j] = bins[j] if bins[j] > 2 else 0  # so 0 and 1 are the same as no and yes
    return Binned(codes, bins + (table.has_missing & use_missing), ordered)


@compiled()
def _bin_starts(ascending: np.ndarray) -> np.ndarray:
    """The lowest value of every bin but the first, for values without NaN.

    Each distinct value has its own bin if there is room. Otherwise the bins hold equal counts, and
    a run of ties stays whole on the side of the cut where most of it lies.
    """
    n, starts, found = len(ascending), np.empty(MOST_BINS), 0
    for i in range(1, n):
        if ascending[i] > ascending[i - 1]:
            starts[found] = ascending[i]
            found += 1
            if found == MOST_BINS:
                break
    if found < MOST_BINS:
        return starts[:found]

    found = 0
    for k in range(1, MOST_BINS):
        cut = k * n / MOST_BINS
        first, value = int(cut), ascending[int(cut)]
        end = first + 1
        if ascending[first - 1] == value or ascending[end] == value:
            first = np.searchsorted(ascending, value)
            end = np.searchsorted(ascending, value, side="right")
        start = first if first + end >= 2 * cut else end
        if 0 < start < n and (found == 0 or ascending[start] > starts[found - 1]):
            starts[found] = ascending[start]
            found += 1
    return starts[:found]


@compiled()
def _encode(values: np.ndarray, ascending: np.ndarray, codes: np.ndarray) -> int:
    """Write each value's bin into `codes`, and return the number of bins. NaN sorts last."""
    starts = _bin_starts(ascending[: np.searchsorted(ascending, np.inf)])
    bins = len(starts) + 1
    padded = np.full(MOST_BINS, np.inf)
    padded[1:bins] = starts
    # A search with no branch to mispredict: count sixteenths of the bins, then halve four times.
    for i in range(len(values)):
        sixteenths = 0
        for k in range(1, 16):
            sixteenths += padded[16 * k] <= values[i]
        codes[i] = 16 * sixteenths
    for step in (8, 4, 2, 1):
        for i in range(len(values)):
            codes[i] += step * (padded[np.uint64(codes[i] + step)] <= values[i])
    if np.isnan(ascending[-1]):
        for i in range(len(values)):
            codes[i] += bins * np.isnan(values[i])
    return bins
