"""Each feature becomes a block of centred columns that a linear model can use.

- A number, or a category with two levels, is one standardised column.
- A larger category has an indicator for each level, left unscaled so that the N(0, 1) prior
  speaks of log odds. Past `WIDEST` levels, the rarest share the last indicator.
- A missing cell is zero (the average) in those columns. A feature with missing cells has one
  more column, which flags them.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.table import Table

VALUE, FLAG = -1, -2  # what an encoded column holds, if it is not a level's indicator
WIDEST = 100
_CELLS_AT_ONCE = 2**18  # small enough to stay in the processor's cache


@dataclass(frozen=True)
class Encoding:
    """Encoded column c is (raw column - centre[c]) / scale[c]. Column 0 is the bias's ones."""

    columns: Sequence[Column]  # (features,)
    feature: np.ndarray  # (encoded,) the feature that each belongs to, rising from -1
    role: np.ndarray  # (encoded,) VALUE, FLAG, or the level that it indicates
    centre: np.ndarray  # (encoded,)
    scale: np.ndarray  # (encoded,)

    @cached_property
    def blocks(self) -> list[range]:
        """The encoded columns of each feature."""
        edges = np.searchsorted(self.feature, np.arange(len(self.columns) + 1)).tolist()
        return list(map(range, edges[:-1], edges[1:]))

    def per_feature(self, values: np.ndarray) -> np.ndarray:
        """Sum over each feature's block: (encoded,) -> (features,)."""
        return np.bincount(self.feature[1:], values[1:], minlength=len(self.columns))

    def names(self) -> list[str]:
        """A readable name for each encoded column after the bias."""
        names = []
        for j, role in zip(self.feature[1:], self.role[1:], strict=True):
            label, levels = self.columns[j].label, self.columns[j].levels
            if role == FLAG:
                names.append(f"{label} is missing")
            elif role == WIDEST - 1 and len(levels) > WIDEST:
                names.append(f"{label} is a rare level")
            elif self.columns[j].kind == "category":
                names.append(f"{label} = {levels[role]}")
            else:
                names.append(str(label))
        return names

    def encode(self, values: np.ndarray, block: range | None = None) -> np.ndarray:
        """Encode rows: (features, rows) -> (encoded, rows), or one feature's (1, rows) alone."""
        part = slice(None) if block is None else slice(block.start, block.stop)
        feature = self.feature[part] if block is None else np.zeros(len(block), int)
        raw = _raw(values, feature, self.role[part])
        standard = (raw - self.centre[part, None]) / self.scale[part, None]
        # The bound keeps a wild new value from overflowing float32 later on.
        return np.where(np.isnan(standard), 0, standard.clip(-1e9, 1e9)).astype(np.float32)


def fit_encoding(
    table: Table, rows: np.ndarray, weights: np.ndarray, usable: np.ndarray
) -> tuple[Encoding, np.ndarray]:
    """Learn centres and scales from some rows. Returns those rows too, as (encoded, rows)."""
    roles = [_roles(table, j) if usable[j] else [] for j in range(len(usable))]
    feature = np.repeat(np.arange(-1, len(roles)), [1, *map(len, roles)])
    role = np.array([VALUE, *(role for block in roles for role in block)])
    centre, scale = np.zeros(len(role)), np.ones(len(role))
    encoded = np.empty((len(role), len(rows)), np.float32)
    encoded[0] = 1

    def encode_part(part: slice) -> None:
        first, last = feature[part][[0, -1]]
        values = table.values[first : last + 1].take(rows, axis=1)
        raw = _raw(values, feature[part] - first, role[part])
        centre[part], scale[part] = _standardise(raw, weights, role[part] == VALUE)
        encoded[part] = raw

    step = max(2, _CELLS_AT_ONCE // len(rows))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(encode_part, (slice(c, c + step) for c in range(1, len(role), step))))
    return Encoding(table.columns, feature, role, centre, scale), encoded


def _roles(table: Table, j: int) -> list[int]:
    column = table.columns[j]
    if column.kind == "category" and len(column.levels) > 2:
        roles = list(range(min(len(column.levels), WIDEST)))
    else:
        roles = [VALUE] if table.low[j] < table.high[j] else []
    return [*roles, FLAG] if table.has_missing[j] else roles


def _raw(values: np.ndarray, feature: np.ndarray, role: np.ndarray) -> np.ndarray:
    """Values, indicators and flags, in float64, before they are centred."""
    raw = np.ones((len(role), values.shape[1]))
    raw[feature >= 0] = values[feature[feature >= 0]]
    if (flags := role == FLAG).any():
        raw[flags] = np.isnan(raw[flags])
    if (levels := role >= 0).any():
        codes = np.minimum(raw[levels], WIDEST - 1)
        raw[levels] = (codes == role[levels, None]) + 0 * codes  # 0 * NaN keeps it missing
    return raw


def _standardise(
    raw: np.ndarray, weights: np.ndarray, scaled: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Centre and scale columns in place, with zero where missing. Returns what was used."""
    seen = ~np.isnan(raw)
    total = np.maximum(seen @ weights, 1e-300)
    low = np.nan_to_num(np.fmin.reduce(raw, axis=1))
    span = np.nan_to_num(np.fmax.reduce(raw, axis=1)) - low
    varies = span > 0
    span[~varies] = 1

    raw -= low[:, None]  # on [0, 1], no unit of measurement can overflow the variance
    raw /= span[:, None]
    np.fmax(raw, 0, out=raw)  # NaN becomes 0
    mean = raw @ weights / total
    raw -= mean[:, None]
    raw *= seen
    sd = np.where(scaled & varies, np.sqrt(raw**2 @ weights / total), 1)
    raw /= sd[:, None]
    # A column that is constant here teaches the model nothing, so it is zero in new rows too.
    return low + span * mean, np.where(varies, span * sd, np.inf)
