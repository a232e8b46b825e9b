"""Mutual information by adaptive partitioning (Darbellay and Vajda, 1999).

    I(X; Y) = sum over cells of p(cell) log[p(cell) / (p(its x range) p(its y range))]

Start with one cell. Cut it in two on each ordered side, at the middle of that side's marginal mass,
and test the parts' counts against the product of the marginals. Where the test rejects, do the same
to each part. A category has no middle, and its levels are never ordered or merged: the first cut
parts them all.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tfs_toolkit.information.binning import Binned, Weights
from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.independence import (
    CRITICAL,
    FIVE_PERCENT,
    misfit,
    misfit_by_chance,
    z_score,
)


class Estimator(NamedTuple):
    """Binned variables, and how to estimate the information in a pair of them."""

    data: Binned
    weights: Weights
    lookahead: bool  # test 4 x 4 too before leaving a cell whole, which finds symmetric shapes


_inlined = compiled(error_model="numpy", forceinline=True)
_compiled = compiled(error_model="numpy")
X, Y = 0, 1  # the two sides. A cell is the bins ((x0, x1), (y0, y1)), upper ends excluded
ONE = np.uint64(1)  # unsigned indexes are faster


@_compiled
def _tabulate(estimator: Estimator, a: int, b: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Half of a summed-area table: [i, j + 1] is the weight with x below bin i and y in bin j.

    Also returns each side's marginal weight below each edge, (2, edges), and the weight of one
    effective row by Kish's rule: sum of w^2 / sum of w.
    """
    data, weights = estimator.data, estimator.weights.of_row
    x, y, x_bins, y_bins = data.codes[a], data.codes[b], data.bins[a], data.bins[b]
    table = np.zeros((x_bins + 2, y_bins + 2), np.int32)
    for row in range(len(x)):
        table[np.uint32(x[row] + 1), np.uint32(y[row] + 1)] += weights[row]
    mass, running = np.zeros((2, max(x_bins, y_bins) + 1)), np.zeros(y_bins, np.int32)
    for i in range(1, x_bins + 1):
        line, below = table[i, 1:], np.int32(0)
        for j in range(y_bins):
            line[j] = running[j] = running[j] + line[j]
            below = np.int32(below + running[j])
        mass[X, i] = below
    mass[Y, 1 : y_bins + 1] = running.cumsum()
    if estimator.weights.equal:
        return table, mass, 1.0
    total, squares = 0.0, 0.0
    for row in range(len(x)):
        weight = float(weights[row]) * (x[row] < x_bins) * (y[row] < y_bins)
        total, squares = total + weight, squares + weight * weight
    return table, mass, max(squares, 1) / max(total, 1)


@_inlined
def _finish_line(table: np.ndarray, i: int) -> None:
    """Sum line i of the table along y. That is slow, so it waits until a cut falls on the line."""
    if table[i, -1] >= 0:
        running = 0
        for j in range(table.shape[1] - 1):
            running += table[i, j]
            table[i, j] = running
        table[i, -1] = -1  # the spare last column, for rows left out, marks it as done


@_inlined
def _weight(table: np.ndarray, x0: int, x1: int, y0: int, y1: int) -> float:
    i0, i1, j0, j1 = np.uint64(x0), np.uint64(x1), np.uint64(y0), np.uint64(y1)  # faster indexes
    return float(table[i1, j1] - table[i0, j1] - table[i1, j0] + table[i0, j0])


@_inlined
def _middle(mass: np.ndarray, side: int, low: int, high: int) -> int:
    """The bin edge nearest the middle of a range's mass, or `low` if one bin has it all."""
    half, edge = (mass[side, low] + mass[side, high]) / 2, (low + high) // 2
    while edge > low and mass[side, edge] >= half:  # bins are near equal, so these walks are short
        edge -= 1
    while edge < high and mass[side, edge + 1] < half:
        edge += 1
    edge += edge < high and mass[side, edge + 1] - half < half - mass[side, edge]
    return edge if mass[side, low] < mass[side, edge] < mass[side, high] else low


class Grid(NamedTuple):
    """Where both sides are cut at one depth. A cell is one part of X with one part of Y."""

    parts: np.ndarray  # (2,) how many each side has
    edges: np.ndarray  # (2, parts + 1) the bin at which each part starts
    finer: np.ndarray  # (2, parts + 1) the first of the next depth's parts that lies in each
    filled: np.ndarray  # (2, parts + 1) how many of the earlier parts have any rows
    inverse_mass: np.ndarray  # (2, parts + 1) or 0 for an empty part


@_inlined
def _grid(bins: int) -> Grid:
    counts = np.zeros((4, 2, bins + 2), np.uint64)
    return Grid(counts[0, 0], counts[1], counts[2], counts[3], np.zeros((2, bins + 2)))


@_inlined
def _refine(table: np.ndarray, mass: np.ndarray, ordered: tuple, coarse: Grid, fine: Grid) -> None:
    """Cut every part of the coarse grid, and write the result into the fine one."""
    edges = fine.edges
    for side in (X, Y):
        found = 0
        for part in range(coarse.parts[side]):
            coarse.finer[side, part] = found
            low, high = np.int64(edges[side, found]), np.int64(coarse.edges[side, part + ONE])
            if ordered[side] == 0:
                for level in range(low + 1, high):
                    found += 1
                    edges[side, found] = level
            elif high > low + 1:
                top = min(high, ordered[side])  # missing values, past it, are a part of their own
                for edge in (_middle(mass, side, low, top), top):
                    if edges[side, found] < edge < high:
                        found += 1
                        edges[side, found] = edge
            found += 1
            edges[side, found] = high
        coarse.finer[side, coarse.parts[side]] = fine.parts[side] = found
        for part in range(found):
            weight = mass[side, edges[side, part + 1]] - mass[side, edges[side, part]]
            fine.inverse_mass[side, part] = 1 / weight if weight > 0 else 0
            fine.filled[side, part + 1] = fine.filled[side, part] + (weight > 0)
    for part in range(fine.parts[X]):
        _finish_line(table, edges[X, part + ONE])


@_inlined
def _bins(grid: Grid, i: np.uint64, j: np.uint64) -> tuple:
    """A cell's x0, x1, y0 and y1."""
    return grid.edges[X, i], grid.edges[X, i + ONE], grid.edges[Y, j], grid.edges[Y, j + ONE]


@_inlined
def _within(grid: Grid, parts: tuple) -> tuple:
    """The next depth's parts that make up some of this one's. Both are (i0, i1, j0, j1)."""
    i0, i1, j0, j1 = parts
    return grid.finer[X, i0], grid.finer[X, i1], grid.finer[Y, j0], grid.finer[Y, j1]


@_inlined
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


@_inlined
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
            x0, x1, y0, y1 = _bins(grid, i, j)
            expected = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0]) / (total * unit)
            if expected > 0:
                statistic += misfit(_weight(table, x0, x1, y0, y1) / unit, expected)
                by_chance += misfit_by_chance(expected)
    r, c = float(grid.filled[X, grid.parts[X]]), float(grid.filled[Y, grid.parts[Y]])
    freedom = r * c - 1
    if not (ordered[X] and ordered[Y]):
        # A contingency table's, plus the 2 that makes a 2 x 2 as strict as a cut square.
        freedom = min((r - 1) * (c - 1) + 2, by_chance)
    return z_score(statistic, max(1.0, freedom))


@_compiled
def _same_variable(table: np.ndarray, mass: np.ndarray) -> bool:
    """Whether two categories pair off level by level. That needs no test, however few the rows."""
    for i in range(table.shape[0] - 2):
        for j in range(table.shape[1] - 2):
            weight = _weight(table, i, i + 1, j, j + 1)
            if weight and not weight == mass[X, i + 1] - mass[X, i] == mass[Y, j + 1] - mass[Y, j]:
                return False
    return True


@_compiled
def estimate(estimator: Estimator, a: int, b: int, cells: np.ndarray) -> tuple[float, float, int]:
    """I(a; b) in nats, the z-score of the first test, and the number of final cells.

    As many cells as fit are written to `cells`, as x0, x1, y0, y1, share of the rows, and nats.
    """
    table, mass, unit = _tabulate(estimator, a, b)
    x_bins, y_bins = estimator.data.bins[a], estimator.data.bins[b]
    ordered = estimator.data.ordered[a], estimator.data.ordered[b]
    total, any_order, most = mass[X, x_bins], max(ordered) > 0, max(x_bins, y_bins)
    if total == 0:
        return 0.0, -np.inf, 0
    grid, halves, quarters = _grid(most), _grid(most), _grid(most)
    grid.parts[:2], grid.edges[X, 1], grid.edges[Y, 1] = 1, x_bins, y_bins
    _refine(table, mass, ordered, grid, halves)
    _refine(table, mass, ordered, halves, quarters)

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
            x0, x1, y0, y1 = _bins(grid, i, j)
            weight = _weight(table, x0, x1, y0, y1)
            area = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0])
            i0, i1, j0, j1 = parts = _within(grid, (i, i + ONE, j, j + ONE))
            if not first:
                split = weight > 0 and (i1 - i0) * (j1 - j0) > 1
                rows, scale = weight / unit, area / (weight * unit)
                if split and not _is_uneven(table, halves, parts, rows, scale):
                    finer = _within(halves, parts)
                    split = estimator.lookahead and _is_uneven(table, quarters, finer, rows, scale)
            if split:
                for k in range(i0, i1):
                    for m in range(j0, j1):
                        if any_order or _weight(table, *_bins(halves, k, m)) > 0:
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
            _refine(table, mass, ordered, halves, quarters)
    return max(round(information, 12), 0.0), first_z, found  # so that equal columns tie


@_compiled
def against(estimator: Estimator, others: np.ndarray, b: int) -> np.ndarray:
    """I(a; b) and the first test's z-score, for each a among the others: (2, others)."""
    results, no_cells = np.empty((2, len(others))), np.empty((0, 6))
    for k, a in enumerate(others):
        results[0, k], results[1, k], _ = estimate(estimator, a, b, no_cells)
    return results
