"""Measures each step: its ELBO, and each fold's model on the rows that it has never seen."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.bayes import newton
from tfs_toolkit.bayes.confidence import draws_for
from tfs_toolkit.bayes.design import Design
from tfs_toolkit.bayes.elbo import elbo
from tfs_toolkit.bayes.likelihoods import one_hot, softmax
from tfs_toolkit.bayes.noise import fixed_noise, row_noise
from tfs_toolkit.bayes.posterior import Posterior
from tfs_toolkit.bayes.predict import draws_for_a_threshold, from_draws, means, probabilities
from tfs_toolkit.focused.decision import best_thresholds, calls, within
from tfs_toolkit.focused.search import Model, Search, columns_of
from tfs_toolkit.metrics import Measurements, Weighting, auc
from tfs_toolkit.threads import batches, on_threads

FIGURES = ["confidence", "confidence_sd", "f1", "fp_rate", "fn_rate", "general_confidence"]
MEASUREMENT_FIGURES = ["r2", "rmse", "mae"]
ELBO_DRAWS = 2**14  # over all the rows


class Counts(NamedTuple):
    """Weighted sums over held-out rows, for S models. They add up across folds."""

    rows: np.ndarray  # (K,)
    right: np.ndarray  # (S, K) the share of draws that give the true class
    spread: np.ndarray  # (S,) the posterior sd of P(focus), over focus rows
    true_positives: np.ndarray  # (S,)
    false_positives: np.ndarray  # (S,)


def measure_steps(search: Search, steps: list[list[Model]]) -> tuple[pd.DataFrame, list]:
    """The held-out figures and the ELBO of some steps, and each fold's predictions: (S, n)."""
    by_fold = [list(models) for models in zip(*steps, strict=True)]
    by_fold[0], elbos = _at_the_top_of_the_elbo(search, by_fold[0])
    folds = [f for f, rows in enumerate(search.held_out) if len(rows)]
    if not folds:
        return pd.DataFrame({"elbo": elbos}), []
    of_folds = _of_classes if search.problem.outcome.values is None else _of_a_measurement
    found, predictions = of_folds(search, {f: by_fold[f] for f in folds})
    return found.assign(elbo=elbos), predictions


def _of_a_measurement(search: Search, folds: dict[int, list[Model]]) -> tuple[pd.DataFrame, list]:
    table, outcome, predicted = search.problem.table, search.problem.outcome, []
    for f, models in folds.items():
        q = Posterior.stack([model.q for model in models], new_scale=0)
        X = search.encoding.encode_some(table, search.held_out[f], models[-1].columns)
        predicted.append(outcome.standard(means(q, X).astype(float)))
    rows = np.concatenate(search.held_out)
    y, weighting = outcome.standard(outcome.y[rows]), Weighting.plain(outcome.weights[rows])
    with np.errstate(all="ignore"):
        found = [Measurements(y, x).figures(weighting)[0, :3] for x in np.hstack(predicted)]
    return pd.DataFrame(found, columns=MEASUREMENT_FIGURES), predicted


def _of_classes(search: Search, folds: dict[int, list[Model]]) -> tuple[pd.DataFrame, list]:
    """If the threshold must keep to error rates, the rows that set its bounds are counted again.

    Then the figures gain those bounds, and whether the threshold had to be `moved`.
    """

    def count(bounds: np.ndarray | None) -> tuple[pd.DataFrame, list]:
        by_fold = on_threads(lambda f: measure(search, f, folds[f], bounds), list(folds))
        counts, p_focus = zip(*by_fold, strict=True)
        return pd.DataFrame(figures(list(counts))), list(p_focus)

    rule, outcome = search.problem.rule, search.problem.outcome
    rows = np.concatenate(search.held_out)
    truth = outcome.codes[rows] == 0, outcome.weights[rows]
    found, p_focus = count(None)
    if rule.has_rates:
        rates = pd.Series({"fn_rate": rule.fn_rate, "fp_rate": rule.fp_rate}, dtype=float).dropna()
        moved = (found[rates.index] > rates).any(axis=1)
        low, high = bounds = np.transpose([rule.bounds(p, *truth) for p in np.hstack(p_focus)])
        found = count(bounds)[0].assign(low=low, high=high, moved=moved)
    return found.assign(auc=[auc(p, *truth) for p in np.hstack(p_focus)]), p_focus


def _at_the_top_of_the_elbo(search: Search, models: list[Model]) -> tuple[list[Model], list[float]]:
    """Fold 0's models, which Newton's method left at their modes, and their ELBOs."""
    problem, n = search.problem, len(search.rows)
    noise = row_noise(sum(models[0].q.units), n, ELBO_DRAWS)

    def finish(some: slice) -> list[tuple[Model, float]]:
        X = search.columns[columns_of(models[some])]  # the steps lie side by side, as folds do
        q = Posterior.stack([model.q for model in models[some]])
        design = Design.of(X, search.targets, search.weights_for(models[some], [0]))
        if not (problem.inference.by_adam or search.likelihood.is_quadratic):
            start = q.at(slice(None), None)
            q = newton.maximise_elbo(design, start, search.likelihood, noise, 0.1).q
            q = q.at(slice(None), 0)
        elbos = elbo(q, design, noise, problem.inference.likelihood, problem.device)
        if problem.outcome.values is not None:  # the normal's constant, at this noise and scale
            precision = np.array([model.precision for model in models[some]])
            variance = problem.outcome.standard.slope**2 / precision
            constants = precision * np.log(2 * np.pi) - np.log(2 * np.pi * variance)
            elbos += constants * search.weights[0].sum(dtype=float) / 2
        return [
            (model._replace(q=q.at(s).keeping(slice(len(model.columns)))), elbos[s])
            for s, model in enumerate(models[some])
        ]

    parts = on_threads(finish, batches(len(models), noise.size + n * len(models[-1].columns)))
    finished, elbos = zip(*(pair for part in parts for pair in part), strict=True)
    return list(finished), list(elbos)


def measure(
    search: Search, fold: int, models: list[Model], bounds: np.ndarray | None
) -> tuple[Counts, np.ndarray]:
    """Count for some successive models of one fold. Also returns P(focus) of its rows: (S, n).

    Each model's threshold is fitted on the training rows, and kept within any `bounds`: (2, S).
    """
    problem, rows, columns = search.problem, search.held_out[fold], models[-1].columns
    codes, weights = problem.outcome.codes[rows], problem.outcome.weights[rows]
    q = Posterior.stack([model.q for model in models], new_scale=0)  # later picks count for nothing
    if problem.restores_shares:
        q = q.shifted(np.log(search.share_ratio[fold]) / search.encoding.bias_input)
    few = draws_for_a_threshold(q, len(search.rows))
    thresholds = _thresholds(search, fold, q, columns, few)
    if bounds is not None:
        thresholds = within(thresholds, *bounds)
    X = search.encoding.encode_some(problem.table, rows, columns)

    def summarise(chosen: np.ndarray, M: int) -> np.ndarray:
        """For some rows: P(focus), its sd, the call, and the share of draws that are right."""
        truth = codes[chosen]

        def summary(logits: np.ndarray, part: slice) -> np.ndarray:
            p = softmax(logits)  # eq. 7: (S, M, K, n)
            mean = p.mean(axis=1)
            right = calls(p, thresholds, truth[part]).mean(axis=1, dtype=np.float32)  # eq. 8-9
            sd = np.sqrt(np.square(p[:, :, 0] - mean[:, None, 0]).mean(axis=1))
            return np.array([mean[:, 0], sd, calls(mean[:, None], thresholds)[:, 0], right])

        noise = fixed_noise(M, sum(q.units))
        return from_draws(summary, q, X[:, chosen], noise, problem.device)

    p_focus, sd, called, right = summarise(np.arange(len(rows)), 2 * few)
    if len(focus := np.flatnonzero(codes == 0)):  # its rows get all the draws
        M = draws_for(len(focus), problem.n_draws)
        _, sd[:, focus], _, right[:, focus] = summarise(focus, M)
    members = one_hot(codes, problem.outcome.n_classes) * weights  # (K, n)
    positives = called @ members[0], called @ members[1:].sum(axis=0)
    return Counts(members.sum(axis=1), right @ members.T, sd @ members[0], *positives), p_focus


def _thresholds(
    search: Search, fold: int, q: Posterior, columns: np.ndarray, M: int
) -> np.ndarray | None:
    """Each model's threshold on P(focus), (S,), or None for eq. 7's argmax."""
    rule, used = search.problem.rule.start, np.flatnonzero(search.weights[fold])
    if rule != "f1":
        return None if rule == "argmax" else np.full(len(q.mean), rule)
    X = search.columns[columns].take(used, axis=1)
    p_focus = probabilities(q, X, M, search.problem.device)[:, 0]
    return best_thresholds(p_focus, search.codes[used] == 0, search.true_weights[fold, used])


def figures(counts: list[Counts]) -> dict[str, np.ndarray]:
    """The held-out columns of `path_`, from all the folds' counts."""
    rows, right, spread, tp, fp = (np.sum(part, axis=0) for part in zip(*counts, strict=True))
    positives, negatives = rows[0] or np.nan, rows[1:].sum() or np.nan
    values = [
        right[:, 0] / positives,  # eq. 9
        spread / positives,
        2 * tp / (tp + fp + positives),
        fp / negatives,
        1 - tp / positives,
        np.mean(right[:, rows > 0] / rows[rows > 0], axis=1),
    ]
    return dict(zip(FIGURES, np.clip(values, 0, 1), strict=True))
