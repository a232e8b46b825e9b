"""Features that repeat one another, up to scale, sign, rounding or renamed levels.

Comparing all pairs would take too long. Instead each feature gets a fingerprint: its cosine with
some fixed random directions. Copies share a fingerprint, and so they share a cell of a grid.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tfs_toolkit.tables.table import Table
from tfs_toolkit.threads import batches

_CLOSE = 0.005  # how far apart two copies may be, in standard deviations
_GRIDS, _AXES, _CELL = 4, 8, 0.15  # copies may straddle a line of one grid, but not of them all
_FEW_ROWS = 48


def find_copies(table: Table, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of the table's columns, the first of `features` that it copies, or else itself."""
    # A few rows clear most features, and only the others are read in full.
    first = _first_alike(table, features, rows[:: len(rows) // _FEW_ROWS + 1], 3 * _CLOSE)
    suspects = features[np.bincount(first)[first] > 1]
    original = np.arange(len(table.columns))
    if len(suspects):
        original[suspects] = suspects[_first_alike(table, suspects, rows, _CLOSE)]
    return original


def mirrored_pairs(table: Table, features: np.ndarray) -> Iterator[tuple[int, int]]:
    """(copy, original) for each feature that is exactly an earlier one negated, on any scale."""
    original = find_copies(table, features, np.arange(table.values.shape[1]))
    for j in features[original[features] != features]:
        pair = [j, original[j]]
        low, high = table.low[pair, None], table.high[pair, None]
        a, b = (table.values[pair] - low) / (high - low)
        if np.allclose(a, 1 - b, rtol=0, atol=1e-9, equal_nan=True):
            yield j, original[j]


def _first_alike(table: Table, features: np.ndarray, rows: np.ndarray, close: float) -> np.ndarray:
    """For each feature, the place among them of the first with about the same fingerprint."""
    rng = np.random.default_rng(0)
    directions = rng.standard_normal((len(rows), _GRIDS * _AXES), np.float32)
    prints = np.empty((len(features), _GRIDS * _AXES))
    for part in batches(len(features), len(rows)):
        prints[part] = _fingerprints(table, features[part], rows, directions)

    first = np.arange(len(features))
    for cells in np.hsplit(np.floor(prints / _CELL), _GRIDS):
        cell = pd.factorize((cells * rng.random(_AXES)).sum(axis=1))[0]
        neighbour = np.unique(cell, return_index=True)[1][cell]
        later = np.flatnonzero(neighbour < first)
        is_close = np.square(prints[later] - prints[neighbour[later]]).mean(axis=1) <= close**2
        first[later[is_close]] = neighbour[later[is_close]]
    return first[first]


def _fingerprints(
    table: Table, features: np.ndarray, rows: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """The values' part, without its sign, plus a part for which cells are missing."""
    values = table.cells(features, rows).astype(float)
    is_missing = np.isnan(values)
    low, span = table.low[features], (table.high - table.low)[features]
    values = (values - low[:, None]) / np.where(span > 0, span, 1)[:, None]
    named = np.array([table.columns[j].kind == "category" for j in features], bool)
    for k in np.flatnonzero(named & (span > 1)):  # number the levels as they first appear
        values[k] = np.sqrt(1 + pd.factorize(values[k])[0])

    values[is_missing] = 0
    values -= values.sum(axis=1, keepdims=True) / (~is_missing).sum(axis=1, keepdims=True).clip(1)
    values[is_missing] = 0
    length = np.linalg.norm(values, axis=1, keepdims=True)
    cosines = np.float32(values / np.where(length > 1e-12, length, np.inf)) @ directions
    return np.abs(cosines) + is_missing @ directions / len(rows) ** 0.5
