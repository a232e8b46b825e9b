"""Each feature becomes a block of centred columns that a linear model can use.

- A number, or a category with two levels, is one standardised column.
- A larger category has an indicator for each level, left unscaled so that the N(0, 1) prior
  speaks of log odds. Past `WIDEST` levels, the rarest share the last indicator.
- A missing cell is zero (the average) in those columns. A feature with missing cells has one
  more column, which flags them. A new level is zero too, but is not flagged.
- A curved number has the three columns of `curves` in place of its one. These come last.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.curves import PIECES, Curves, fit_curves
from tfs_toolkit.tables.privacy import listed_levels
from tfs_toolkit.tables.table import Table

VALUE, FLAG = -1, -2  # what an encoded column holds, if it is not a level's indicator
WIDEST = 100
_CELLS_AT_ONCE = 2**18  # small enough to stay in the processor's cache


@dataclass(frozen=True)
class Encoding:
    """Plain column c is (raw column - centre[c]) / scale[c]. Column 0 is the bias's ones."""

    columns: Sequence[Column]  # (features,)
    feature: np.ndarray  # (plain,) the feature that each belongs to, rising from -1
    role: np.ndarray  # (plain,) VALUE, FLAG, or the level that it indicates
    centre: np.ndarray  # (plain,)
    scale: np.ndarray  # (plain,)
    curves: Curves

    @cached_property
    def _edges(self) -> list[int]:
        return np.searchsorted(self.feature, np.arange(len(self.columns) + 1)).tolist()

    @cached_property
    def curve_of(self) -> np.ndarray:
        """Each feature's place among the curves, or -1."""
        place = np.full(len(self.columns), -1)
        place[self.curves.feature] = np.arange(len(self.curves.feature))
        return place

    def block(self, j: int, curved: bool = False) -> list[int]:
        """The encoded columns of a feature, straight or curved."""
        plain = range(self._edges[j], self._edges[j + 1])
        if not curved:
            return list(plain)
        first = len(self.feature) + len(PIECES) * int(self.curve_of[j])
        return [*(c for c in plain if self.role[c] == FLAG), *range(first, first + len(PIECES))]

    @cached_property
    def blocks(self) -> np.ndarray:
        """Every `block`, filled out with zeros: (straight and curved, features, widest)."""
        widest = max(np.diff(self._edges).max(), 1 + len(PIECES))
        blocks = np.zeros((2, len(self.columns), widest), np.int32)
        for form, features in enumerate([range(len(self.columns)), self.curves.feature]):
            for j in features:
                block = self.block(j, curved=bool(form))
                blocks[form, j, : len(block)] = block
        return blocks

    def per_feature(self, values: np.ndarray) -> np.ndarray:
        """Sum over each feature's straight block: (plain or more,) -> (features,)."""
        return np.bincount(self.feature[1:], values[1 : len(self.feature)], len(self.columns))

    def per_curve(self, values: np.ndarray) -> np.ndarray:
        """Sum over each feature's curved block, or -inf without one: (encoded,) -> (features,)."""
        plain, pieces = np.split(values, [len(self.feature)])
        sums = np.append(pieces.reshape(-1, len(PIECES)).sum(axis=1), -np.inf)
        return sums[self.curve_of] + self.per_feature(plain * (self.role == FLAG))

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
        curved = (self.columns[j].label for j in self.curves.feature)
        return [*names, *(f"{label} ({piece})" for label in curved for piece in PIECES)]

    def unlisted(self, table: Table) -> list[str]:
        """The names of the columns whose levels are not shown unasked."""
        names, unlisted = self.names(), []
        for j, column in enumerate(self.columns):
            if column.kind == "category":
                listed = listed_levels(table.values[j])  # VALUE, as -1, stands for the last
                levels = [c for c in self.block(j) if self.role[c] != FLAG]
                unlisted += [c for c in levels if self.role[c] % len(column.levels) not in listed]
        return [names[c - 1] for c in unlisted]

    def encode(self, values: np.ndarray, blank: np.ndarray | None = None) -> np.ndarray:
        """Encode rows: (features, rows) -> (encoded, rows). By default, every NaN is `blank`."""
        plain, curves = len(self.feature), self.curves
        encoded = np.empty((plain + len(PIECES) * len(curves.feature), values.shape[1]), np.float32)
        step = max(256, _CELLS_AT_ONCE // len(encoded))
        for rows in (slice(i, i + step) for i in range(0, values.shape[1], step)):
            encoded[:plain, rows] = self._standard(values[:, rows], self.feature, slice(None))
            encoded[plain:, rows] = curves.encode(values[curves.feature, rows])
        if blank is not None:
            flags = np.flatnonzero(self.role == FLAG)
            centred = blank[self.feature[flags]] - self.centre[flags, None]
            encoded[flags] = centred / self.scale[flags, None]
        return encoded

    def encode_block(self, x: np.ndarray, j: int, curved: bool) -> np.ndarray:
        """Encode one feature's values as `block` lists its columns: (rows,) -> (block, rows)."""
        plain = [c for c in self.block(j, curved) if c < len(self.feature)]
        columns = self._standard(x[None], np.zeros(len(plain), int), plain)
        if not curved:
            return columns
        return np.vstack([columns, self.curves.take(self.curve_of[[j]]).encode(x[None])])

    def _standard(self, values: np.ndarray, feature: np.ndarray, part: slice | list) -> np.ndarray:
        raw = _raw(values, feature, self.role[part])
        standard = (raw - self.centre[part, None]) / self.scale[part, None]
        # The bound keeps a wild new value from overflowing float32 later on.
        return np.where(np.isnan(standard), 0, standard.clip(-1e9, 1e9)).astype(np.float32)


def fit_encoding(
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    usable: np.ndarray,
    curves: Curves | None = None,
    both_forms: bool = False,
) -> tuple[Encoding, np.ndarray]:
    """Learn centres and scales from some rows. Returns those rows too, as (encoded, rows).

    A feature that has a curve loses its straight column, unless `both_forms` are wanted.
    """
    if curves is None:
        curves = fit_curves(table, rows, weights, allowed=np.zeros_like(usable))
    replaced = set() if both_forms else set(curves.feature.tolist())
    roles = [_roles(table, j, j not in replaced) if usable[j] else [] for j in range(len(usable))]
    feature = np.repeat(np.arange(-1, len(roles)), [1, *map(len, roles)])
    role = np.array([VALUE, *(role for block in roles for role in block)])
    centre, scale = np.zeros(len(role)), np.ones(len(role))
    encoded = np.empty((len(role) + len(PIECES) * len(curves.feature), len(rows)), np.float32)
    plain, pieces = np.split(encoded, [len(role)])
    plain[0] = 1

    def encode_plain(part: slice) -> None:
        first, last = feature[part][[0, -1]]
        values = table.values[first : last + 1].take(rows, axis=1)
        raw = _raw(values, feature[part] - first, role[part])
        centre[part], scale[part] = _standardise(raw, weights, role[part] == VALUE)
        plain[part] = raw

    def encode_curves(part: slice) -> None:
        some = curves.take(part)
        columns = some.encode(table.cells(some.feature, rows))
        pieces[len(PIECES) * part.start : len(PIECES) * part.stop] = columns

    def parts(start: int, stop: int, step: int) -> list[slice]:
        return [slice(c, c + step) for c in range(start, stop, step)]

    step = max(3, _CELLS_AT_ONCE // len(rows))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(encode_plain, parts(1, len(role), step)))
        list(pool.map(encode_curves, parts(0, len(curves.feature), step // len(PIECES))))
    return Encoding(table.columns, feature, role, centre, scale, curves), encoded


def _roles(table: Table, j: int, straight: bool) -> list[int]:
    column = table.columns[j]
    if column.kind == "category" and len(column.levels) > 2:
        roles = list(range(min(len(column.levels), WIDEST)))
    else:
        roles = [VALUE] if straight and table.low[j] < table.high[j] else []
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
