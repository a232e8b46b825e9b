"""Scenes as a chart's data: by column, to four figures, and each distinct frame only once."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from tfs_toolkit.charts.style import literal


def pack(scenes: Iterable[dict[str, pd.DataFrame]], shown: str = "0") -> dict[str, Any]:
    """Vega-Lite's `data`, and the `transform` that unpacks one scene into rows.

    `shown` is a Vega expression for that scene's position.
    """
    users = defaultdict(list)  # from a frame's contents to the scenes that have it
    for position, frames in enumerate(scenes):
        for name, frame in frames.items():
            columns = tuple((key, tuple(cells.tolist())) for key, cells in frame.items())
            users[name, columns].append(position)
    records: Any = [
        {"frame_name": name, "scenes": positions}
        | {key: list(map(_short, cells)) for key, cells in columns}
        for (name, columns), positions in users.items()
    ]
    keys = sorted({key for _, columns in users for key, _ in columns})
    return {
        # As text, which Altair neither limits nor checks row by row, and which holds no "<".
        "data": {"name": "scenes", "values": literal(records), "format": {"type": "json"}},
        "transform": [
            {"filter": f"indexof(datum.scenes, {shown}) >= 0"},
            *({"calculate": f"datum[{literal(key)}] || []", "as": key} for key in keys),
            {"flatten": keys},
        ],
    }


def _short(cell: Any) -> Any:
    if isinstance(cell, float):
        return float(f"{cell:.4g}") if math.isfinite(cell) else None
    return cell
