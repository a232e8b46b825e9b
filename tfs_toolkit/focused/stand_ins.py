"""Shortlists the features that might take each pick's place, from sums that are taken once.

Near its mode, a logistic regression is weighted least squares. With curvatures h, residuals r and
fitted logits e, a model of the columns X is worth

    c' A^-1 c / 2 nats,    where  c = X'(h e + r)  and  A = X'hX + the prior's curvature.

With several classes, the focus has one such problem against each rival.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.likelihoods import definite
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.tables.encoding import FLAG
from tfs_toolkit.threads import batches, on_threads

SHORTLIST = 6


class StandIn(NamedTuple):
    feature: int
    curved: bool
    overlap: float  # the share of its gain that the pick already gives
    by_absence: bool  # whether most of its gain is from its missing flag


class Sums(NamedTuple):
    """For each of J rivals, and all C encoded columns x. The D picked columns are Z."""

    c: np.ndarray  # (J, C)
    squares: np.ndarray  # (J, C) x'hx
    with_picks: np.ndarray  # (J, D, C) Z'hx
    prior: float  # a weight's curvature


def stand_ins(search: Search, model: Model, owner: np.ndarray) -> Iterator[list[StandIn]]:
    """For each pick in turn. `owner` says which pick each of the model's columns belongs to."""
    sums, forms = _sums(search, model), search.all_forms
    allowed = search.problem.usable & ~np.isin(forms.features, model.picked)

    is_flag = np.isin(forms.columns, np.flatnonzero(search.encoding.role == FLAG))

    def gains(stays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each form's, and its flag's part in that: (straight and curved, features) each."""
        by_column = _gains_beside(search, sums, model.columns, stays)
        whole, of_flag = forms.sums(np.array([by_column, by_column * is_flag])).swapaxes(0, 1)
        return np.where([allowed, allowed & forms.has_curve], whole, -np.inf), of_flag

    beside_all, _ = gains(np.ones(len(owner), bool))
    for step in range(len(model.picked)):
        gain, of_flag = gains(owner != step)
        best = np.argsort(-gain.max(axis=0), kind="stable")[: min(SHORTLIST, allowed.sum())]
        form = gain.argmax(axis=0)[best]
        overlap = 1 - beside_all[form, best] / gain[form, best].clip(1e-9)
        by_absence = of_flag[form, best] > gain[form, best].clip(0) / 2
        yield list(map(StandIn, best.tolist(), form == 1, overlap.clip(0, 1), by_absence))


def _sums(search: Search, model: Model) -> Sums:
    X, y, w = search.columns, search.targets, search.weights_for([model], [0])
    Z = X[model.columns]
    if search.likelihood.is_quadratic:
        h, working, prior = w, w * y[:1], 1.0
    else:
        logits = model.q.mean @ Z  # (K, n)
        p, _ = search.likelihood.expected(logits.copy())
        h, r = w * p[:1] * p[1:], w * (y[0] * p[1:] - y[1:] * p[:1])
        working, prior = h * (logits[:1] - logits[1:]) + r, 1 / 2
    left = np.concatenate([working[:, None], h[:, None] * Z], axis=1).reshape(-1, len(h[0]))

    def of(part: slice) -> np.ndarray:
        products = (left @ X[part].T).reshape(len(h), 1 + len(Z), -1)
        return np.concatenate([(h @ np.square(X[part]).T)[:, None], products], axis=1)

    found = np.dstack(on_threads(of, batches(len(X), sum(left.shape), fewest=32)))
    return Sums(found[:, 1], found[:, 0], found[:, 2:], prior)


def _gains_beside(search: Search, sums: Sums, columns: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """What each column would gain beside the picked ones that stay, less a nat a weight: (C,)."""
    columns, b = columns[stays], sums.with_picks[:, stays]
    A = definite(b[:, :, columns]) + sums.prior * np.eye(len(columns))
    whiten = np.linalg.inv(np.linalg.cholesky(A)).astype(np.float32)
    b = whiten @ b  # (J, D, C)
    g = sums.c - ((whiten @ sums.c[:, columns, None]).mT @ b)[:, 0]
    s = sums.prior + (sums.squares - np.einsum("jdc,jdc->jc", b, b)).clip(1e-5 * sums.squares)
    return (search.level_discount * g**2 / (2 * s) - (1 - sums.prior / s)).sum(axis=0)
