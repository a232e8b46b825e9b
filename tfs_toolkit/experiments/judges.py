"""Models that are trained on a method's first k picks, and measured on the test rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import average_precision_score
from threadpoolctl import ThreadpoolController

from tfs_toolkit.experiments.training import Picks
from tfs_toolkit.focused.algorithm import algorithm_1
from tfs_toolkit.focused.decision import best_thresholds
from tfs_toolkit.focused.greedy import GreedySelector
from tfs_toolkit.focused.heldout import FIGURES, measure_steps
from tfs_toolkit.focused.regression import RegressionSelector
from tfs_toolkit.focused.search import Search
from tfs_toolkit.focused.selector import TargetFocusedSelector
from tfs_toolkit.focused.splits import Outcome, Sample, training_sample
from tfs_toolkit.focused.trials import fit_candidates
from tfs_toolkit.metrics import MEASUREMENT_FIGURES, Measurements, Weighting
from tfs_toolkit.tables.encoding import WIDEST
from tfs_toolkit.tables.table import Table

_thread_pools = ThreadpoolController()

Verdicts = Iterator[tuple[int, dict[str, float]]]  # a number of features, and their figures


class Holdout(NamedTuple):
    """One split. With one seed, every method's judge trains on the very same rows."""

    table: Table
    outcome: Outcome
    train: np.ndarray
    test: np.ndarray
    seed: int


def bayesian(holdout: Holdout, picks: Picks, model: GreedySelector) -> Verdicts:
    """The selector's own model and figures, with its picks dictated."""
    if not (in_order := list(range(len(picks.features)))):
        return
    model = model if holdout.outcome.values is None else RegressionSelector()
    table = replace(holdout.table.take(picks.features), missing_flags=model.missing_flags)
    problem = model._problem(table, holdout.outcome, in_order, [], splits=1)
    with problem.device.fitting():
        search = Search(
            problem, [(holdout.train, holdout.test)], np.random.default_rng(holdout.seed)
        )
        steps = [step.models for step in algorithm_1(search, search.empty_models(), fit_candidates)]
        figures, [p_focus] = measure_steps(search, [steps[k - 1] for k in picks.sizes])
    if holdout.outcome.values is not None:
        yield from zip(picks.sizes, figures.to_dict("records"), strict=True)
        return
    is_focus = holdout.outcome.codes[holdout.test] == 0
    for k, row, p in zip(picks.sizes, figures[FIGURES].to_dict("records"), p_focus, strict=True):
        yield k, {**row, "average_precision": average_precision_score(is_focus, p)}


def trees(holdout: Holdout, picks: Picks) -> Verdicts:
    """Boosted trees for "focus or not", or a measurement. Being slow, they skip most sizes."""
    rng = np.random.default_rng(holdout.seed)
    sample = training_sample(holdout.outcome, holdout.train, "capped", rng)
    # One thread: on a busy machine, several mostly wait for each other.
    with _thread_pools.limit(limits=1, user_api="openmp"):
        for k in picks.sizes:
            if k in (1, 2, 3, 5, picks.sizes[-1]) or k % 10 == 0:
                yield k, _boosted(holdout, holdout.table.take(picks.features[:k]), sample)


def _boosted(holdout: Holdout, table: Table, sample: Sample) -> dict[str, float]:
    codes = holdout.outcome.codes
    trained, tested = codes[sample.rows] == 0, codes[holdout.test] == 0
    unordered = np.array([column.kind == "category" for column in table.columns])
    X = np.where(unordered, np.minimum(table.values.T, WIDEST - 1), table.values.T)
    y = holdout.outcome.values
    model = (HistGradientBoostingClassifier if y is None else HistGradientBoostingRegressor)(
        max_depth=4,
        min_samples_leaf=min(20, max(trained.sum() // 4, 1)),
        categorical_features=unordered,
        early_stopping=False,
        random_state=holdout.seed,
    ).fit(X[sample.rows], trained if y is None else y[sample.rows])
    if y is not None:
        found = Measurements(y[holdout.test], model.predict(X[holdout.test]))
        with np.errstate(invalid="ignore"):
            [figures] = found.figures(Weighting.plain(np.ones(len(holdout.test))))
        return dict(zip(MEASUREMENT_FIGURES, figures, strict=True))

    p_trained, p = (model.predict_proba(X[rows])[:, 1] for rows in (sample.rows, holdout.test))
    true_weights = sample.share_ratio[codes[sample.rows]]
    called = p >= best_thresholds(p_trained[None], trained, true_weights)
    return {
        "f1": 2 * (called & tested).sum() / (called.sum() + tested.sum()),
        "fp_rate": called[~tested].mean(),
        "fn_rate": 1 - called[tested].mean(),
        "average_precision": average_precision_score(tested, p),
    }


Judge = Callable[[Holdout, Picks], Verdicts]


def papers_judge(**reading: Any) -> Judge:
    """The preset's model, less what serves only its search: a validation sample, and eq. 10-11."""
    model = TargetFocusedSelector.paper(**reading, criterion="log_score", score_weights=(1, 0, 0))
    return partial(bayesian, model=model)


JUDGES: dict[str, Judge] = {
    "bayes": partial(bayesian, model=TargetFocusedSelector()),
    "trees": trees,
    "paper": papers_judge(),
}
