"""Mutual information on its own: for a pair, for all pairs, and the partition behind it."""

from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.information.binning import Weights, bin_table
from tfs_toolkit.information.cells import partition_of
from tfs_toolkit.information.grid import Estimator
from tfs_toolkit.information.partition import against
from tfs_toolkit.information.result import InformationMatrix, Partition
from tfs_toolkit.tables.limits import MAX_MATRIX, check_shape, check_size
from tfs_toolkit.tables.quality import check_levels
from tfs_toolkit.tables.rows import as_vector, check_indexes, read_weights
from tfs_toolkit.tables.table import Table, as_frame, learn_table


def mutual_information(
    x: Any,
    y: Any,
    *,
    categorical: Any = None,
    weights: Any = None,
    use_missing: bool = False,
    lookahead: bool = True,
) -> float:
    """I(x; y) in nats, by adaptive partitioning. It is exactly 0 where no dependence is found.

    Text, booleans and unordered categories are categorical. `categorical` may name "x", "y" or
    both, where numbers stand for categories. The other options are those of `fsrmrmr`.

    >>> round(mutual_information(list("abab"), list("uvuv")), 3)  # log 2
    0.693
    """
    _, estimator = _prepare(_pair(x, y, weights), categorical, weights, use_missing, lookahead)
    return float(against(estimator, np.array([0]), 1)[0, 0])


def mutual_information_matrix(
    X: Any,
    *,
    categorical: Any = None,
    weights: Any = None,
    use_missing: bool = False,
    lookahead: bool = True,
) -> InformationMatrix:
    """`mutual_information` for every pair of columns, as a symmetric frame with a `chart()`."""
    check_indexes(X=X, weights=weights)
    frame = as_frame(X)
    p = frame.shape[1]
    check_size("X", p, "columns to pair", MAX_MATRIX, "Rank them first, and keep the best.")
    _, estimator = _prepare(frame, categorical, weights, use_missing, lookahead)
    matrix = np.zeros((p, p))
    for j in range(p):
        matrix[j, j:] = matrix[j:, j] = against(estimator, np.arange(j, p), j)[0]
    return InformationMatrix(matrix, frame.columns, frame.columns, copy=False)


def adaptive_partition(
    x: Any,
    y: Any,
    *,
    categorical: Any = None,
    weights: Any = None,
    use_missing: bool = False,
    lookahead: bool = True,
) -> Partition:
    """The cells that `mutual_information` sums over, one to a row of a frame with a `chart()`.

    The columns are x_low, x_high, y_low, y_high, share (of the rows) and nats. Numbers' bounds lie
    midway between neighbouring values, and dates are in days from 1970. A category's bounds are
    its first and last level in the cell. The bin of missing values has missing bounds.
    """
    table, estimator = _prepare(_pair(x, y, weights), categorical, weights, use_missing, lookahead)
    names = [getattr(given, "name", None) for given in (x, y)]
    titles = [side if name is None else str(name) for side, name in zip("xy", names, strict=True)]
    return partition_of(table, estimator, titles, use_missing)


def _pair(x: Any, y: Any, weights: Any) -> pd.DataFrame:
    check_shape("x", len(x), 1)
    check_indexes(x=x, y=y, weights=weights)
    sides = {"x": as_vector(x, len(x), "x"), "y": as_vector(y, len(x), "y")}
    return pd.DataFrame({name: side.reset_index(drop=True) for name, side in sides.items()})


def _prepare(
    frame: pd.DataFrame, categorical: Any, weights: Any, use_missing: bool, lookahead: bool
) -> tuple[Table, Estimator]:
    weights = read_weights(weights, len(frame))
    table = learn_table(frame if weights.all() else frame[weights > 0], categorical)
    for column in table.columns:
        check_levels(column)
    data = bin_table(table, use_missing)
    return table, Estimator(data, Weights.of(weights[weights > 0]), bool(lookahead))
