"""The fitting step of Algorithm 1: a model of the picks and each candidate, and what it gains."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes import adam, newton
from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.posterior import Posterior, random_network
from tfs_toolkit.focused.candidates import NONE
from tfs_toolkit.focused.evidence import central_logits, charges, design_effect, score
from tfs_toolkit.focused.search import Model, Search, columns_of
from tfs_toolkit.tables.encoding import ZEROS
from tfs_toolkit.tables.footprint import check_model
from tfs_toolkit.threads import batches, on_threads

TOLERANCE = 0.25  # nats that Newton's method may leave
SHARE = 0.01  # or this share of a candidate's gain, if that is more
MOST_CELLS = 2**25  # in the largest array of a batch, unless one model needs more


class Trials(NamedTuple):
    """A shortlist once it is fitted. Each array is (F, S), for a feature's better form."""

    feature: np.ndarray
    gain: np.ndarray  # in the criterion, over the model without the candidate
    evidence: np.ndarray  # gain in the ELBO of "focus or not", in nats
    curved: np.ndarray  # whether its curve has more evidence than its straight line
    models_at: Callable[[np.ndarray], list[Model]]  # from a place in each fold's shortlist


def fit_candidates(
    search: Search, models: list[Model], shortlist: np.ndarray, on_batch: Callable = lambda _: None
) -> Trials:
    """Fit each candidate straight and, if it is a number, curved.

    The picks are fitted again alone too, so that a gain never comes from training for longer.
    `on_batch` is told what share of the work each batch was.
    """
    F, S = shortlist.shape
    forms = search.encoding.blocks[:, shortlist].swapaxes(0, 1).reshape(F, 2 * S, -1)
    own = np.concatenate([np.full_like(forms[:, :1], ZEROS), forms], axis=1)  # (F, 1 + 2 S, w)
    figures, posterior_at = _fit_all(search, models, own, on_batch)

    criterion, fit, criterion_without, fit_without, occam, freedom, effect = figures
    gain = criterion - np.maximum(criterion[:, :1], criterion_without)
    if search.problem.criterion == "log_score":
        # Each free weight flatters a training score by about a nat (Akaike's correction).
        gain -= (freedom - freedom[:, :1]) * effect
    evidence = (fit - np.maximum(fit[:, :1], fit_without)) / effect - (occam - occam[:, :1])
    if not np.isfinite([gain, evidence]).all():
        raise ValueError(adam.DIVERGED)

    has_curve = (own[:, 1 + S :] != ZEROS).any(axis=2)
    curved = has_curve & (evidence[:, 1 + S :] > evidence[:, 1 : 1 + S])
    better = 1 + np.arange(S) + S * curved

    def model_at(f: int, place: int) -> Model:
        old, feature, form = models[f], int(shortlist[f, place]), better[f, place]
        if feature == NONE:
            return old
        columns = np.append(old.columns, own[f, form][own[f, form] != ZEROS])
        picked, bent = [*old.picked, feature], [*old.curved, bool(curved[f, place])]
        return Model(picked, bent, columns, posterior_at(f, form))

    gain, evidence = (np.take_along_axis(x, better, axis=1) for x in (gain, evidence))
    evidence[shortlist == NONE] = -np.inf
    return Trials(shortlist, gain, evidence, curved, lambda at: list(map(model_at, range(F), at)))


def _fit_all(
    search: Search, models: list[Model], own: np.ndarray, on_batch: Callable
) -> tuple[np.ndarray, Callable[[int, int], Posterior]]:
    """Fit the models with each block of `own` columns, (F, S, w), a batch at a time.

    Returns the figures of `_fit_batch`, (7, F, S), and a way to get any one posterior.
    """
    problem, shared = search.problem, columns_of(models)
    (F, S, _), D = own.shape, shared.shape[1]
    widths = np.count_nonzero(own != ZEROS, axis=2)
    rows = search.rows if problem.balance == "balanced" else problem.outcome.codes
    check_model(len(rows), D + widths.max(), len(search.targets))  # as the final model will be

    start = Posterior.stack([model.q for model in models])
    if hidden := problem.inference.hidden_units:
        # Afresh: the ELBO switches off the units that the picks do not need, and they stay off.
        layers = [D - 1, *hidden, len(search.targets)]
        start = Posterior.stack(F * [random_network(layers, search.new_scale, search.rng)])

    needed = widths + (np.arange(S) == 0)  # the first has no columns of its own
    order = np.argsort(-needed, axis=1, kind="stable")[:, : np.count_nonzero(needed, axis=1).max()]
    jobs = list(_batches(search, D, np.take_along_axis(needed, order, axis=1).max(axis=0)))
    figures = np.ones((7, F, S))  # an empty block is not fitted, and its figures are never used
    found_in = np.zeros((2, F, S), int)  # which job, and where in it

    def run(number: int) -> Posterior:
        folds, places, w = jobs[number]
        index = np.arange(F)[folds, None], order[folds, places]
        columns = shared[folds], own[*index, :w]
        q, figures[:, *index] = _fit_batch(search, folds, *columns, start.at(folds))
        found_in[0][index], found_in[1][index] = number, np.arange(index[1].shape[1])
        on_batch(1 / len(jobs))
        return q

    posteriors = on_threads(run, range(len(jobs)))

    def posterior_at(f: int, s: int) -> Posterior:
        number, place = found_in[:, f, s]
        real = np.append(np.arange(len(models[f].columns)), D + np.arange(widths[f, s]))
        return posteriors[number].at(f - jobs[number][0].start, place).keeping(real)

    return figures, posterior_at


def _batches(search: Search, D: int, widths: np.ndarray) -> Iterator[tuple[slice, slice, int]]:
    """Folds, places among the candidates, which come widest first, and the widest of those."""
    (F, n), K, problem = search.weights.shape, len(search.targets), search.problem
    done = 0
    while done < len(widths):
        w = int(widths[done])
        cells = n * (K + w) + K * w * K * (D + w)  # one model's logits, columns and Hessian
        if problem.inference.by_adam:
            cells = n * (K + D + w + sum(problem.inference.hidden_units))
        most = max(problem.device.cells // cells, min(10, MOST_CELLS // cells), 1)
        S = min(most, len(widths) - done)
        for folds in batches(F, S * cells, problem.device.cells):
            yield folds, slice(done, done + S), w
        done += S


def _fit_batch(
    search: Search, folds: slice, shared: np.ndarray, own: np.ndarray, start: Posterior
) -> tuple[Posterior, list[np.ndarray]]:
    """Fit and score the models of some encoded columns, (F, D) and (F, S, w)."""
    problem, likelihood, table = search.problem, search.likelihood, search.columns
    design = Design(table[shared], table[own], search.targets, search.weights[folds])
    (F, S, w), D = own.shape, shared.shape[1]
    columns = np.concatenate([shared[:, None].repeat(S, axis=1), own], axis=2)  # (F, S, D + w)

    def expected_under(q: Posterior) -> np.ndarray:
        flat = q.map(lambda part: part.reshape(F * S, *part.shape[2:]))
        logits = central_logits(search, flat, table[columns.reshape(F * S, -1)])
        return likelihood.expected(logits.reshape(F, S, *logits.shape[1:]))[0]

    if problem.inference.by_adam:
        start = start.widened(D + w, search.new_scale)
        q, _ = adam.train(design, start, search.minibatches, problem.inference, problem.device)
        expected = expected_under(q)
    else:
        tolerance = np.inf if likelihood.is_quadratic else TOLERANCE
        q, _ = newton.find_mode(design, start.mean, likelihood, tolerance, SHARE)
        expected = likelihood.expected(design.times(q.mean)[:, :, None])[0]

    without = np.full((2, F, S), -np.inf)
    if q.deeper:
        # A network may beat the picks' own by landing in a better optimum, through no merit of its
        # candidate. So it must also beat itself with the candidate's weights cut.
        cut = q.keeping(slice(D)).widened(D + w, new_scale=0)
        without[:] = score(search, folds, columns, cut, expected_under(cut))
    scores = score(search, folds, columns, q, expected)
    return q, [*scores, *without, *charges(search, q, D), design_effect(search, design, expected)]
