"""An order of the rows that depends on what they hold, and not on where they came in the table."""

from collections.abc import Collection

import numpy as np

from tfs_toolkit.tables.table import Table
from tfs_toolkit.tables.target import Target
from tfs_toolkit.threads import batches, on_threads


def fixed_order(table: Table, target: Target, unusable: Collection[int]) -> np.ndarray:
    """Sort the rows by a random sum of their cells, which rows that differ all but never share.

    Each column counts in units of its range, so a change of units keeps the order. A group's rows
    stay together.
    """
    weights, groups = target.weights, target.groups
    used = np.setdiff1d(np.arange(len(table.columns)), list(unusable))
    random = np.random.default_rng(0).random(len(used) + 2)
    span = (table.high - table.low)[used]
    span[span < 1e-300] = 1 / np.sqrt(2)  # a box that is ticked or left blank
    factors, blank = np.zeros((2, len(table.columns)))
    factors[used], blank[used] = random[2:] / span, table.low[used] - span / np.pi
    has_missing = table.has_missing.any()

    def sums(rows: slice) -> np.ndarray:
        cells = table.values[:, rows]
        return factors @ (np.fmax(cells, blank[:, None]) if has_missing else cells)

    keys = np.concatenate(on_threads(sums, batches(len(weights), len(factors), fewest=256)))
    y = target.codes if target.values is None else target.values / np.ptp(target.values)
    keys += 1e-9 * (random[0] * y + random[1] * weights / weights.max())  # for ties
    if groups is None:
        return np.argsort(keys)
    keys -= keys.min()
    return np.lexsort([keys, groups, np.bincount(groups, np.sqrt(1 + keys))[groups]])
