"""Newton's step: the gradient, divided by the curvature of the log posterior."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.likelihoods import Likelihood

Solver = Callable[[np.ndarray], np.ndarray]  # from a gradient to a step, both (F, S, K, D + w)

SAMPLED_ROWS, ROWS_A_COLUMN = 512, 16  # for an estimate of the Hessian


def precision(information: np.ndarray, likelihood: Likelihood, K: int) -> np.ndarray:
    """Add the prior's curvature to the likelihood's, in place: (..., D J, D J)."""
    prior = likelihood.prior_precision(K)
    J = len(prior)
    D = information.shape[-1] // J
    by_column = information.reshape(*information.shape[:-2], D, J, D, J)
    np.einsum("...dkdl->...dkl", by_column)[:] += prior
    return information


def inverse_cholesky(matrices: np.ndarray) -> np.ndarray:
    """L^-1, where L L' is the matrix: (F, N, N). Then the matrix's inverse is L^-T L^-1."""
    factors = (lapack.spotrf(matrix, lower=True)[0] for matrix in matrices)
    return np.array([lapack.strtri(L, lower=True, overwrite_c=True)[0] for L in factors])


def is_wide(D: int, n: int) -> bool:
    """Whether there are so many more columns than rows that the Hessian is not built."""
    return max(2 * n, 1000) < D


def solver(design: Design, mean: np.ndarray, likelihood: Likelihood) -> Solver:
    """Newton's step for all the models, from the curvature at the shared columns' means: (F, K, D).

    Each model's precision is that of the shared columns, A, with a border for its own:

        [ A   B']
        [ B   C ]

    So A is factored once, and each model inverts only its small Schur complement, C - B A^-1 B'.
    """
    _, D, n = design.shared.shape
    if is_wide(D, n) and not design.own.size:
        return _in_the_span_of_the_rows(design, mean, likelihood)
    p, _ = likelihood.expected(mean @ design.shared)
    if not likelihood.is_quadratic:
        design, p = _sample_of_rows(design, p, likelihood)
    K, p, root = p.shape[1], p[:, None], np.sqrt(design.weights)[:, None, None]
    Z, x = design.shared[:, None] * root, design.own * root

    A = precision(likelihood.information(Z, Z, p), likelihood, K)
    whiten = inverse_cholesky(A[:, 0])[:, None]
    if x.size:
        B = likelihood.information(x, Z, p) @ whiten.mT  # so that B B' is the B A^-1 B' above
        C = precision(likelihood.information(x, x, p), likelihood, K)
        inverse_schur = np.linalg.inv(C - B @ B.mT)

    def solve(gradient: np.ndarray) -> np.ndarray:
        free, N = likelihood.free(gradient), whiten.shape[-1]
        shared, own = whiten @ free[..., :N, :], free[..., N:, :]
        if x.size:
            own = inverse_schur @ (own - B @ shared)
            shared -= B.mT @ own
        return likelihood.full(np.concatenate([whiten.mT @ shared, own], axis=-2), K)

    return solve


def _sample_of_rows(
    design: Design, p: np.ndarray, likelihood: Likelihood
) -> tuple[Design, np.ndarray]:
    """The Hessian only steers the climb, and does not move the top. So some rows will do for it.

    A row's chance is its share of each column's curvature, which keeps the rows of rare levels and
    extreme values. Its weight is divided by that chance.
    """
    (F, D, n), w = design.shared.shape, design.own.shape[2]
    size = max(SAMPLED_ROWS, ROWS_A_COLUMN * (D + w))
    if n <= 2 * size:
        return design, p
    curvature = likelihood.variance(p).sum(axis=1) * design.weights  # (F, n)
    shares = np.zeros(n)
    for columns in (design.shared, design.own.reshape(F, -1, n)):
        squares = np.square(columns)
        by_column = squares @ curvature[:, :, None]
        shares += (curvature * ((1 / (1 + by_column)).mT @ squares)[:, 0]).sum(axis=0)
    chance = np.minimum(shares * size / (shares.sum() + 1e-30), 1)
    rows = np.flatnonzero(np.diff(np.floor(chance.cumsum()), prepend=-1) * chance)  # evenly spaced
    shared, own, targets, weights = (part.take(rows, axis=-1) for part in design)
    return Design(shared, own, targets, weights / np.float32(chance[rows])), p.take(rows, axis=-1)


def _in_the_span_of_the_rows(design: Design, mean: np.ndarray, likelihood: Likelihood) -> Solver:
    """For far more columns than rows. Outside the rows' span, only the prior is curved."""
    basis, narrow = np.linalg.qr(design.shared)  # (F, D, n) and (F, n, n)
    solve_inside = solver(
        Design.of(narrow, design.targets, design.weights), mean @ basis, likelihood
    )

    def solve(gradient: np.ndarray) -> np.ndarray:
        inside = gradient @ basis[:, None]
        return gradient + (solve_inside(inside) - inside) @ basis[:, None].mT

    return solve
