"""A pair's partition in the user's own units, and laid out for a chart."""

from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.information.grid import Estimator
from tfs_toolkit.information.partition import estimate
from tfs_toolkit.information.result import Partition
from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.privacy import HIDDEN, listed_levels
from tfs_toolkit.tables.table import Table

_GRID = 32  # bins along a number's axis


def partition_of(
    table: Table, estimator: Estimator, titles: list[str], use_missing: bool
) -> Partition:
    """The cells of a table of two columns, x and y."""
    cells = np.empty((estimate(estimator, 0, 1, np.empty((0, 6)))[2], 6))
    estimate(estimator, 0, 1, cells)
    bounds: dict[str, np.ndarray] = {}
    drawn: dict[str, np.ndarray] = {}  # the same bounds, as places on a chart
    places, axes = {}, {}
    for j, name in enumerate("xy"):
        column, values = table.columns[j], table.values[j]
        first, end = cells[:, 2 * j].astype(int), cells[:, 2 * j + 1].astype(int)
        low, high, edges = _bounds(column, values, estimator.data.codes[j], first, end)
        bounds |= {f"{name}_low": low, f"{name}_high": high}

        edges, places[name], axis = _lay_out(column, values, edges, use_missing)
        axes[name] = axis | {"title": titles[j]}
        drawn[f"{name}_low"], drawn[f"{name}_high"] = edges.take([first, end], mode="clip")

    figures, weights = {"share": cells[:, 4], "nats": cells[:, 5]}, estimator.weights.of_row
    rows = pd.DataFrame(places).assign(rows=weights / weights.mean())
    result = Partition(bounds | figures)
    result._picture = (
        pd.DataFrame(drawn | figures),
        rows.groupby(["x", "y"], as_index=False).sum(),  # a row with no place is left out
        pd.DataFrame.from_dict(axes, orient="index"),
    )
    return result


def _bounds(
    column: Column, values: np.ndarray, codes: np.ndarray, first: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The low and high ends of cells that span the bins [first, end), and all the bins' edges."""
    if column.kind == "category":
        levels = np.array([*column.levels, None], object)
        return levels[first], levels[end - 1], np.arange(len(levels)) - 0.5
    least, most = pd.Series(values).groupby(codes).agg(["min", "max"]).dropna().to_numpy().T
    edges = np.concatenate([least[:1], most[:-1] / 2 + least[1:] / 2, most[-1:]])
    ends = np.append(edges, np.nan)[np.minimum([first, end], len(least))]
    low, high = np.where(first >= len(least), np.nan, ends)  # the bin of missing values
    return low, high, edges


def _lay_out(
    column: Column, values: np.ndarray, edges: np.ndarray, use_missing: bool
) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """For a chart: its bins' edges, the middle of each row's place on a grid, and the axis.

    Level k lies at k. Missing values, if they are used, get a strip at the far end.
    """
    edges = edges.astype(float) if len(edges) > 1 else np.zeros(2)
    if column.levels or edges[0] == edges[-1]:
        if column.kind != "category":
            edges[[0, -1]] += np.array([-0.5, 0.5]) * max(1, abs(edges[0]) / 1e6)
        strip, places = 1.0, values.astype(float)
    else:
        width = edges[-1] / _GRID - edges[0] / _GRID
        slots = np.minimum(np.floor(values / width - edges[0] / width), _GRID - 1).clip(0)
        strip, places = 3 * width, edges[0] + width * (slots + 0.5)
    listed = set(listed_levels(values).tolist()) if column.levels else set()
    levels = [level if k in listed else HIDDEN for k, level in enumerate(column.levels)]
    axis = {"kind": column.kind, "levels": levels, "low": edges[0], "high": edges[-1]}
    if use_missing and np.isnan(values).any():
        places[np.isnan(values)] = edges[-1] + strip / 2
        edges = np.append(edges, edges[-1] + strip)
    return edges, places, axis | {"end": edges[-1]}
