"""The design matrices of many models that are fitted side by side."""

from typing import NamedTuple

import numpy as np


class Design(NamedTuple):
    """F folds with S models each. A fold's models share D columns, and each adds w of its own.

    Folds differ in their rows only through `weights`, which are zero for the rows held out. A model
    with fewer columns is filled out with columns of zeros. Their weights stay at the prior, where
    they cost nothing and change nothing.
    """

    shared: np.ndarray  # (F, D, n)
    own: np.ndarray  # (F, S, w, n)
    targets: np.ndarray  # (K, n) one-hot
    weights: np.ndarray  # (F, n)

    @staticmethod
    def of(columns: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "Design":
        """One model in each fold, from columns of shape (F, D, n)."""
        return Design(columns, columns[:, None, :0], targets, weights)

    def rows(self, rows: slice) -> "Design":
        return Design(*(part[..., rows] for part in self))

    def squared(self) -> "Design":
        return self._replace(shared=np.square(self.shared), own=np.square(self.own))

    def times(self, W: np.ndarray) -> np.ndarray:
        """W X, a sum over columns: (F, S, K, D + w) -> (F, S, K, n).

        If W has only the shared columns' weights, the others count as zero.
        """
        (F, S, K, width), D = W.shape, self.shared.shape[1]
        product = (W[..., :D].reshape(F, S * K, D) @ self.shared).reshape(F, S, K, -1)
        if width > D:
            product += W[..., D:] @ self.own
        return product

    def sums(self, values: np.ndarray) -> np.ndarray:
        """values X', a sum over rows: (F, S or 1, K, n) -> (F, S, K, D + w)."""
        (F, S, K, n), D = values.shape, self.shared.shape[1]
        sums = np.empty((F, self.own.shape[1], K, D + self.own.shape[2]), np.float32)
        sums[..., :D] = (values.reshape(F, S * K, n) @ self.shared.mT).reshape(F, S, K, D)
        sums[..., D:] = values @ self.own.mT
        return sums


def total(per_row: np.ndarray) -> np.ndarray:
    """Sum over rows in float64, since models are compared by small differences of large sums."""
    return per_row.sum(axis=-1, dtype=float)
