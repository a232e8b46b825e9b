"""How far the weights might lie from those fitted, for intervals.

A mean-field posterior serves for predictions, but its intervals are wrong where weights are
correlated, and it takes every row for a fresh observation.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, stats

from tfs_toolkit.bayes import hessian
from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.likelihoods import Likelihood
from tfs_toolkit.bayes.noise import fixed_noise
from tfs_toolkit.threads import batches, on_threads

_MOST_JACKKNIFED = 100  # groups


class Laplace(NamedTuple):
    """A linear model's weights, as a normal with a full covariance, or with groups, Student's t."""

    mean: np.ndarray  # (K, D)
    root: np.ndarray  # (N, N) R, where R R' is the covariance of the likelihood's free weights
    freedom: float

    def draws(self, M: int, likelihood: Likelihood) -> np.ndarray:
        """(M, K, D)."""
        shape = likelihood.free(self.mean).shape
        noise = fixed_noise(M, shape[0] * shape[1]).reshape(M, *shape)
        steps = np.einsum("ij,mjc->mic", self.root, noise, optimize=True)
        if self.freedom < np.inf:
            shares = np.random.default_rng(0).permutation((np.arange(M // 2) + 0.5) / (M // 2))
            variances = np.tile(self.freedom / stats.chi2.ppf(shares, self.freedom), 2)
            steps *= np.sqrt(variances)[:, None, None]
        return self.mean + likelihood.full(steps, len(self.mean))


def _recentred(design: Design, q: Laplace, likelihood: Likelihood) -> np.ndarray:
    """One Newton step up the ELBO of a normal with q's covariance.

    Mean-field draws put their spread in the wrong rows. With a rare outcome, that shrinks effects.
    """
    K, n = design.targets.shape
    draws = q.draws(2 ** int(np.log2(np.clip(2**19 / (K * n), 2, 256))), likelihood)

    def slope(rows: slice) -> np.ndarray:
        X, _, targets, weights = design.rows(rows)
        p, _ = likelihood.expected(draws.astype(np.float32) @ X[0])
        return ((targets - p.mean(axis=0)) * weights) @ X[0].T

    gradient = np.sum(on_threads(slope, batches(n, len(draws) * K, fewest=256)), axis=0) - q.mean
    return q.mean + likelihood.full(q.root @ (q.root.T @ likelihood.free(gradient)), K)


def laplace(
    design: Design, mean: np.ndarray, likelihood: Likelihood, units: np.ndarray | None
) -> Laplace:
    """From the curvature H at q's mean, (K, D). `units` numbers the independent groups of rows."""
    X, weights, K = design.shared[0], design.weights[0], len(mean)
    p, _ = likelihood.expected(mean @ X)

    def information(rows: slice | np.ndarray) -> np.ndarray:
        weighted = X[:, rows] * np.sqrt(weights[rows])
        return likelihood.information(weighted, weighted, p[:, rows])

    parts = on_threads(information, batches(len(weights), mean.size, fewest=4 * mean.size))
    H = hessian.precision(np.sum(parts, axis=0, dtype=float), likelihood, K)
    L = np.linalg.cholesky(H)
    root = linalg.solve_triangular(L, np.eye(len(L)), lower=True).T  # H^-1 = root root'
    mean = _recentred(design, Laplace(mean, root, np.inf), likelihood)
    if units is None:
        return Laplace(mean, root.astype(np.float32), np.inf)

    # The sandwich: the covariance is the sum of the squares of each group's pull on the weights.
    residuals = (design.targets - p) * weights  # (K, n)
    G, rows = units.max() + 1, np.tile(np.arange(len(units)), K)
    by_group = sparse.csr_array((residuals.ravel(), ((K * units + np.c_[:K]).ravel(), rows)))
    by_row = np.ascontiguousarray(X.T)

    def squared_pulls(groups: slice) -> np.ndarray:
        slopes = by_group[K * groups.start : K * groups.stop] @ by_row
        slopes = likelihood.free(slopes.reshape(-1, *mean.shape))  # (groups, N, 1 or K)
        if G <= _MOST_JACKKNIFED:
            # Each of a few groups has drawn the fit towards itself, so leave it out.
            pulls = L.T @ np.linalg.solve(H - information(units == groups.start), slopes[0])
        else:
            pulls = root.T @ slopes.swapaxes(0, 1).reshape(len(H), -1)
        return pulls @ pulls.T / slopes.shape[2]  # in units where H^-1 is the identity

    parts = [slice(g, g + 1) for g in range(G)] if G <= _MOST_JACKKNIFED else batches(G, mean.size)
    inflation, axes = np.linalg.eigh(sum(map(squared_pulls, parts)))
    # A few groups say nothing of most directions. No direction is surer than without groups.
    root = root @ axes * np.sqrt(inflation.clip(1))
    return Laplace(mean, root.astype(np.float32), max(G - 1, 1))
