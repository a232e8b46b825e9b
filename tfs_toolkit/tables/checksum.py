"""Tells whether two analyses had the same rows and settings, without keeping either."""

from collections.abc import Hashable, Iterable, Mapping
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.tables.spelling import spellings

_COLUMNS = 4  # that are read. With the target, they are plenty to tell two samples apart
_INCIDENTAL = ("focus", "cv", "task", "device", "xla", "progress", "random_state")


def digest(value: Any) -> str:
    return sha256(repr(value).encode()).hexdigest()[:12]


def checksum(frame: pd.DataFrame, y: pd.Series, labels: Iterable[Hashable]) -> str:
    """Of the target and some columns. It is the same for any order of the rows or the columns."""
    labels, where = sorted(labels, key=str), {label: j for j, label in enumerate(frame.columns)}
    factors = _cell_numbers(y) * 2 + 1
    read = labels[:: len(labels) // _COLUMNS + 1]
    sums = [int(_cell_numbers(frame.iloc[:, where[label]]) @ factors) for label in read]
    return digest((list(map(str, labels)), int(factors.sum()), sums))


def _cell_numbers(cells: pd.Series) -> np.ndarray:
    """A whole number for each cell, whichever type its value is stored in."""
    if cells.dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            values = cells.to_numpy(np.float32, na_value=np.nan)
        return np.where(np.isnan(values), 1, values.view(np.uint32)).astype(np.uint64)
    positions, texts = spellings(cells)
    return pd.util.hash_array(np.array([*texts, ""], object), categorize=False)[positions]


def procedure(settings: Mapping[str, Any]) -> dict[str, str]:
    """A digest of each setting that makes a selector a different procedure."""
    return {name: digest(value) for name, value in settings.items() if name not in _INCIDENTAL}
