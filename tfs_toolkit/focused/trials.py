"""The fitting step of Algorithm 1: a model of the picks and each candidate, and what it gains."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tfs_toolkit.bayes import adam, newton
from tfs_toolkit.bayes.posterior import Posterior, random_network
from tfs_toolkit.focused.candidates import NONE
from tfs_toolkit.focused.evidence import Batch, Scores, gain_and_evidence, score
from tfs_toolkit.focused.screen import Shortlist
from tfs_toolkit.focused.search import MINIBATCH, Model, Search, columns_of
from tfs_toolkit.focused.splits import EQUAL_CLASSES
from tfs_toolkit.focused.stopping import mixed_evidence
from tfs_toolkit.tables.encoding import ZEROS
from tfs_toolkit.tables.footprint import check_model
from tfs_toolkit.threads import batches, on_threads

TOLERANCE = 0.25  # nats that Newton's method may leave
SHARE = 0.001  # or this share of a candidate's gain, if that is more
MOST_CELLS = 2**25  # in a batch that outgrows the cache, unless one model needs more


class Trials(NamedTuple):
    """A shortlist once it is fitted. Each array is (F, S), for a feature's better form."""

    feature: np.ndarray
    gain: np.ndarray  # in the criterion, over the model without the candidate
    evidence: np.ndarray  # the log Bayes factor for its having an effect on "focus or not"
    curved: np.ndarray  # whether its curve has more evidence than its straight line
    models_at: Callable[[np.ndarray], list[Model]]  # from a place in each fold's shortlist


def fit_candidates(
    search: Search, models: list[Model], shortlist: Shortlist, on_batch: Callable = lambda _: None
) -> Trials:
    """Fit each candidate straight and, if it is a number, curved.

    The picks are fitted again alone too, so that a gain never comes from training for longer.
    `on_batch` is told what share of the work each batch was.

    A network pays for a weight into every unit, and would pass over features and curves that a
    linear model can afford. So that chooses the form, and its evidence counts where it is more.
    """
    if not search.problem.inference.hidden_units:
        return _fit_forms(search, models, shortlist, on_batch)
    linear = _fit_forms(search.linear, [m.linear or m for m in models], shortlist, lambda _: None)
    trials = _fit_forms(search, models, shortlist, on_batch, linear.curved)

    def models_at(places: np.ndarray) -> list[Model]:
        pairs = zip(trials.models_at(places), linear.models_at(places), strict=True)
        return [network._replace(linear=line) for network, line in pairs]

    evidence = np.maximum(trials.evidence, linear.evidence)
    return trials._replace(evidence=evidence, models_at=models_at)


def _fit_forms(
    search: Search,
    models: list[Model],
    shortlist: Shortlist,
    on_batch: Callable,
    curved: np.ndarray | None = None,
) -> Trials:
    features, (F, S) = shortlist.feature, shortlist.feature.shape
    straight, bent = search.encoding.blocks[:, features]  # (F, S, w) each
    if curved is not None:  # the other form need not be fitted
        straight[curved], bent[~curved] = ZEROS, ZEROS
    own = np.hstack([np.full_like(straight[:, :1], ZEROS), straight, bent])
    scores, posterior_at = _fit_all(search, models, own, on_batch)
    gain, evidence = gain_and_evidence(
        search, scores, np.hstack([*shortlist.design_effect])
    )  # (F, 2 S)
    if not np.isfinite([gain, evidence]).all():
        raise ValueError(adam.DIVERGED)
    if curved is None:
        curved = (bent != ZEROS).any(axis=2) & (evidence[:, S:] > evidence[:, :S])
    better = np.arange(S) + S * curved

    def model_at(f: int, place: int) -> Model:
        old, feature, form = models[f], int(features[f, place]), 1 + better[f, place]
        if feature == NONE:
            return old
        columns = np.append(old.columns, own[f, form][own[f, form] != ZEROS])
        picked, forms = [*old.picked, feature], [*old.curved, bool(curved[f, place])]
        return search.with_noise(f, Model(picked, forms, columns, posterior_at(f, form)))

    gain, evidence = (np.take_along_axis(x, better, axis=1) for x in (gain, evidence))
    evidence = np.where(features == NONE, -np.inf, mixed_evidence(shortlist.faint, evidence))
    return Trials(features, gain, evidence, curved, lambda at: list(map(model_at, range(F), at)))


def _fit_all(
    search: Search, models: list[Model], own: np.ndarray, on_batch: Callable
) -> tuple[Scores, Callable[[int, int], Posterior]]:
    """Fit the models with each block of `own` columns, (F, S, w), a batch at a time.

    Returns their scores, and a way to get the posterior of any one.
    """
    problem, shared = search.problem, columns_of(models)
    (F, S, _), D = own.shape, shared.shape[1]
    widths = np.count_nonzero(own != ZEROS, axis=2)
    rows = search.rows if problem.balance in EQUAL_CLASSES else problem.outcome.codes
    check_model(len(rows), D + widths.max(), len(search.targets))  # as the final model will be

    start = Posterior.stack([model.q for model in models])
    weights = search.weights_for(models, slice(None))
    if hidden := problem.inference.hidden_units:
        # Afresh: the ELBO switches off the units that the picks do not need, and they stay off.
        layers = [D - 1, *hidden, len(search.targets)]
        start = Posterior.stack(F * [random_network(layers, search.new_scale, search.rng)])

    # The widest go first, so that a batch needs little filling out. Empty blocks are left out,
    # except for the first, which stands for the picks alone.
    needed = widths + (np.arange(S) == 0)
    order = np.argsort(-needed, axis=1, kind="stable")[:, : np.count_nonzero(needed, axis=1).max()]
    jobs = list(_batches(search, D, np.take_along_axis(needed, order, axis=1).max(axis=0)))
    scores = np.ones((len(Scores._fields), F, S))
    job_of, place_of = np.zeros((2, F, S), int)

    def run(job: int) -> Posterior:
        folds, places, w = jobs[job]
        f, s = np.arange(F)[folds, None], order[folds, places]
        batch = Batch(folds, shared[folds], own[f, s, :w], weights[folds])
        q, scores[:, f, s] = _fit_batch(search, batch, start.at(folds))
        job_of[f, s], place_of[f, s] = job, np.arange(s.shape[1])
        on_batch(1 / len(jobs))
        return q

    posteriors = on_threads(run, range(len(jobs)))

    def posterior_at(f: int, s: int) -> Posterior:
        first_fold = jobs[job_of[f, s]][0].start
        q = posteriors[job_of[f, s]].at(f - first_fold, place_of[f, s])
        return q.keeping(np.append(np.arange(len(models[f].columns)), D + np.arange(widths[f, s])))

    return Scores(*scores), posterior_at


def _batches(search: Search, D: int, widths: np.ndarray) -> Iterator[tuple[slice, slice, int]]:
    """Some folds, some places among the candidates, and the width of the widest of those."""
    (F, n), K, problem = search.weights.shape, len(search.targets), search.problem
    done = 0
    while done < len(widths):
        w = int(widths[done])
        if problem.inference.by_adam:
            cells = n * w + 20 * MINIBATCH * (K + D + w + sum(problem.inference.hidden_units))
            fewest = 1
        else:  # one model's logits, columns and Hessian
            cells = n * (K + w) + K * w * K * (D + w)
            fewest = min(10, MOST_CELLS // cells) or 1  # they share a factored Hessian
        S = batches(len(widths) - done, cells, problem.device.cells, fewest)[0].stop
        for folds in batches(F, S * cells, problem.device.cells // 2):
            yield folds, slice(done, done + S), w
        done += S


def _fit_batch(search: Search, batch: Batch, start: Posterior) -> tuple[Posterior, np.ndarray]:
    """Fit some models together from their folds' starts, and score them."""
    problem, likelihood, design = search.problem, search.likelihood, batch.design(search)
    if problem.inference.by_adam:
        start = start.widened(batch.shared.shape[1] + batch.own.shape[2], search.new_scale)
        q, _ = adam.train(design, start, search.minibatches, problem.inference, problem.device)
    else:
        tolerance = np.inf if likelihood.is_quadratic else TOLERANCE
        q, _ = newton.find_mode(design, start.mean, likelihood, tolerance, SHARE)

    def score_some(s: slice) -> Scores:
        some = batch._replace(own=batch.own[:, s]), design._replace(own=design.own[:, s])
        return score(search, *some, q.at(slice(None), s))

    parts = batches(batch.own.shape[1], design.weights.size * sum(q.units))
    return q, np.concatenate(on_threads(score_some, parts), axis=2)
