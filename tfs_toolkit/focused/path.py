"""Runs Algorithm 1 until it is time to stop."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.focused.algorithm import Step, algorithm_1
from tfs_toolkit.focused.candidates import NONE
from tfs_toolkit.focused.decision import Rule
from tfs_toolkit.focused.details import find_details
from tfs_toolkit.focused.heldout import measure_steps
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.trials import fit_candidates
from tfs_toolkit.progress import progress_bar
from tfs_toolkit.tables.curves import Curves, Detail

CANDIDATE_FIELDS = ["step", "feature", "gain", "evidence", "bar", "value", "cost", "curved"]
THRIFTS = (1, 0.5, 0)  # for `algorithm_1`


class Thresholds(NamedTuple):
    """The held-out figures that are good enough to stop at."""

    min_confidence: float | None = None
    max_fp_rate: float | None = None
    max_fn_rate: float | None = None

    def __bool__(self) -> bool:
        return any(limit is not None for limit in self)

    def met_by(self, row: pd.Series) -> bool:
        """All that are given must hold: calling everyone ill would meet one of them."""
        return (
            (self.min_confidence is None or row["confidence"] >= self.min_confidence)
            and (self.max_fp_rate is None or row["fp_rate"] <= self.max_fp_rate)
            and (self.max_fn_rate is None or row["fn_rate"] <= self.max_fn_rate)
        )

    def end_the_search(self, row: pd.Series, rule: Rule) -> bool:
        """Moving the cut can meet any one error rate, so that counts only if both are limited."""
        of_misses = self.min_confidence, self.max_fn_rate, rule.fn_rate
        of_alarms = self.max_fp_rate, rule.fp_rate
        both = all(any(limit is not None for limit in side) for side in (of_misses, of_alarms))
        return self.met_by(row) and (both or not row.get("moved", False))


class Path(NamedTuple):
    """The result of fold 0's search."""

    picked: list[int]
    curves: Curves  # of the curved picks, whose features are numbered in pick order
    details: dict[int, Detail]
    figures: pd.DataFrame  # a row for each pick
    candidates: list[list[np.ndarray]]  # `CANDIDATE_FIELDS` at each step, best first
    stop_reason: str
    model: Model


class Run(NamedTuple):
    """One run of Algorithm 1."""

    steps: list[Step]  # the last may be one whose pick was turned down
    taken: int
    measured: list[pd.DataFrame]  # each step's figures, if thresholds needed them
    met_thresholds: bool

    @property
    def gain(self) -> float:
        return sum(step.trials.gain[0, step.order[0, 0]] for step in self.steps[: self.taken])


def walk(search: Search, thresholds: Thresholds, progress: bool) -> Path:
    """Run Algorithm 1 until one of the reasons to stop.

    Buying the best value for money can leave too little for a dear test that is worth more than all
    the rest (Khuller, Moss and Naor 1999). So where a budget binds, the search is run with less
    thrift too, and the run that gains most is kept.
    """
    problem, runs = search.problem, []
    total = problem.max_features and min(problem.max_features, int(problem.usable.sum()))
    layout = "{desc}: {n:.1f}" + (" of {total} features |{bar}|" if total else " features")
    layout += " {elapsed}"
    with progress_bar(None, "Selecting", progress, total=total, bar_format=layout) as shown:
        for thrift in THRIFTS:
            runs.append(_run(search, thrift, thresholds, shown))
            if runs[-1].met_thresholds or not _budget_chooses(search, runs[0]):
                break
    run = max(runs, key=lambda run: (run.met_thresholds, run.gain))

    steps = [step.models for step in run.steps[: run.taken]]
    model, *folds = steps[-1] if steps else search.empty_models()
    picked = model.picked
    measured = run.measured or [measure_steps(search, steps)[0] if steps else pd.DataFrame()]
    by_step = pd.concat(measured, ignore_index=True)
    by_step["cost"] = [problem.prices.total(picked[: k + 1]) for k in range(len(picked))]
    if folds:
        by_step["chosen"] = [np.mean([j in fold.picked for fold in folds]) for j in picked]
    bent = np.flatnonzero(model.curved)
    curves = search.encoding.curves.take(search.encoding.curve_of[picked][bent])
    curves = curves._replace(feature=bent)
    reason = "thresholds" if run.met_thresholds else _stop_reason(search, picked)
    candidates = list(map(_ranked, run.steps))
    details = find_details(search, model, curves)
    return Path(picked, curves, details, by_step, candidates, reason, model)


def _run(search: Search, thrift: float, thresholds: Thresholds, shown: Any) -> Run:
    problem, steps, measured = search.problem, list[Step](), list[pd.DataFrame]()
    shown.n = 0

    def on_batch(share: float) -> None:
        shown.n = min(shown.n + share, len(steps) + 1)  # trying a panel must not run ahead
        shown.update(0)

    fit = partial(fit_candidates, on_batch=on_batch)
    for count, step in enumerate(algorithm_1(search, search.empty_models(), fit, thrift), 1):
        if len(step.models[0].picked) < count:  # only other folds could go on
            break
        steps.append(step)
        if problem.max_features is None and not step.is_earned[0]:
            return Run(steps, count - 1, measured, False)
        if thresholds:  # otherwise the steps wait, to be measured together
            measured.append(measure_steps(search, [step.models])[0])
            good_enough = thresholds.end_the_search(measured[-1].iloc[0], problem.rule)
            if good_enough and count >= len(problem.required):
                return Run(steps, count, measured, True)
        if count == problem.max_features:
            break
    return Run(steps, len(steps), measured, False)


def _budget_chooses(search: Search, run: Run) -> bool:
    """Whether prices differ, and the run left something out of reach."""
    problem = search.problem
    picked = run.steps[run.taken - 1].models[0].picked if run.taken else []
    in_reach = problem.usable & problem.affords(problem.prices.price)
    prices_differ = problem.prices.has_panels or len(np.unique(problem.prices.price[in_reach])) > 1
    bills = problem.prices.bills(picked)[in_reach]
    return bool(picked) and prices_differ and not problem.affords(bills).all()


def _ranked(step: Step) -> list[np.ndarray]:
    trials, order = step.trials, step.order[0]
    order = order[trials.feature[0, order] != NONE]
    cost = step.candidates.cost[:, trials.feature[0]]
    bar = np.full(cost.shape, step.bar[0] if step.bar[0] > -np.inf else np.nan)
    fields = trials.feature, trials.gain, trials.evidence, bar, step.value, cost, trials.curved
    number = np.full(len(order), len(step.models[0].picked))
    return [number, *(field[0, order] for field in fields)]


def _stop_reason(search: Search, picked: list[int]) -> str:
    problem = search.problem
    remaining = np.setdiff1d(np.flatnonzero(problem.usable), picked, assume_unique=True)
    bills = problem.prices.bills(picked)[remaining]
    if len(picked) == problem.max_features:
        return "max_features"
    if not len(remaining):
        return "exhausted"
    return "evidence" if problem.affords(bills).all() else "budget"
