"""The model of the picks, once the search has ended."""

from dataclasses import replace

import numpy as np

from tfs_toolkit.bayes.fitting import fit_model
from tfs_toolkit.bayes.predict import (
    PREDICTIVE_DRAWS,
    FittedModel,
    Line,
    draws_for_a_threshold,
    probabilities,
)
from tfs_toolkit.focused.decision import best_thresholds, within
from tfs_toolkit.focused.path import Path
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.focused.splits import EQUAL_CLASSES, training_sample
from tfs_toolkit.tables.table import Table
from tfs_toolkit.tables.target import Target

_PRIOR_SD = 0.5  # of the final weights for a measurement, in its own sds


def final_model(
    problem: Problem, picks: Table, path: Path, target: Target, focus: int, rng: np.random.Generator
) -> tuple[FittedModel, np.ndarray, float | None]:
    """The model, its training rows encoded, and its threshold on P(focus), if it has one."""
    outcome, rows, weights = problem.outcome, np.arange(len(target.codes)), target.weights
    if problem.balance in EQUAL_CLASSES:
        rows, weights, _ = training_sample(outcome, outcome.order, problem.balance, rng)
    codes, units = target.codes[rows], outcome.units_of(rows)
    settings = problem.inference, problem.device, rng, path.curves, path.details, units
    if outcome.values is not None:
        model, columns = fit_model(picks, rows, outcome.y / _PRIOR_SD, weights, *settings)
        return replace(model, line=Line(slope=_PRIOR_SD).then(outcome.standard)), columns, None

    model, columns = fit_model(picks, rows, codes, weights, *settings)
    share_ratio = target.totals / np.bincount(codes, weights)
    if problem.restores_shares:
        model = model.shifted(np.log(share_ratio))
    rule = problem.rule
    if rule.start != "f1" and not rule.has_rates:
        return model, columns, None if rule.start == "argmax" else float(rule.start)

    q = model.posterior.at(None)
    draws = PREDICTIVE_DRAWS if len(rows) < 5000 else draws_for_a_threshold(q, len(rows))
    p_focus = probabilities(q, columns, draws)[:, focus]
    truth = codes == focus, weights * share_ratio[codes]
    threshold = best_thresholds(p_focus, *truth) if rule.start == "f1" else rule.start
    if rule.has_rates:
        # The held-out rows set the cut. But where risks take few values, a cut from other models
        # can fall on the wrong side of one, so this model's own rows must keep to the rates too.
        unseen = path.figures.reindex(columns=["low", "high"]).to_numpy()[-1:]
        bounds = np.vstack([unseen, rule.bounds(p_focus[0], *truth)])
        threshold = within(within(threshold, *bounds[0]), bounds[:, 0].max(), bounds[:, 1].min())
    return model, columns, np.asarray(threshold, float).item()
