"""A number can enter the model as a small curve: a broken line in its normal score.

The normal score z of a value x is where x would lie if its column were standard normal. Any curve
of three straight pieces in z is a weighted sum of

    z,    max(z - a, 0),    max(-z - a, 0).

So it can level off, or turn back in a U. And z is bounded, so a wild value cannot flatten the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tfs_toolkit.tables.table import Table
from tfs_toolkit.threads import batches, on_threads

PIECES = ("rank", "upper bend", "lower bend")
HINGE = 0.5  # a
BEND = 0.3  # the bends' columns are this much smaller, and so is what the prior expects of them
SCORES = np.linspace(-3, 3, 13)  # z is exact at these, straight between them, and flat beyond
DETAIL = np.linspace(-3, 3, 25)  # the values of z at which a `Detail` can bend
_MOST_ROWS = 2048  # that a curve is laid out from


class Curves(NamedTuple):
    """The curves of F features."""

    feature: np.ndarray  # (F,)
    knots: np.ndarray  # (F, 13) quantiles of x
    scores: np.ndarray  # (F, 13) z at each knot
    centre: np.ndarray  # (F, 3, 1) the pieces' means
    mix: np.ndarray  # (F, 3, 3) makes them uncorrelated, as a mean-field posterior prefers

    def take(self, which: np.ndarray | slice) -> "Curves":
        return Curves(*(part[which] for part in self))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """These features' columns, which are zero where x is missing: (F, n) -> (3 F, n)."""
        offset = -self.mix @ self.centre  # it applies only where x is there
        pieces = _pieces(values, self.knots, self.scores)
        columns = np.concatenate([self.mix, offset], axis=2) @ pieces
        return columns.reshape(len(PIECES) * len(values), values.shape[1])


class Detail(NamedTuple):
    """Further columns for one curve, where three pieces are too few: broken lines in its z."""

    curve: Curves  # of one feature
    heights: np.ndarray  # (w, 25) each column's, at `DETAIL`

    def encode(self, x: np.ndarray) -> np.ndarray:
        """(n,) -> (w, n), and zero where x is missing."""
        z, _, _, seen = _pieces(x[None], self.curve.knots, self.curve.scores)[0]
        place = (z - DETAIL[0]) / (DETAIL[1] - DETAIL[0])
        left = place.astype(int).clip(max=len(DETAIL) - 2)
        run, rises = (place - left).astype(np.float32), np.diff(self.heights)
        return (self.heights.take(left, axis=1) + rises.take(left, axis=1) * run) * seen


def fit_curves(table: Table, rows: np.ndarray, weights: np.ndarray, allowed: np.ndarray) -> Curves:
    """Lay out a curve for each allowed number that has more than two values in these rows."""
    ordered = np.array([column.kind != "category" for column in table.columns], bool)
    features, rows = np.flatnonzero(allowed & ordered), _evenly_by_weight(rows, weights)
    parts = batches(len(features), 4 * len(rows)) or [slice(0)]
    curves = on_threads(lambda part: _lay_out(table, features[part], rows), parts)
    return Curves(*map(np.concatenate, zip(*curves, strict=True)))


def _lay_out(table: Table, feature: np.ndarray, rows: np.ndarray) -> Curves:
    x = np.sort(table.cells(feature, rows))  # NaN goes last
    seen = np.count_nonzero(~np.isnan(x), axis=1)
    knots = np.take_along_axis(x, (ndtr(SCORES) * seen[:, None]).astype(int), axis=1).astype(float)
    bends = (knots[:, 1:] > knots[:, :-1]).sum(axis=1) >= 2
    feature, x, seen, knots = feature[bends], x[bends], seen[bends, None, None], knots[bends]

    tied = knots[:, :, None] == knots[:, None]
    scores = tied @ SCORES / tied.sum(axis=2)  # equal values share their scores' mean
    pieces = _pieces(x, knots, scores)
    moments = pieces[:, :-1] @ pieces.mT / seen  # (F, 3, 4)
    centre = moments[:, :, -1:]
    covariance = moments[:, :, :-1] - centre @ centre.mT
    # The ridge fades out a piece that adds nothing, as when x has only three values.
    mix = np.linalg.inv(np.linalg.cholesky(covariance + 1e-3 * np.eye(len(PIECES))))
    mix[:, 1:] *= BEND
    return Curves(feature, knots, scores, centre.astype(np.float32), mix.astype(np.float32))


def _evenly_by_weight(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows that stand for these, without weights. Among few, a row of weight 3 comes thrice."""
    running = np.cumsum(weights)
    size = int(np.clip(round(running[-1]), min(len(rows), _MOST_ROWS), _MOST_ROWS))
    return rows[np.searchsorted(running, (np.arange(size) + 0.5) * running[-1] / size)]


def _pieces(values: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """z, its two hinges and a 1, all of which are zero where x is missing: (F, n) -> (F, 4, n)."""
    pieces = np.empty((len(values), len(PIECES) + 1, values.shape[1]), np.float32)
    z, upper, lower, seen = pieces.transpose(1, 0, 2)
    seen[:] = ~np.isnan(values)
    # The bounds: NaN becomes a number, and a slope overflows between knots 1e-310 apart.
    z[:] = np.fmin(np.fmax(_interpolate(values, knots, scores), SCORES[0]), SCORES[-1]) * seen
    np.maximum(z - HINGE, 0, out=upper)
    np.maximum(-HINGE - z, 0, out=lower)
    return pieces


def _interpolate(values: np.ndarray, knots: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`np.interp` for many features at once. It counts knots, which is quicker than a search."""
    x = np.minimum(np.maximum(values, knots[:, :1]), knots[:, -1:])
    passed = np.zeros(x.shape, np.uint8)
    for knot in knots.T[1:]:
        passed += (x >= knot[:, None]).view(np.uint8)
    left = passed + np.arange(0, knots.size, len(SCORES))[:, None]  # the last knot at or below x
    with np.errstate(invalid="ignore"):  # 0 / 0 between tied knots, where no x lies
        run = np.diff(knots, append=np.inf) / np.diff(scores, append=SCORES[-1] + 1)
    x -= knots.take(left)
    x /= run.take(left)
    return np.add(x, scores.take(left), out=x)
