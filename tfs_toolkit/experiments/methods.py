"""Anything that `compare` accepts as a method, as a function from training rows to picks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from tfs_toolkit.experiments import baselines
from tfs_toolkit.experiments.training import Picks, Training
from tfs_toolkit.focused.costs import read_prices
from tfs_toolkit.focused.greedy import GreedySelector
from tfs_toolkit.focused.regression import RegressionSelector
from tfs_toolkit.focused.selector import TargetFocusedSelector
from tfs_toolkit.tables.estimator import TableSelector, seeded
from tfs_toolkit.tables.messages import listing, nearest, show
from tfs_toolkit.tables.table import as_list

Method = Callable[[Training], Picks]


def ours(training: Training, selector: TableSelector) -> Picks:
    """A selector of this package. It reads the table itself, and holds no rows out."""
    selector = seeded(selector, training.seed).set_params(max_features=training.max_features)
    own = selector.get_params()
    selector.set_params(
        **{name: value for name, value in training.reading.items() if own[name] is None}
    )
    if isinstance(selector, TargetFocusedSelector):
        no_stop = dict.fromkeys(["min_confidence", "max_fp_rate", "max_fn_rate"])
        focus = training.focus if own["focus"] is None else own["focus"]
        selector.set_params(focus=focus, threshold="argmax", **no_stop)
    if isinstance(selector, GreedySelector):
        selector.set_params(cv=None, progress=False)._finds_substitutes = False
    elif training.focus is None:
        selector.set_params(task="regression")
    return Picks.in_order(
        selector.fit(training.X, training.y, groups=training.outcome.groups)._picked
    )


def half_cost(training: Training, selector: TargetFocusedSelector) -> Picks:
    """A selector with costs, whose budget is half the price of the default's first 10 picks."""
    blind = ours(replace(training, max_features=10), TargetFocusedSelector())
    prices = read_prices(list(training.X.columns), selector.costs, selector.panels)
    return ours(training, clone(selector).set_params(budget=prices.total(blind.features) / 2))


def theirs(training: Training, selector: Any) -> Picks:
    """A scikit-learn selector, or a pipeline that ends in one, fitted to all training rows."""
    rows, selector = training.matrix(), seeded(selector, training.seed)
    fitted = _last_step(selector.fit(rows.X, training.y))
    if len(support := fitted.get_support()) != len(rows.feature):
        raise ValueError(
            "The steps before a pipeline's selector must keep the columns as they are."
        )

    if hasattr(fitted, "indices_"):
        return Picks.in_order(rows.features_of(fitted.indices_))
    if hasattr(fitted, "scores_") and not hasattr(fitted, "ranking_"):
        return rows.by_score(fitted.scores_)
    model = getattr(fitted, "estimator_", None)
    if hasattr(fitted, "threshold_") and hasattr(model, "feature_importances_"):
        return rows.by_total(fitted.estimator_.feature_importances_)
    if hasattr(fitted, "threshold_") and hasattr(model, "coef_"):
        return rows.by_score(np.linalg.norm(np.atleast_2d(fitted.estimator_.coef_), axis=0))
    # Columns that tie have no order among themselves, so they are judged only all together.
    ranks = getattr(fitted, "ranking_", np.where(support, 1, np.inf))
    best = np.full(rows.feature.max() + 1, np.inf)
    np.minimum.at(best, rows.feature, ranks)
    features = np.argsort(best, kind="stable")[: np.isfinite(best).sum()]
    sizes = np.unique(best[features], return_counts=True)[1].cumsum()
    return Picks(features.tolist(), sizes.tolist())


def _last_step(selector: Any) -> Any:
    return selector[-1] if isinstance(selector, Pipeline) else selector


METHODS: dict[str, Method] = {
    "default": partial(ours, selector=TargetFocusedSelector()),
    "paper": partial(ours, selector=TargetFocusedSelector.paper()),
    "mi": baselines.mutual_information,
    "mrmr_miq": partial(baselines.mrmr, criterion="miq"),
    "mrmr_mid": partial(baselines.mrmr, criterion="mid"),
    "lasso": baselines.lasso,
    "extra_trees": baselines.extra_trees,
    "fastcan": baselines.fastcan,
}


def read_methods(methods: Any, selectors: Any, measured: bool = False) -> dict[str, Method]:
    """The built-in methods by name, then the user's selectors."""
    found, known = {}, dict(METHODS)
    if measured:
        known["default"] = partial(ours, selector=RegressionSelector())
        del known["paper"]
    for name in known if methods is None else as_list(methods):
        if not isinstance(name, str):
            raise ValueError(f"methods takes names. Pass {type(name).__name__} in selectors.")
        if name not in known:
            raise ValueError(
                f"There is no method {show(name)}{' for a measurement' * measured}, only "
                f"{listing(known, 10)}. {nearest(name, list(known))}"
            )
        found[name] = known[name]

    if isinstance(selectors, Mapping):
        named = [(str(name), selector) for name, selector in selectors.items()]
    else:
        several = [selectors] if isinstance(selectors, Pipeline) else as_list(selectors)
        named = [(type(_last_step(selector)).__name__, selector) for selector in several]
    for name, selector in named:
        if name in found:
            raise ValueError(f"Two methods are called {show(name)}. Name selectors in a dict.")
        if isinstance(selector, type) or not hasattr(_last_step(selector), "get_support"):
            raise ValueError(f"{show(name)} is not a selector, such as SelectKBest().")
        found[name] = partial(
            ours if isinstance(selector, TableSelector) else theirs, selector=selector
        )
    if not found:
        raise ValueError("There is nothing to compare. Name methods, or pass selectors.")
    return found
