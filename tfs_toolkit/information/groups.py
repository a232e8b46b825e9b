"""Rows that belong together, such as a patient's visits or a hospital's patients.

Such rows repeat each other, so `effective_row` counts them as fewer, as far as they are alike in
both variables of a pair. A few large groups are then worth few rows, so a column that varies
within them is also tested there.
"""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.information.binning import Binned
from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.terms import terms
from tfs_toolkit.lazy import import_late

_STRICTER = 4  # the test within groups is a column's second chance
_TINY = 1e-9


class Grouping(NamedTuple):
    data: Binned
    weights: np.ndarray  # (rows,) with a mean of 1
    of_row: np.ndarray  # (rows,) each row's group, from 0

    def likeness(self, j: int) -> float:
        """The correlation between two rows of one group, in variable j's most alike term."""
        w, codes = self._weights_with(j), self.data.codes[j]
        size, squares = np.bincount(self.of_row, w), np.bincount(self.of_row, w**2)
        pairs = (size**2 - squares).sum()
        if pairs < _TINY:
            return 0.0
        x = np.vstack(terms(self.data, j)).T  # (bins + 1, terms)
        mass = np.bincount(codes, w, len(x))
        x = x - mass @ x / mass.sum()
        sums = _sums(self.of_row, codes, w, x)  # (groups, terms)
        variance = mass @ x**2 / mass.sum()

        # Over pairs of rows, large groups count most. But a group that holds most of the rows draws
        # the mean to itself and seems ordinary, so the analysis of variance is asked too.
        by_pairs = ((sums**2).sum(axis=0) - np.bincount(codes, w**2, len(x)) @ x**2) / pairs
        size = np.maximum(size, _TINY)
        within = (mass @ x**2 - 1 / size @ sums**2) / (size - squares / size).sum()
        return float((np.maximum(by_pairs, variance - within) / (variance + _TINY)).max(initial=0))

    def trend_within(self, a: int, b: int) -> tuple[float, float]:
        """The nats and the z-score of a trend within groups, which no group's own level can fake.

        Each group gives one covariance of x and y, and a t-test asks whether their mean is 0. This
        finds a real feature that also differs between a few large groups.
        """
        w, codes, groups = self._weights_with(a), self.data.codes, self.of_row
        x, y = terms(self.data, a)[0].T, terms(self.data, b)[0].T  # (bins + 1, terms)
        size = np.maximum(np.bincount(groups, w), _TINY)[:, None]
        x_sums, y_sums = _sums(groups, codes[a], w, x), _sums(groups, codes[b], w, y)
        x_squares = _sums(groups, codes[a], w, x**2) - x_sums**2 / size  # (groups, terms)
        y_squares = _sums(groups, codes[b], w, y**2) - y_sums**2 / size
        crossed = _sums(codes[a], codes[b], w, y)
        covariance = x[: len(crossed)].T @ crossed - x_sums.T @ (y_sums / size)
        # Its variance if each group's rows were shuffled, for each term of x with each of y.
        shuffled = x_squares.T @ (y_squares / size) * (w @ w / w.sum())
        if len(size) < 2 or shuffled.max() < 1e-3:
            return 0.0, -np.inf

        z = np.abs(covariance) / np.sqrt(np.maximum(shuffled, 1e-3))
        k, m = np.unravel_index(z.argmax(), z.shape)
        products = np.bincount(groups, w * x[codes[a], k] * y[codes[b], m])
        each = (products - x_sums[:, k] * y_sums[:, m] / size[:, 0]) / size[:, 0]  # (groups,)
        t = abs(each.mean()) / np.sqrt(each.var(ddof=1) / len(each) + _TINY**2)
        special = import_late("scipy.special")
        p = 2 * z.size * max(special.stdtr(len(each) - 1, -t), _STRICTER * special.ndtr(-z[k, m]))
        spreads = x_squares[:, k].sum() * (self.weights @ y[codes[b], m] ** 2)
        return covariance[k, m] ** 2 / (spreads + _TINY) / 2, -special.ndtri(min(p, 1))

    def _weights_with(self, j: int) -> np.ndarray:
        return self.weights * (self.data.codes[j] < self.data.bins[j])


@compiled()
def _sums(by: np.ndarray, codes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The weighted sum of the rows' values[code], for each value of `by`."""
    sums = np.zeros((by.max() + 1, values.shape[1]))
    for row in range(len(by)):
        for term in range(values.shape[1]):
            sums[by[row], term] += weights[row] * values[codes[row], term]
    return sums
