"""A column and its negative are the same variable, but their bins round in opposite directions."""

from collections.abc import Iterator

import numpy as np

from tfs_toolkit.tables.table import Table


def mirrored_pairs(table: Table, features: np.ndarray) -> Iterator[tuple[int, int]]:
    """(copy, original) for each feature that is an earlier one negated, and perhaps rescaled."""

    def centred(which: np.ndarray, rows: slice) -> np.ndarray:  # on [-1/2, 1/2]
        low, high = table.low[which, None], table.high[which, None]
        return (table.values[which, rows] - low) / (high - low) - 0.5

    first_with: dict[bytes, int] = {}
    for j, key in zip(features, np.abs(centred(features, slice(32))).round(8), strict=True):
        original = first_with.setdefault(key.tobytes(), j)
        if original != j:
            a, b = centred(np.array([original, j]), slice(None))
            if np.allclose(a, -b, rtol=0, atol=1e-9, equal_nan=True):
                yield j, original
