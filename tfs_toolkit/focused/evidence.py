"""How well a model explains "focus or not", and what it is charged for its weights."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfs_toolkit.bayes import layers
from tfs_toolkit.bayes.confidence import confidence
from tfs_toolkit.bayes.design import Design, total
from tfs_toolkit.bayes.newton import kl_from_prior
from tfs_toolkit.bayes.noise import row_noise
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.focused.search import Search
from tfs_toolkit.threads import batches

NETWORK_DRAWS = 2**15  # over all the rows


class Scores(NamedTuple):
    """What each of some models is worth: (F, S) each."""

    criterion: np.ndarray  # the log score at the true class shares, or eq. 9
    log_likelihood: np.ndarray  # of "focus or not", on the training sample


def score(
    search: Search, folds: slice, columns: np.ndarray, q: Posterior, expected: np.ndarray
) -> Scores:
    """Score models of the encoded `columns`, (F, S, D), given draws of E[y]: (F, S, M, K, n)."""

    def log_score(p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        by_row = search.likelihood.focus_log_prob(p, search.targets[0])
        return total(by_row * weights[:, None, None]).mean(axis=2)

    fit = log_score(expected, search.weights[folds])
    if search.problem.criterion != "log_score":
        return Scores(_confidence(search, folds, columns, q), fit)
    true_p, true_weights = at_true_shares(search, expected, folds)
    return Scores(fit if true_p is expected else log_score(true_p, true_weights), fit)


def _confidence(search: Search, folds: slice, columns: np.ndarray, q: Posterior) -> np.ndarray:
    """Eq. 6-9 on the validation rows. The models all get the same draws."""
    problem, (F, S, D) = search.problem, columns.shape
    is_focus = np.float32(problem.outcome.codes[search.validation_rows] == 0)
    weights = search.validation_weights[folds].repeat(S, axis=0)
    q, columns = q.map(lambda part: part.reshape(F * S, *part.shape[2:])), columns.reshape(-1, D)
    noise = search.validation_noise

    def of(some: slice) -> np.ndarray:
        data = search.validation_columns[columns[some]], is_focus, weights[some], noise
        return problem.device.run(confidence, q.at(some), *data, criterion=problem.criterion)

    parts = batches(F * S, (noise.size + D) * len(is_focus), problem.device.cells)
    return np.concatenate([of(some) for some in parts], dtype=float).reshape(F, S)


def central_logits(search: Search, q: Posterior, columns: np.ndarray) -> np.ndarray:
    """The logits at q's mean, (S, 1, K, n). A network has no such centre, so it gives draws."""
    if not q.deeper:
        return (q.mean @ columns)[:, None]
    S, D, n = columns.shape
    noise, device = row_noise(sum(q.units), n, NETWORK_DRAWS), search.problem.device
    parts = batches(n, S * (noise[..., 0].size + D), device.cells, fewest=64)
    draws = (device.run(layers.logits, q, columns[..., rows], noise[..., rows]) for rows in parts)
    return np.concatenate(list(draws), axis=-1)


def at_true_shares(search: Search, p: np.ndarray, folds: slice) -> tuple[np.ndarray, np.ndarray]:
    """Undo the thinning of classes, in E[y], (F, ..., K, n), and in the rows' weights, (F, n)."""
    ratio = search.share_ratio[folds]
    if search.likelihood.is_quadratic or (ratio == 1).all():
        return p, search.weights[folds]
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
    occam, freedom = price_of_weights(q.mean[:, :, 0], curvature, prior_variance)
    return total(occam), total(freedom)


def price_of_weights(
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


def design_effect(search: Search, design: Design, expected: np.ndarray) -> np.ndarray:
    """How many times over each candidate's evidence is counted, as rows in a group are alike.

    It is the variance of the gradient in the candidate's weights with groups as the independent
    units, over its variance with rows: (F, S).
    """
    (F, S, _, n), groups = design.own.shape, search.problem.outcome.groups
    if groups is None:
        return np.ones((F, S))
    residuals = (design.targets[0] - expected[..., 0, :].mean(axis=2)) * design.weights[:, None]
    by_row = (design.own * residuals[:, :, None]).reshape(-1, n)
    by_group = by_row @ sparse.csr_array((np.ones(n), (np.arange(n), groups[search.rows])))
    variance = [np.square(terms).reshape(F, S, -1).sum(axis=2) for terms in (by_group, by_row)]
    return np.maximum(variance[0] / (variance[1] + 1e-30), 1)
