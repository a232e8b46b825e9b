"""From what candidates gain, cost and repeat, to an order of preference."""

import numpy as np

from tfs_toolkit.tables.encoding import FLAG, Encoding


class Diversity:
    """Eq. 10-11: how unlike the picked features each candidate is.

    Eq. 10 uses the absolute correlation. Eq. 11 uses the cosine of columns scaled to [0, 1] and
    not centred, since on centred ones it would repeat eq. 10. Two blocks are as alike as their
    most alike columns, missing flags aside.
    """

    def __init__(self, encoding: Encoding, columns: np.ndarray, weights: np.ndarray) -> None:
        self.encoding, self.columns = encoding, columns  # (C, n), centred under `weights`
        self.shares = (weights / weights.sum()).astype(np.float32)
        self.variance = np.einsum("cn,cn,n->c", columns, columns, self.shares)
        self.low = columns.min(axis=1)
        self.unlike = np.zeros((2, len(encoding.columns)))  # the sums in eq. 10 and in eq. 11

    def add(self, feature: int) -> None:
        values = np.flatnonzero(self.encoding.role != FLAG)[1:]
        own = values[self.encoding.feature[values] == feature]
        covariance = self.columns @ (self.columns[own] * self.shares).T  # (C, own)
        for unlike, origin in zip(self.unlike, (np.zeros_like(self.low), self.low), strict=True):
            length = np.sqrt(self.variance + origin**2) + 1e-12
            cosine = (covariance + np.outer(origin, origin[own])) / np.outer(length, length[own])
            alike = np.zeros(len(unlike))
            closest = np.abs(cosine[values]).max(axis=1, initial=0)
            np.maximum.at(alike, self.encoding.feature[values], closest)
            unlike += 1 - alike

    def scores(self, remaining: np.ndarray) -> np.ndarray:
        """CovScore and CosScore, each on [0, 1] over the remaining features: (2, features)."""
        low = self.unlike[:, remaining].min(axis=1, keepdims=True)
        span = self.unlike[:, remaining].max(axis=1, keepdims=True) - low
        return np.divide(self.unlike - low, span, np.zeros_like(self.unlike), where=span > 1e-6)


def one_of_each(features: np.ndarray, original: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Among copies of one another, keep the cheapest, and of those the first."""
    features = features[np.argsort(cost[features], kind="stable")]
    return np.sort(features[np.unique(original[features], return_index=True)[1]])


def preference(value: np.ndarray, cost: np.ndarray, earned: np.ndarray) -> np.ndarray:
    """Candidates' positions, best first. Ties go to the earlier one.

    Those that have earned a place come first, free ones ahead, then by value for money. Among
    the others being free counts for no more than being the cheapest, or free noise would lead.
    """
    cheapest = cost[cost > 0].min() if cost.any() else 1
    for_money = np.where(value > 0, value / np.where(cost > 0, cost, cheapest), value)
    return np.lexsort((-for_money, ~(earned & (cost == 0)), ~earned))
