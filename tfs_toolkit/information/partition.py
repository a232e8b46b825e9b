"""Mutual information by adaptive partitioning (Darbellay and Vajda, 1999).

    I(X; Y) = sum over cells of p(cell) log[p(cell) / (p(its x range) p(its y range))]

Start with one cell. Cut it in two on each ordered side, at the middle of that side's marginal mass,
and test the parts' counts against the product of the marginals. Where the test rejects, do the same
to each part. A category has no middle, and its levels are never ordered or merged: the first cut
parts them all.
"""

import math
from typing import Any

import numpy as np

from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.grid import (
    ONE,
    Estimator,
    Grid,
    X,
    Y,
    bins_of,
    empty_grid,
    inlined,
    refine,
    tabulate,
    weight_in,
    within,
)
from tfs_toolkit.information.independence import (
    CRITICAL,
    FIVE_PERCENT,
    misfit,
    misfit_by_chance,
    z_score,
)


@inlined
def _is_uneven(table: np.ndarray, grid: Grid, parts: tuple, rows: float, scale: float) -> bool:
    """Pearson's test of a cut cell against the product of the marginals.

    Its statistic is the sum of observed^2 / expected, less the rows, which needs no division.
    """
    i0, i1, j0, j1 = parts
    squares = 0.0
    for i in range(i0, i1):
        x0, x1, line = grid.edges[X, i], grid.edges[X, i + ONE], 0.0
        before = table[x1, grid.edges[Y, j0]] - table[x0, grid.edges[Y, j0]]
        for j in range(j0, j1):
            upto = table[x1, grid.edges[Y, j + ONE]] - table[x0, grid.edges[Y, j + ONE]]
            line += float(upto - before) ** 2 * grid.inverse_mass[Y, j]
            before = upto
        squares += line * grid.inverse_mass[X, i]
    cells = (grid.filled[X, i1] - grid.filled[X, i0]) * (grid.filled[Y, j1] - grid.filled[Y, j0])
    return squares * scale - rows > CRITICAL[cells]


@inlined
def _first_test(
    table: np.ndarray, mass: np.ndarray, grid: Grid, unit: float, ordered: tuple
) -> float:
    """The z-score of the whole table on a grid.

    It decides whether there is any dependence at all, so it must hold for sparse tables too.
    """
    total = mass[X, grid.edges[X, grid.parts[X]]]
    statistic, by_chance = 0.0, 0.0
    for i in range(grid.parts[X]):
        for j in range(grid.parts[Y]):
            x0, x1, y0, y1 = bins_of(grid, i, j)
            expected = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0]) / (total * unit)
            if expected > 0:
                statistic += misfit(weight_in(table, x0, x1, y0, y1) / unit, expected)
                by_chance += misfit_by_chance(expected)
    r, c = float(grid.filled[X, grid.parts[X]]), float(grid.filled[Y, grid.parts[Y]])
    freedom = r * c - 1
    if not (ordered[X] and ordered[Y]):
        # A contingency table's, plus the 2 that makes a 2 x 2 as strict as a cut square.
        freedom = min((r - 1) * (c - 1) + 2, by_chance)
    return z_score(statistic, max(1.0, freedom))


@compiled(error_model="numpy")
def _same_variable(table: np.ndarray, mass: np.ndarray) -> bool:
    """Whether two categories pair off level by level. That needs no test, however few the rows."""
    for i in range(table.shape[0] - 2):
        for j in range(table.shape[1] - 2):
            weight = weight_in(table, i, i + 1, j, j + 1)
            if weight and not weight == mass[X, i + 1] - mass[X, i] == mass[Y, j + 1] - mass[Y, j]:
                return False
    return True


@compiled(error_model="numpy")
def estimate(estimator: Estimator, a: int, b: int, cells: np.ndarray) -> tuple[float, float, int]:
    """I(a; b) in nats, the z-score of the first test, and the number of final cells.

    As many cells as fit are written to `cells`, as x0, x1, y0, y1, share of the rows, and nats.
    """
    table, mass, unit = tabulate(estimator, a, b)
    x_bins, y_bins = estimator.data.bins[a], estimator.data.bins[b]
    ordered = estimator.data.ordered[a], estimator.data.ordered[b]
    total, any_order, most = mass[X, x_bins], max(ordered) > 0, max(x_bins, y_bins)
    if total == 0:
        return 0.0, -np.inf, 0
    grid, halves, quarters = empty_grid(most), empty_grid(most), empty_grid(most)
    grid.parts[:2], grid.edges[X, 1], grid.edges[Y, 1] = 1, x_bins, y_bins
    refine(table, mass, ordered, grid, halves)
    refine(table, mass, ordered, halves, quarters)

    first_z = _first_test(table, mass, halves, unit, ordered)
    if estimator.lookahead and any_order:
        first_z = max(first_z, _first_test(table, mass, quarters, unit, ordered))
    split = first_z > FIVE_PERCENT or (not any_order and x_bins > 1 and _same_variable(table, mass))

    information, found, first = 0.0, 0, True
    waiting: list[Any] = [(np.uint64(0), np.uint64(0))]
    deeper = waiting[:0]
    while waiting:  # the cells of one depth
        deeper.clear()
        for i, j in waiting:
            x0, x1, y0, y1 = bins_of(grid, i, j)
            weight = weight_in(table, x0, x1, y0, y1)
            area = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0])
            i0, i1, j0, j1 = parts = within(grid, (i, i + ONE, j, j + ONE))
            if not first:
                split = weight > 0 and (i1 - i0) * (j1 - j0) > 1
                rows, scale = weight / unit, area / (weight * unit)
                if split and not _is_uneven(table, halves, parts, rows, scale):
                    finer = within(halves, parts)
                    split = estimator.lookahead and _is_uneven(table, quarters, finer, rows, scale)
            if split:
                for k in range(i0, i1):
                    for m in range(j0, j1):
                        if any_order or weight_in(table, *bins_of(halves, k, m)) > 0:
                            deeper.append((k, m))
                continue
            nats = weight / total * math.log(weight * total / area) if weight > 0 else 0.0
            information += nats
            if found < len(cells):
                cells[found, 0], cells[found, 1], cells[found, 2], cells[found, 3] = x0, x1, y0, y1
                cells[found, 4], cells[found, 5] = weight / total, nats
            found += 1
        waiting, deeper, first = deeper, waiting, False
        if waiting:
            grid, halves, quarters = halves, quarters, grid
            refine(table, mass, ordered, halves, quarters)
    return max(round(information, 12), 0.0), first_z, found  # so that equal columns tie


@compiled(error_model="numpy")
def against(estimator: Estimator, others: np.ndarray, b: int) -> np.ndarray:
    """I(a; b) and the first test's z-score, for each a among the others: (2, others)."""
    results, no_cells = np.empty((2, len(others))), np.empty((0, 6))
    for k, a in enumerate(others):
        results[0, k], results[1, k], _ = estimate(estimator, a, b, no_cells)
    return results
