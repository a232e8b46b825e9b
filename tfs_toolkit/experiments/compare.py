"""Several selectors, the same splits, the same judges."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import pandas as pd
from sklearn.utils._param_validation import Interval, StrOptions, validate_params

from tfs_toolkit.experiments.comparison import Comparison
from tfs_toolkit.experiments.experiment import Experiment, set_up
from tfs_toolkit.experiments.judges import JUDGES
from tfs_toolkit.experiments.methods import read_methods
from tfs_toolkit.jobs import run_jobs
from tfs_toolkit.tables.labels import labels_of
from tfs_toolkit.tables.messages import listing, price_list, show
from tfs_toolkit.tables.quality import unusable_columns
from tfs_toolkit.tables.table import as_list

_COUNT = Interval(Integral, 1, None, closed="left")


@validate_params(
    {
        "task": [StrOptions({"auto", "regression", "classification"})],
        "max_features": [_COUNT],
        "repeats": [_COUNT],
        "cv": ["cv_object"],
        "panels": [Mapping, None],
    },
    prefer_skip_nested_validation=False,
)
def compare(
    X: Any,
    y: Any,
    focus: Any = None,
    *,
    task: str = "auto",
    methods: Any = None,
    selectors: Any = None,
    max_features: int = 20,
    judges: Any = ("bayes", "trees"),
    cv: Any = 5,
    repeats: int = 1,
    groups: Any = None,
    costs: Any = None,
    panels: Mapping | None = None,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    random_state: Any = 0,
) -> Comparison:
    """Let several methods pick features on training rows, and judge their picks on test rows.

    Parameters
    ----------
    X : array, or pandas or polars frame, of shape (rows, features)
    y : class labels or measurements, of shape (rows,)
    focus : class label, optional
        The class of interest. By default, the rarest.
    task : {"auto", "regression", "classification"}
        "auto" takes labels, whole numbers with at most 20 values, and any y with a focus, for
        classes. A measurement has neither the method nor the judge "paper".
    methods : list of names, optional
        By default all of "default", "paper", "mi", "mrmr_miq", "mrmr_mid", "lasso",
        "extra_trees" and "fastcan".
    selectors : scikit-learn selector, or a list of them, or a dict from names to them, optional
        More methods. Each is copied, and fitted afresh in every split.
    max_features : int
        Picks are judged one by one, up to this many.
    judges : list of {"bayes", "trees", "paper"}
        The default selector's model, boosted trees, or the paper's model.
    cv : int, splitter, or list of splits
        A number is that many stratified folds.
    repeats : int
        How many times those folds are drawn.
    groups : labels of shape (rows,), optional
        Rows that no split separates, such as a patient's visits.
    costs, panels : optional
        As for `TargetFocusedSelector`. They price every method's picks, but guide none.
    categorical, missing_values : optional
        As for `TargetFocusedSelector`.
    n_jobs : int, optional
        How many splits run at once, through joblib. Its Dask backend takes them to a cluster.
    progress : bool
    random_state : int, optional
        Seeds the splits and the methods.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> data = tfs.datasets.load("ionosphere")
    >>> result = tfs.compare(data.X, data.y, methods=["default", "mi"], max_features=3)
    >>> result.table("f1").shape
    (3, 2)
    """
    judges = list(dict.fromkeys(as_list(judges)))
    if not judges or not set(judges) <= set(JUDGES):
        raise ValueError(f"judges must be one or more of {listing(JUDGES)}.")
    if cv is None or (isinstance(cv, Integral) and cv < 2):
        raise ValueError("Picks are judged on test rows, so cv must be 2 or more, or a splitter.")
    if repeats > 1 and not isinstance(cv, Integral):
        raise ValueError("repeats goes with a number of folds. A splitter sets its own repeats.")
    experiment = set_up(
        *(X, y, focus),
        task=task,
        cv=cv,
        repeats=repeats,
        random_state=random_state,
        groups=groups,
        costs=costs,
        panels=panels,
        categorical=categorical,
        missing_values=missing_values,
    )
    named = read_methods(methods, selectors, measured=experiment.focus is None)
    if experiment.focus is None and "paper" in judges:
        raise ValueError('The judge "paper" is a classifier, and y is a measurement.')
    unusable = unusable_columns(experiment.table, experiment.outcome.groups)
    jobs = [(experiment, s, named, judges, max_features) for s in range(len(experiment.splits))]
    results = run_jobs(Experiment.run, jobs, n_jobs, progress, "Comparing")
    if not (finished := [runs for runs in results if len(runs)]):
        raise ValueError("No method picked anything, so there is nothing to judge.")
    runs = pd.concat(finished, ignore_index=True)
    notes, judged = experiment.notes_on(runs, unusable), runs.groupby("method")["split"].nunique()
    for name in named:
        if idle := len(jobs) - judged.get(name, 0):
            notes.append(f"{name} picked nothing in {idle} splits, which its figures leave out.")
    settings = {"Missing codes": missing_values, "Categories": categorical, "Seed": random_state}
    about = experiment.about | {name: show(v) for name, v in settings.items() if v is not None}
    about["Most features"] = str(max_features)
    if costs is not None:
        about["Costs"] = price_list(experiment.table.labels, experiment.prices.price)
    return Comparison(runs, experiment.focus, experiment.test_share, notes, about, labels_of(X))
