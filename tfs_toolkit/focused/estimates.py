"""A quick estimate of what each column would add to a model.

It tries one Newton step on the log posterior of "focus or not". With residuals r, curvatures h, the
prior variance v, and the picked columns Z with their means m, a new column x gets the weight g / s,
and gains g^2 / 2s, where

    A = Z'hZ + I / v,    b = Z'hx,    g = x'r - b'A^-1 (Z'r - m),    s = x'hx + 1 / v - b'A^-1 b.

s is a Schur complement: the curvature left in x once Z has explained what it can.

A class that lies between two others has g = 0 however well x separates it. So r and h are also
split into one part for each rival class, and the parts' gains are summed.
"""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.hessian import inverse_cholesky
from tfs_toolkit.bayes.likelihoods import definite, softmax
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.focused.clusters import design_effect
from tfs_toolkit.focused.evidence import at_true_shares, central_logits, occam_and_freedom
from tfs_toolkit.focused.search import Forms, Model, Search, columns_of
from tfs_toolkit.threads import batches, on_threads


class Estimates(NamedTuple):
    """For each fold and encoded column: (F, C)."""

    gain: np.ndarray
    evidence: np.ndarray  # under the model's prior
    z_squared: np.ndarray  # g^2 over its variance
    information: np.ndarray  # the curvature that is left in x, over the prior's
    design_effect: np.ndarray
    s: np.ndarray

    def design_effects(self, forms: Forms) -> np.ndarray:
        """Each form's: the mean of its columns', by their z^2. (2, F, features)."""
        weights = self.z_squared + 1e-9
        return (forms.sums(weights * self.design_effect) / (forms.sums(weights) + 1e-30)).clip(1)


class NewtonStep:
    """The terms above that depend only on the models of the first folds, or of all."""

    def __init__(self, search: Search, models: list[Model]) -> None:
        self.search, self.Z = search, search.columns[columns_of(models)]  # (F, D, n)
        self.v = search.likelihood.focus_prior_variance(len(search.targets))
        Z, q = self.Z, Posterior.stack([model.q for model in models])
        design = Design.of(Z, search.targets, search.weights_for(models, slice(len(models))))
        logits = central_logits(search, q.at(slice(None), None), design)[:, 0].mean(axis=1)
        self.r, self.h = _residuals(search, logits, design.weights)  # (F, R, n)

        hZ = Z * self.h[:, :1]
        A = definite(hZ @ Z.mT) + np.eye(Z.shape[1], dtype=np.float32) / self.v
        picked_g = Z @ self.r.mT  # (F, D, R)
        if not q.deeper:
            picked_g[:, :, 0] -= q.mean[:, 0]
        self.whiten = inverse_cholesky(A)  # A^-1/2
        self.picked_g, self.has_layers = self.whiten @ picked_g, bool(q.deeper)
        self.hZ_and_r = np.concatenate([hZ, self.r], axis=1).reshape(-1, Z.shape[2])

    def slopes(self) -> np.ndarray:
        """x'r for all the columns, which is g if the model is at its mode: (F, C)."""
        return self.r[:, 0] @ self.search.columns.T

    def estimates(self, columns: np.ndarray) -> Estimates:
        parts = batches(len(columns), sum(self.hZ_and_r.shape), fewest=32)
        return Estimates(*np.dstack(on_threads(lambda part: self._estimates(columns[part]), parts)))

    def z_squared_by_luck(self, columns: np.ndarray, draws: int) -> np.ndarray:
        """What the first fold's `z_squared` would be, were the residuals noise: (draws, C)."""
        root, Z = np.sqrt(self.h[0, 0]), self.whiten[0] @ self.Z[0]
        r = root * np.random.default_rng(0).standard_normal((draws, len(root)), np.float32)
        r -= r @ Z.T @ Z * self.h[0, 0]  # as a fit leaves them

        def of(part: slice) -> np.ndarray:
            g_squared = np.square(r @ self.search.columns[columns[part]].T)
            return g_squared / (g_squared.mean(axis=0) + 1e-20)

        parts = batches(len(columns), len(root) + draws, fewest=32)
        return np.hstack(on_threads(of, parts)) * self.search.level_discount[columns]

    def _estimates(self, columns: np.ndarray) -> np.ndarray:
        (F, D, n), K, x = self.Z.shape, len(self.search.targets), self.search.columns[columns]
        b, g = np.split((self.hZ_and_r @ x.T).reshape(F, -1, len(x)), [D], axis=1)
        b = self.whiten @ b  # (F, D, C)
        g -= self.picked_g.mT @ b  # (F, R, C)
        curvature = (self.h.reshape(-1, n) @ np.square(x).T).reshape(g.shape)
        # Z is taken to explain the same share of x under every h.
        explained = np.einsum("fdc,fdc->fc", b, b) / (curvature[:, 0] + 1e-30)
        left = np.maximum(1 - explained, 0)[:, None] * curvature
        s = 1 / self.v + left

        weight, share = g[:, 0] / s[:, 0], self.search.level_discount[columns]
        overcount = self.design_effect(x)
        occam, freedom = occam_and_freedom(0, curvature[:, 0], self.v)
        flattery = freedom * overcount
        gain = share * (g[:, 1] - s[:, 1] * weight / 2) * weight - flattery  # at the true shares
        evidence = share * g[:, 0] * weight / (2 * overcount) - occam
        if K > 2:  # one estimate misses a class between two others, and the other is noisy
            apart = share * (np.square(g[:, 2:]) / s[:, 2:]).sum(axis=1) / 2 - (K - 1) * flattery
            gain = (gain + apart) / 2
            evidence = (evidence + apart / overcount + freedom - occam) / 2
        if self.has_layers:  # a product counts only where it pays for its own weight
            product = share * product_gain(x, self.Z, self.r[:, :1], self.h[:, :1])
            paired = (product / overcount - occam).clip(0)
            gain, evidence = gain + paired, evidence + paired
        z_squared = share * np.square(g[:, 0]) / (overcount * left[:, 0] + 1e-3)
        information = self.v * left[:, 0] / overcount
        return np.array([gain, evidence, z_squared, information, overcount, s[:, 0]])

    def design_effect(self, x: np.ndarray) -> np.ndarray:
        """Of what is left of some columns, once the picks have explained what they can: (F, C)."""
        if (members := self.search.unit_members) is None:
            return np.ones((len(self.Z), len(x)), np.float32)
        by_fold = zip(self.whiten @ self.Z, self.r[:, 0], self.h[:, 0], strict=True)
        return np.array(
            [design_effect(x - x @ (Z * h).T @ Z, r, h, members) for Z, r, h in by_fold]
        )

    def joint_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For columns that enter the first fold's model together: g, x'hx, and what Z leaves."""
        hx = x * self.h[0, 0]
        b, whole = self.whiten[0] @ (self.Z[0] @ hx.T), (x @ hx.T).astype(float)
        return x @ self.r[0, 0] - self.picked_g[0, :, 0] @ b, whole, whole - b.T @ b


def _residuals(
    search: Search, logits: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """r and h of "focus or not": on the sample, at the true shares, then against each rival."""
    y, likelihood, folds = search.targets, search.likelihood, slice(len(logits))
    p, _ = likelihood.expected(logits.copy())  # (F, K, n)
    true_p, true_weights = at_true_shares(search, p, weights, folds)
    weights = weights[:, None]
    focus = np.concatenate([p[:, :1], true_p[:, :1]], axis=1)
    both = np.concatenate([weights, true_weights[:, None]], axis=1)
    r, h = [both * (y[0] - focus)], [both * likelihood.variance(focus)]
    if len(y) > 2:
        p = softmax(logits) if likelihood.is_quadratic else p
        r.append(weights * (y[0] * p[:, 1:] - y[1:] * p[:, :1]))
        h.append(weights * p[:, :1] * p[:, 1:])
    return np.concatenate(r, axis=1), np.concatenate(h, axis=1)


def product_gain(x: np.ndarray, Z: np.ndarray, r: np.ndarray, h: np.ndarray) -> np.ndarray:
    """For hidden layers: the gain of each column's product x z with the best picked z: (F, c).

    Both are centred under h, so that the product repeats neither's own effect. x is centred in the
    sums, since  sum of r z (x - c) = x'(r z) - c sum of r z,  and likewise for the square.
    """
    shares = h / h.sum(axis=2, keepdims=True)  # (F, 1, n)
    Z, c = Z - Z @ shares.mT, shares @ x.T  # (F, D, n) and (F, 1, c)
    rz, hzz = r * Z, h * np.square(Z)
    g = rz @ x.T - c * rz.sum(axis=2, keepdims=True)
    s = hzz @ np.square(x).T - 2 * c * (hzz @ x.T) + c**2 * hzz.sum(axis=2, keepdims=True)
    return (np.square(g) / (2 * (1 + s.clip(0)))).max(axis=1)
