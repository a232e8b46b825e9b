"""A quick estimate of what every feature would gain, so that only the best few need be fitted.

It tries one Newton step on the log posterior of "focus or not". With residuals r, curvatures h, the
prior variance v, and the picked columns Z with their means m, a new column x gets the weight g / s,
and gains g^2 / 2s, where

    A = Z'hZ + I / v,    b = Z'hx,    g = x'r - b'A^-1 (Z'r - m),    s = x'hx + 1 / v - b'A^-1 b.

s is a Schur complement: the curvature left in x once Z has explained what it can.

A class that lies between two others has g = 0 however well x separates it. So r and h are also
split into one part for each rival class, and the parts' gains are summed.
"""

import numpy as np

from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.hessian import inverse_cholesky
from tfs_toolkit.bayes.likelihoods import definite, softmax
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.focused.candidates import NONE, Candidates
from tfs_toolkit.focused.evidence import at_true_shares, central_logits, price_of_weights
from tfs_toolkit.focused.search import Model, Search, columns_of
from tfs_toolkit.threads import batches, on_threads

_FEWEST_RENEWED = 40
_CELLS_OF_FOLDS = 2**25  # folds are screened together, up to this much working memory


class Screen:
    """Estimates for every feature, which are renewed only where they might matter.

    A feature's gain mostly falls as others are picked. So an old estimate is a fair upper bound,
    and only those at the top are renewed (Minoux's lazy greedy search). A gain can also rise, so
    all are renewed each time that the picks have tripled, and whenever the search might stop.
    """

    def __init__(self, search: Search) -> None:
        self.search = search
        shape = len(search.weights), len(search.problem.usable)
        self.value, self.evidence = np.zeros(shape), np.zeros(shape)  # eq. 12's first term; nats
        self.made_at = np.full(shape[1], -1)  # the number of picks at the time

    def renew(self, models: list[Model], features: np.ndarray) -> None:
        """Estimate some features, in the better of their two forms, unless that has been done."""
        search, (K, n), step = self.search, self.search.targets.shape, _steps(models)
        if not len(features := features[self.made_at[features] != step]):
            return
        members = search.members[np.append(features, features + len(self.made_at))]
        columns = np.flatnonzero(np.bincount(members.indices))
        folds = batches(len(models), (columns_of(models).shape[1] + 4 * K) * n, _CELLS_OF_FOLDS)
        by_column = np.hstack([_estimates(search, models[f], f, columns) for f in folds])
        by_form = members[:, columns] @ by_column.reshape(-1, len(columns)).T
        gain, evidence = by_form.T.reshape(2, len(models), 2, -1).swapaxes(1, 2)
        curved = (search.encoding.curve_of[features] >= 0) & (evidence[1] > evidence[0])
        w1 = search.problem.score_weights[0]
        self.value[:, features] = w1 * np.where(curved, gain[1], gain[0]) / search.nats_to_explain
        self.evidence[:, features] = np.where(curved, evidence[1], evidence[0])
        self.made_at[features] = step

    def shortlist(
        self, models: list[Model], candidates: Candidates, bonus: np.ndarray
    ) -> np.ndarray:
        """The features to fit, in the order of the table and filled out with `NONE`: (F, S)."""
        chosen, size = candidates.allowed, self.search.problem.shortlist
        if chosen.sum(axis=1).max() > size:
            chosen = self._best(models, candidates, bonus)
        counts = chosen.sum(axis=1)
        shortlist = np.full((len(chosen), counts.max()), NONE)
        shortlist[np.arange(counts.max()) < counts[:, None]] = np.nonzero(chosen)[1]
        return shortlist

    def _best(self, models: list[Model], candidates: Candidates, bonus: np.ndarray) -> np.ndarray:
        """Which features have the best estimates, once those are up to date: (F, features)."""
        problem, allowed, step = self.search.problem, candidates.allowed, _steps(models)
        everything, folds = np.flatnonzero(allowed.any(axis=0)), np.arange(len(allowed))

        def top(count: int, among: np.ndarray) -> np.ndarray:
            priority = np.where(
                among, candidates.priority(self.value + bonus, self.evidence), -np.inf
            )
            places = np.argpartition(-priority, min(count, among.shape[1] - 1))[:, :count]
            best = np.zeros_like(among)
            best[folds[:, None], places] = True
            # Cheap, marginal candidates must not crowd out the surest one.
            surest = np.where(among, self.evidence, -np.inf).argmax(axis=1)
            best[folds, surest] |= candidates.heeds_bar
            return best & among

        at_a_time = max(_FEWEST_RENEWED, len(everything) // (10 * len(folds)))
        is_due = step > 3 * self.made_at[everything].min() or len(everything) <= at_a_time
        if is_due or problem.inference.hidden_units:  # an interaction is a gain that rises
            self.renew(models, everything)
        while (top(problem.shortlist, allowed) & (is_old := self.made_at != step)).any():
            self.renew(models, np.flatnonzero(top(at_a_time, allowed & is_old).any(axis=0)))
        is_clear = (self.evidence[0] > 2 * candidates.bar[0])[allowed[0]].any()
        if problem.max_features is None and not is_clear:
            self.renew(models, everything)
        return top(problem.shortlist, allowed)


def _steps(models: list[Model]) -> int:
    return max(len(model.picked) for model in models)


def _estimates(
    search: Search, models: list[Model], folds: slice, columns: np.ndarray
) -> np.ndarray:
    """The gain and the evidence of each of C encoded columns, in nats: (2, F, C)."""
    Z = search.columns[columns_of(models)]  # (F, D, n)
    (F, D, n), K = Z.shape, len(search.targets)
    q = Posterior.stack([model.q for model in models])
    design = Design.of(Z, search.targets, search.weights[folds])
    logits = central_logits(search, q.at(slice(None), None), design)
    r, h = _residuals(search, logits[:, 0].mean(axis=1), folds)  # (F, R, n)

    hZ, v = Z * h[:, :1], search.likelihood.focus_prior_variance(K)
    whiten = inverse_cholesky(definite(hZ @ Z.mT) + np.eye(D, dtype=np.float32) / v)  # A^-1/2
    picked_g = Z @ r.mT  # (F, D, R)
    if not q.deeper:
        picked_g[:, :, 0] -= q.mean[:, 0]  # the prior's pull
    picked_g = whiten @ picked_g
    probes = np.concatenate([hZ, r], axis=1).reshape(-1, n)

    def estimate(part: slice) -> np.ndarray:
        x = search.columns[columns[part]]
        b, g = np.split((probes @ x.T).reshape(F, -1, len(x)), [D], axis=1)  # (F, D or R, c)
        b = whiten @ b
        g -= picked_g.mT @ b
        curvature = (h.reshape(-1, n) @ np.square(x).T).reshape(g.shape)
        # Z is taken to explain the same share of x under every h.
        explained = np.einsum("fdc,fdc->fc", b, b) / (curvature[:, 0] + 1e-30)
        s = 1 / v + np.maximum(1 - explained, 0)[:, None] * curvature
        weight, share = g[:, 0] / s[:, 0], search.level_discount[columns[part]]
        occam, freedom = price_of_weights(0, curvature[:, 0], v)
        gain = share * (g[:, 1] - s[:, 1] * weight / 2) * weight - freedom  # at the true shares
        evidence = share * g[:, 0] * weight / 2 - occam
        if K > 2:  # one estimate misses a class between two others, and the other is noisy
            apart = share * (np.square(g[:, 2:]) / s[:, 2:]).sum(axis=1) / 2 - (K - 1) * freedom
            gain, evidence = (gain + apart) / 2, (evidence + apart + freedom - occam) / 2
        if q.deeper:  # a product counts only where it pays for its own weight
            paired = (share * product_gain(x, Z, r[:, :1], h[:, :1]) - occam).clip(0)
            gain, evidence = gain + paired, evidence + paired
        return np.array([gain, evidence])

    parts = batches(len(columns), n + len(probes), fewest=32)
    return np.concatenate(on_threads(estimate, parts), axis=2)


def _residuals(search: Search, logits: np.ndarray, folds: slice) -> tuple[np.ndarray, np.ndarray]:
    """r and h of "focus or not": on the sample, at the true shares, then against each rival."""
    y, likelihood = search.targets, search.likelihood
    weights, p = (
        search.weights[folds, None],
        likelihood.expected(logits.copy())[0],
    )  # (F, 1 or K, n)
    true_p, true_weights = at_true_shares(search, p, folds)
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
