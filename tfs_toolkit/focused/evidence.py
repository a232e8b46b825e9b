"""How well a model explains "focus or not", and what it is charged for its weights."""

from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes.confidence import confidence, draws_for
from tfs_toolkit.bayes.design import Design, total
from tfs_toolkit.bayes.layers import draw_logits
from tfs_toolkit.bayes.newton import kl_from_prior
from tfs_toolkit.bayes.noise import row_noise
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.focused.search import Search
from tfs_toolkit.threads import CACHED_CELLS, batches, on_threads

NETWORK_DRAWS = 2**15  # over all the rows


class Batch(NamedTuple):
    """The encoded columns of some folds' models."""

    folds: slice
    shared: np.ndarray  # (F, D) the picks'
    own: np.ndarray  # (F, S, w) each candidate's
    weights: np.ndarray  # (F, n)

    def design(self, search: Search) -> Design:
        shared, own = search.columns[self.shared], search.columns[self.own]
        return Design(shared, own, search.targets, self.weights)


class Scores(NamedTuple):
    """What each of some models is worth: (F, S) each."""

    criterion: np.ndarray  # the log score at the true class shares, or eq. 9
    fit: np.ndarray  # the log likelihood of "focus or not", on the training sample
    criterion_without: np.ndarray  # the same two for a network, with its candidate's weights cut
    fit_without: np.ndarray
    occam: np.ndarray  # what the ELBO charges for the weights
    freedom: np.ndarray  # how many of the weights the data determine


def gain_and_evidence(
    search: Search, scores: Scores, design_effect: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What each model adds to the first, which has no candidate: (F, S - 1) each.

    A network may beat the first by landing in a better optimum, through no merit of its candidate.
    So it must also beat itself with the candidate's weights cut.
    """
    old, new = Scores(*(x[:, :1] for x in scores)), Scores(*(x[:, 1:] for x in scores))
    gain = new.criterion - np.maximum(old.criterion, new.criterion_without)
    if search.problem.criterion == "log_score":
        # Each free weight flatters a training score by about a nat (Akaike's correction).
        gain -= (new.freedom - old.freedom) * design_effect
    fit = new.fit - np.maximum(old.fit, new.fit_without)
    return gain, fit / design_effect - (new.occam - old.occam)


def score(search: Search, batch: Batch, design: Design, q: Posterior) -> Scores:
    """Score a batch of fitted models: (F, S, K, D + w)."""
    D, likelihood = batch.shared.shape[1], search.likelihood

    def log_score(p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        by_row = likelihood.focus_log_prob(p, search.targets[0])  # (F, S, M, n)
        return total(by_row * weights[:, None, None]).mean(axis=2)

    def measure(q: Posterior) -> tuple[np.ndarray, np.ndarray]:
        p, _ = likelihood.expected(central_logits(search, q, design))
        fit = log_score(p, design.weights)
        if search.problem.criterion != "log_score":
            return _confidence(search, batch, q), fit
        true_p, true_weights = at_true_shares(search, p, design.weights, batch.folds)
        return fit if true_p is p else log_score(true_p, true_weights), fit

    criterion, fit = measure(q)
    without = np.full((2, *fit.shape), -np.inf)
    if q.deeper:
        without[:] = measure(q.keeping(slice(D)).widened(q.mean.shape[-1], new_scale=0))
    return Scores(criterion, fit, without[0], without[1], *charges(search, q, D))


def _confidence(search: Search, batch: Batch, q: Posterior) -> np.ndarray:
    """Eq. 6-9 on the validation rows. The models all get the same draws."""
    problem, (F, S, _) = search.problem, batch.own.shape
    q, columns = _flat(q), _by_model(batch.shared, batch.own)
    is_focus = problem.outcome.codes[search.validation_rows] == 0
    weights = search.validation_weights[batch.folds].repeat(S, axis=0)
    M = draws_for(len(is_focus), problem.n_draws)

    def of(some: slice) -> np.ndarray:
        X = search.validation_columns[columns[some]]
        return confidence(
            q.at(some), X, is_focus, weights[some], problem.criterion, M, problem.device
        )

    cells = M * sum(q.units) * (len(is_focus) + columns.shape[1])
    parts = batches(F * S, cells, 4 * CACHED_CELLS)
    return np.concatenate(on_threads(of, parts)).reshape(F, S)


def central_logits(search: Search, q: Posterior, design: Design) -> np.ndarray:
    """The logits at q's mean, (F, S, 1, K, n). A network has no such centre, so it gives draws."""
    if not q.deeper:
        return design.times(q.mean)[:, :, None]
    (F, S, _, n), device = design.own.shape, search.problem.device
    q, columns = _flat(q), _by_model(design.shared, design.own)
    noise = row_noise(sum(q.units), n, NETWORK_DRAWS)
    parts = batches(n, F * S * noise[..., 0].size, device.cells, fewest=64)
    draws = [draw_logits(q, columns[..., rows], noise[..., rows], device) for rows in parts]
    return np.concatenate(draws, axis=-1).reshape(F, S, len(noise), -1, n)


def _by_model(shared: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Each model's columns together: (F, D, ...) and (F, S, w, ...) -> (F S, D + w, ...)."""
    F, S, *rest = own.shape
    return np.hstack([shared.repeat(S, axis=0), own.reshape(F * S, *rest)])


def _flat(q: Posterior) -> Posterior:
    """(F, S, ...) -> (F S, ...), as the layers take it."""
    return q.map(lambda part: part.reshape(-1, *part.shape[2:]))


def at_true_shares(
    search: Search, p: np.ndarray, weights: np.ndarray, folds: slice
) -> tuple[np.ndarray, np.ndarray]:
    """Undo the thinning of classes, in E[y], (F, ..., K, n), and in the rows' weights, (F, n)."""
    ratio = search.share_ratio[folds]
    if not search.problem.restores_shares or (ratio == 1).all():
        return p, weights
    odds = p * ratio.reshape(len(ratio), *[1] * (p.ndim - 3), -1, 1)
    odds /= odds.sum(axis=-2, keepdims=True)
    return odds, search.true_weights[folds]


def charges(search: Search, q: Posterior, D: int) -> tuple[np.ndarray, np.ndarray]:
    """Each model's Occam charge and degrees of freedom, where D columns are shared: (F, S) each.

    A network pays the KL term of its candidate's weights, since its draws have already paid for
    their spread. Those weights serve every pair of classes, and the focus pays only for its own
    pairs: 2 / K of them. Otherwise many classes would bury a feature that serves one.
    """
    K = len(search.targets)
    if q.deeper:
        mean, scale, _ = q.keeping(slice(D, None))
        occam, freedom = kl_from_prior(mean, scale), (1 - scale**2).clip(0) / 2
        return occam.sum(axis=(2, 3)) * 2 / K, freedom.sum(axis=(2, 3)) * 2 / K
    curvature = np.maximum(q.scale[:, :, 0] ** -2 - 1, 0)
    prior_variance = search.likelihood.focus_prior_variance(K)
    occam, freedom = occam_and_freedom(q.mean[:, :, 0], curvature, prior_variance)
    return total(occam), total(freedom)


def occam_and_freedom(
    mean: np.ndarray | float, curvature: np.ndarray, prior_variance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the focus class's weights, its Occam charge and its degrees of freedom.

    The charge is what the ELBO takes from the fit at the mean: the weight's KL term, plus the fit
    that its spread loses. To second order, at the best spread, the two come to

        (v mean^2 + log(1 + v curvature)) / 2,

    where v is the prior variance. The other classes' weights are not charged: with many classes,
    that would bury a feature that serves only one.
    """
    shrinkage = 1 + prior_variance * curvature
    return (prior_variance * mean**2 + np.log(shrinkage)) / 2, 1 - 1 / shrinkage
