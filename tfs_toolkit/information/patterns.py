"""Tests of a pair's whole table: for any unevenness, for a trend, and for a fine pattern."""

import numpy as np

from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.grid import (
    ONE,
    Grid,
    Pair,
    X,
    Y,
    bins_of,
    inlined,
    lay_evenly,
    squares_in,
    weight_in,
)
from tfs_toolkit.information.independence import FIVE_PERCENT, misfit, misfit_by_chance, z_score

# Parts on each side: strips for a wave along either one, and squares for a chequerboard.
_STRIPS = ((8, 3), (16, 3), (32, 3), (64, 3))
_FINE_GRIDS = (*_STRIPS, *((y, x) for x, y in _STRIPS), (8, 8), (16, 16))
_HANDICAP = 2.0  # off each one's z-score, so that all together pass one noise pair in a thousand


@compiled(error_model="numpy")
def unevenness(pair: Pair, grid: Grid) -> tuple[float, float]:
    """The chi-square statistic of the whole table on a grid, and its degrees of freedom.

    They decide whether there is any dependence at all, so they must hold for sparse tables too.
    """
    table, mass, unit, bins, ordered = pair
    total = mass[X, bins[X]]
    r, c = float(grid.filled[X, grid.parts[X]]), float(grid.filled[Y, grid.parts[Y]])
    may_be_sparse = not (ordered[X] and ordered[Y]) or r * c > 16
    statistic, by_chance = 0.0, 0.0
    for i in range(grid.parts[X]):
        for j in range(grid.parts[Y]):
            x0, x1, y0, y1 = bins_of(grid, i, j)
            expected = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0]) / (total * unit)
            if expected > 0:
                statistic += misfit(weight_in(table, x0, x1, y0, y1) / unit, expected)
                by_chance += misfit_by_chance(expected) if may_be_sparse else 0
    freedom = r * c - 1
    if may_be_sparse:
        # A contingency table's, plus the 2 that makes a 2 x 2 as strict as a cut square.
        freedom = min((r - 1) * (c - 1) + 2, by_chance)
    return statistic, max(1.0, freedom)


@inlined
def _rank(pair: Pair, side: int, low: int, high: int) -> float:
    """A part's middle rank, less the side's. A missing value has no rank, and counts as 0."""
    top = pair.ordered[side] or pair.bins[side]
    return (pair.mass[side, low] + pair.mass[side, high] - pair.mass[side, top]) * (low < top) / 2


@compiled(error_model="numpy")
def trend(pair: Pair, grid: Grid) -> float:
    """The chi-square statistic n r^2, where r is the rank correlation of the grid's parts.

    With one degree of freedom, it sees a steady rise in far fewer rows than `unevenness` needs.
    """
    for side in (X, Y):
        if not pair.ordered[side] and pair.bins[side] > 2:
            return 0.0  # three levels or more have no order
    xx = xy = yy = 0.0
    for i in range(grid.parts[X]):
        for j in range(grid.parts[Y]):
            x0, x1, y0, y1 = bins_of(grid, i, j)
            x, y = _rank(pair, X, x0, x1), _rank(pair, Y, y0, y1)
            weight = weight_in(pair.table, x0, x1, y0, y1)
            xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
    rows = pair.mass[X, pair.bins[X]] / pair.unit
    return rows * xy**2 / (xx * yy) if xy else 0.0


@compiled(error_model="numpy")
def fine_pattern(pair: Pair, grid: Grid, explained: float) -> tuple[float, tuple]:
    """The z-score and the parts of the fine grid that shows most beyond a known statistic."""
    rows = pair.mass[X, pair.bins[X]] / pair.unit
    best_z, best = -np.inf, _FINE_GRIDS[0]
    for parts in _FINE_GRIDS:
        if _is_finer_than_the_data(pair, parts, rows):
            continue
        lay_evenly(pair, parts, grid)
        # Pearson's statistic is quick, and never below the other, so it can rule a grid out.
        everything = (ONE - ONE, grid.parts[X], ONE - ONE, grid.parts[Y])
        pearson = rows * (squares_in(pair.table, grid, everything) - 1)
        r, c = float(grid.filled[X, grid.parts[X]]), float(grid.filled[Y, grid.parts[Y]])
        if z_score(pearson - explained, max((r - 1) * (c - 1), 1)) < FIVE_PERCENT + _HANDICAP:
            continue
        statistic, freedom = unevenness(pair, grid)
        z = z_score(statistic - explained, freedom) - _HANDICAP
        if z > best_z:
            best_z, best = z, parts
    return best_z, best


@inlined
def _is_finer_than_the_data(pair: Pair, parts: tuple, rows: float) -> bool:
    """Whether a side has too few values for its parts, or a cell fewer than two rows on average."""
    cells = 1
    for side in (X, Y):
        if parts[side] > max(3, 2 * pair.ordered[side] - 1):
            return True
        cells *= min(parts[side], pair.ordered[side]) or pair.bins[side]
    return 2 * cells > rows
