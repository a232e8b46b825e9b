"""A pair's table of counts, and the ever finer grids that cut it into cells."""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.information.binning import UNGROUPED, Binned, Groups, Weights
from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.effective import effective_row


class Estimator(NamedTuple):
    """Binned variables, and how to estimate the information in a pair of them."""

    data: Binned
    weights: Weights
    lookahead: bool  # test finer grids too, which finds trends, symmetric shapes and seasons
    per_row: bool = False  # nats per row of the table: a row that lacks either value gives none
    groups: Groups = UNGROUPED


class Pair(NamedTuple):
    """The counts of two variables, over the rows that have both."""

    table: np.ndarray  # [i, j + 1] is the weight with x below bin i and y in bin j
    mass: np.ndarray  # (2, edges) each side's marginal weight below each edge
    unit: float  # the weight that counts as one independent row
    bins: tuple[int, int]
    ordered: tuple[int, int]


inlined = compiled(error_model="numpy", forceinline=True)
X, Y = 0, 1  # the two sides. A cell is the bins x0 to x1 and y0 to y1, upper ends excluded
ONE = np.uint64(1)  # unsigned indexes are faster


@compiled(error_model="numpy")
def tabulate(estimator: Estimator, a: int, b: int) -> Pair:
    """Half of a summed-area table. Its lines are summed along y as they are needed."""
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
    bins, ordered = (x_bins, y_bins), (data.ordered[a], data.ordered[b])
    return Pair(
        table, mass, effective_row(data, estimator.weights, estimator.groups, a, b), bins, ordered
    )


@inlined
def _finish_line(table: np.ndarray, i: int) -> None:
    """Sum line i of the table along y. That is slow, so it waits until a cut falls on the line."""
    if table[i, -1] >= 0:
        running = 0
        for j in range(table.shape[1] - 1):
            running += table[i, j]
            table[i, j] = running
        table[i, -1] = -1  # the spare last column, for rows left out, marks it as done


@inlined
def weight_in(table: np.ndarray, x0: int, x1: int, y0: int, y1: int) -> float:
    i0, i1, j0, j1 = np.uint64(x0), np.uint64(x1), np.uint64(y0), np.uint64(y1)  # faster indexes
    return float(table[i1, j1] - table[i0, j1] - table[i1, j0] + table[i0, j0])


@inlined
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


@inlined
def empty_grid(bins: int) -> Grid:
    counts = np.zeros((4, 2, bins + 2), np.uint64)
    return Grid(counts[0, 0], counts[1], counts[2], counts[3], np.zeros((2, bins + 2)))


@inlined
def refine(table: np.ndarray, mass: np.ndarray, ordered: tuple, coarse: Grid, fine: Grid) -> None:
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
    _weigh(table, mass, fine)


@inlined
def lay_evenly(pair: Pair, parts: tuple, grid: Grid) -> None:
    """Make a grid with so many parts a side. Each unordered bin is one more part."""
    for side in (X, Y):
        ordered = pair.ordered[side]
        steps = min(parts[side], ordered)
        grid.parts[side] = steps + pair.bins[side] - ordered
        for k in range(steps + pair.bins[side] - ordered + 1):
            grid.edges[side, k] = k * ordered / steps if k < steps else ordered + k - steps
    _weigh(pair.table, pair.mass, grid)


@inlined
def _weigh(table: np.ndarray, mass: np.ndarray, grid: Grid) -> None:
    """Fill in what follows from a grid's edges."""
    for side in (X, Y):
        for part in range(grid.parts[side]):
            weight = mass[side, grid.edges[side, part + ONE]] - mass[side, grid.edges[side, part]]
            grid.inverse_mass[side, part] = 1 / weight if weight > 0 else 0
            grid.filled[side, part + ONE] = grid.filled[side, part] + (weight > 0)
    for part in range(grid.parts[X]):
        _finish_line(table, grid.edges[X, part + ONE])


@inlined
def bins_of(grid: Grid, i: np.uint64, j: np.uint64) -> tuple:
    """A cell's x0, x1, y0 and y1."""
    return grid.edges[X, i], grid.edges[X, i + ONE], grid.edges[Y, j], grid.edges[Y, j + ONE]


@inlined
def within(grid: Grid, parts: tuple) -> tuple:
    """The next depth's parts that make up some of this one's. Both are (i0, i1, j0, j1)."""
    i0, i1, j0, j1 = parts
    return grid.finer[X, i0], grid.finer[X, i1], grid.finer[Y, j0], grid.finer[Y, j1]


@inlined
def squares_in(table: np.ndarray, grid: Grid, parts: tuple) -> float:
    """The sum of weight^2 / (x's mass * y's mass) over some cells, given as (i0, i1, j0, j1)."""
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
    return squares
