"""Mutual information by adaptive partitioning (Darbellay and Vajda, 1999).

    I(X; Y) = sum over cells of p(cell) log[p(cell) / (p(its x range) p(its y range))]

Start with one cell. Cut it in two on each ordered side, at the middle of that side's marginal mass,
and test the parts' counts against the product of the marginals. Where the test rejects, do the same
to each part. A category has no middle, and its levels are never ordered or merged: the first cut
parts them all.
"""

import math
from typing import NamedTuple

import numpy as np

from tfs_toolkit.information.binning import Binned, Weights
from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.independence import misfit, misfit_by_chance, rejects, z_score


class Estimator(NamedTuple):
    """Binned variables, and how to estimate the information in a pair of them."""

    data: Binned
    weights: Weights
    lookahead: bool  # test 4 x 4 too before leaving a cell whole, which finds symmetric shapes


_inlined = compiled(error_model="numpy", forceinline=True)
_compiled = compiled(error_model="numpy")
X, Y = 0, 1  # the two sides. A cell is the bins ((x0, x1), (y0, y1)), upper ends excluded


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


@_inlined
def _cut(
    mass: np.ndarray, side: int, span: tuple, ordered: int, parts: int, edges: np.ndarray
) -> int:
    """Write the edges of a side cut into 2 or 4 parts, and return how many parts there are."""
    low, high = span
    found, edges[side, 0] = 0, low
    if ordered == 0:
        for found in range(high - low):
            edges[side, found] = low + found
    else:
        top = min(high, ordered)  # the missing values, past it, are a part of their own
        middle = _middle(mass, side, low, top)
        first = _middle(mass, side, low, middle) if parts == 4 else low
        third = _middle(mass, side, middle, top) if parts == 4 else low
        for edge in (first, middle, third, top):
            if edges[side, found] < edge < high:
                found += 1
                edges[side, found] = edge
    edges[side, found + 1] = high
    return found + 1


@_inlined
def _cut_both(
    mass: np.ndarray, cell: tuple, ordered: tuple, parts: int, edges: np.ndarray
) -> tuple:
    return _cut(mass, X, cell[X], ordered[X], parts, edges), _cut(
        mass, Y, cell[Y], ordered[Y], parts, edges
    )


@_inlined
def _test(
    table: np.ndarray, mass: np.ndarray, edges: np.ndarray, parts: tuple, unit: float, first: bool
) -> tuple[float, int, int, float]:
    """The chi-square statistic of a cut cell, against the product of the marginals.

    The first test decides whether there is any dependence at all, so it is the one that must hold
    for sparse tables. Also returns the parts with mass on each side, and the statistic's mean by
    chance.
    """
    x0, x1, y0, y1 = edges[X, 0], edges[X, parts[X]], edges[Y, 0], edges[Y, parts[Y]]
    area = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0])
    per_row = 1 / unit
    density = _weight(table, x0, x1, y0, y1) * per_row / area
    statistic, by_chance, r, cells = 0.0, 0.0, 0, 0
    for i in range(parts[X]):
        low, high = edges[X, i], edges[X, i + 1]
        strip = density * (mass[X, high] - mass[X, low])
        r += strip > 0
        for j in range(parts[Y]):
            expected = strip * (mass[Y, edges[Y, j + 1]] - mass[Y, edges[Y, j]])
            if expected > 0:
                observed = _weight(table, low, high, edges[Y, j], edges[Y, j + 1]) * per_row
                cells += 1
                if first:
                    statistic += misfit(observed, expected)
                    by_chance += misfit_by_chance(expected)
                else:
                    statistic += (observed - expected) ** 2 / expected
    return statistic, r, cells // r, by_chance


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
    total, edges = mass[X, x_bins], np.empty(mass.shape, np.int64)
    _finish_line(table, x_bins)

    information, first_z, found = 0.0, -np.inf, 0
    waiting, first = [((0, x_bins), (0, y_bins))], True
    while waiting and total > 0:
        (x0, x1), (y0, y1) = cell = waiting.pop()
        weight, split = _weight(table, x0, x1, y0, y1), False
        for n in (2, 4):
            if weight == 0 or (split and not first) or (n == 4 and not estimator.lookahead):
                break
            parts = _cut_both(mass, cell, ordered, n, edges)
            for i in range(1, parts[X]):
                _finish_line(table, edges[X, i])
            statistic, r, c, by_chance = _test(table, mass, edges, parts, unit, first)
            freedom = max(1.0, r * c - 1.0)
            if first and not (ordered[X] and ordered[Y]):
                # A contingency table's, plus the 2 that makes a 2 x 2 as strict as a cut square.
                freedom = max(1.0, min((r - 1) * (c - 1) + 2.0, by_chance))
            if first:
                first_z = max(first_z, z_score(statistic, freedom))
            split |= rejects(statistic, freedom)
        if first and not (split or ordered[X] or ordered[Y]):
            split = x_bins > 1 and _same_variable(table, mass)
        first = False

        if split:
            parts = _cut_both(mass, cell, ordered, 2, edges)
            for i in range(parts[X]):
                for j in range(parts[Y]):
                    x_span, y_span = (edges[X, i], edges[X, i + 1]), (edges[Y, j], edges[Y, j + 1])
                    if ordered[X] or ordered[Y] or _weight(table, *x_span, *y_span) > 0:
                        waiting.append((x_span, y_span))
            continue
        area = (mass[X, x1] - mass[X, x0]) * (mass[Y, y1] - mass[Y, y0])
        nats = weight / total * math.log(weight * total / area) if weight > 0 else 0.0
        information += nats
        if found < len(cells):
            cells[found, 0], cells[found, 1], cells[found, 2], cells[found, 3] = x0, x1, y0, y1
            cells[found, 4], cells[found, 5] = weight / total, nats
        found += 1
    return max(round(information, 12), 0.0), first_z, found  # so that equal columns tie


@_compiled
def against(estimator: Estimator, others: np.ndarray, b: int) -> np.ndarray:
    """I(a; b) and the first test's z-score, for each a among the others: (2, others)."""
    results, no_cells = np.empty((2, len(others))), np.empty((0, 6))
    for k, a in enumerate(others):
        results[0, k], results[1, k], _ = estimate(estimator, a, b, no_cells)
    return results
