"""Repeated cross-validation of a whole procedure: encoding, picks, stopping and threshold."""

from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils._param_validation import Interval, validate_params

from tfs_toolkit.focused.greedy import GreedySelector
from tfs_toolkit.focused.notes import leaks
from tfs_toolkit.focused.regression import RegressionSelector
from tfs_toolkit.focused.selector import FEWEST_FOCUS_ROWS, TargetFocusedSelector
from tfs_toolkit.focused.splits import Outcome, Split, check_counts, held_out_splits, is_rule
from tfs_toolkit.information.selector import MRMRSelector
from tfs_toolkit.jobs import run_jobs
from tfs_toolkit.metrics import Measurements, Predictions, Risks
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.checksum import procedure
from tfs_toolkit.tables.estimator import seeded
from tfs_toolkit.tables.order import fixed_order
from tfs_toolkit.tables.quality import unusable_columns
from tfs_toolkit.tables.rows import Labelled, labelled_rows
from tfs_toolkit.tables.table import learn_table
from tfs_toolkit.tables.target import Target, read_outcome
from tfs_toolkit.validation import scoring
from tfs_toolkit.validation.evaluation import Evaluation
from tfs_toolkit.validation.subgroups import by_subgroup, read_subgroups

REPEATS = 5


class Fold(NamedTuple):
    test: np.ndarray  # its held-out rows
    predicted: np.ndarray  # P(focus), or the measurement
    called: np.ndarray | bool
    picks: list[int]
    threshold: float | None


@validate_params(
    {"cv": ["cv_object"], "repeats": [Interval(Integral, 1, None, closed="left"), None]},
    prefer_skip_nested_validation=False,
)
def evaluate(
    selector: Any,
    X: Any,
    y: Any,
    *,
    focus: Any = None,
    cv: Any = 10,
    repeats: int | None = None,
    by: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
    random_state: Any = 0,
) -> Evaluation:
    """How well a selector would do on new rows, and how much its picks depend on these ones.

    Every fold starts from nothing: it encodes, picks, stops and sets its threshold on its training
    rows alone.

    Parameters
    ----------
    selector : TargetFocusedSelector, RegressionSelector or MRMRSelector
        Fitted or not. Only its settings are used. MRMR's picks get the default Bayesian model.
    X : array, or pandas or polars frame, of shape (rows, features)
    y : class labels or measurements, of shape (rows,)
    focus : class label, optional
        By default the selector's own, or else the rarest class.
    cv : int, splitter, or list of splits
        A number is that many stratified folds. A splitter can hold out whole sites or years.
    repeats : int, optional
        How many times a number of folds is drawn. By default, 5.
    by : column name, labels of shape (rows,), or a list of names, a frame or a dict, optional
        Subgroups, each of which gets figures and curves of its own.
    groups : labels of shape (rows,), optional
        Rows that belong together. No fold separates them, and intervals count them as one.
    sample_weight : numbers of shape (rows,), optional
        Relative weights, for the fits and the figures.
    counts : whole numbers of shape (rows,), optional
        For a frequency table: how many cases each row stands for. Folds divide cases, not rows.
    n_jobs : int, optional
        How many fits run at once, through joblib. Its Dask backend takes them to a cluster.
    progress : bool
    random_state : int, optional
        Seeds the folds, the intervals, and a selector that has no seed.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> data = tfs.datasets.load("breast_cancer")
    >>> result = tfs.evaluate(tfs.TargetFocusedSelector(), data.X, data.y, repeats=1)
    >>> bool(result.figures.loc["auc", "low"] > 0.97)
    True
    """
    _check_arguments(selector, cv, repeats)
    settings = procedure(selector.get_params(deep=False))
    rows = labelled_rows(X, y, sample_weight, groups, selector.missing_values, counts)
    check_counts(cv, rows.about)
    selector = clone(selector).set_params(missing_values=rows.missing_values)
    target, code, focus = _read_outcome(selector, rows, focus)
    subgroups, small = read_subgroups(by, X, rows)
    table = learn_table(rows.frame, selector.categorical, selector.missing_values)
    unusable = unusable_columns(table, target.groups)  # a bad table fails here, before any job
    outcome = Outcome.of(target, code, fixed_order(table, target, unusable))

    rng, times = generator(random_state), repeats or (REPEATS if isinstance(cv, Integral) else 1)
    splits = [s for _ in range(times) for s in held_out_splits(cv, outcome, target.kept, rng)]
    data = {
        "X": rows.frame,
        "y": target.outcomes,
        "sample_weight": None if sample_weight is None else rows.weights,
        "groups": target.groups,
    }
    jobs = [
        (
            data,
            seeded(selector, int(rng.integers(2**31))),
            focus,
            outcome.is_plentiful(split[0]),
            split,
        )
        for split in splits
    ]
    folds = run_jobs(_fold, jobs, n_jobs, progress, "Evaluating")

    rounds = _in_rounds(folds)
    bootstrap = scoring.bootstrap_of(target.weights, target.groups, outcome.order, rng)
    scored = scoring.Scored([_pooled(one, outcome) for one in rounds], bootstrap)
    picked = dict(Counter(j for fold in folds for j in fold.picks).most_common())
    names = pd.Index([table.labels[j] for j in picked], object, name="feature", tupleize_cols=False)
    notes = [*target.notes, *leaks(table, outcome, list(picked), unusable), *small]
    splitter = type(cv).__name__ + "'s splits" if hasattr(cv, "split") else "the splits given"
    return Evaluation(
        focus=focus,
        **scoring.fields(scored),
        picks=pd.Series([count / len(folds) for count in picked.values()], names, float, "share"),
        sizes=np.array([len(fold.picks) for fold in folds]),
        folds=len(rounds[0]),
        notes=notes + scoring.few_units_notes(scored, target.groups),
        _subgroups=by_subgroup(scored, subgroups, focus, target.groups, rng),
        _about=rows.about,
        _splitter="" if isinstance(cv, Integral) else splitter,
        _procedure=settings,
    )


def _check_arguments(selector: Any, cv: Any, repeats: int | None) -> None:
    if not isinstance(selector, GreedySelector | MRMRSelector):
        raise ValueError(
            "evaluate takes a TargetFocusedSelector, a RegressionSelector or an MRMRSelector, and "
            "fits it again. To test a loaded model as it is, use validate."
        )
    if cv is None or isinstance(cv, str):
        raise ValueError("The 'cv' parameter must be a number of folds, or a splitter.")
    if (repeats or 1) > 1 and not isinstance(cv, Integral):
        raise ValueError("repeats goes with a number of folds. A splitter sets its own repeats.")
    if not is_rule(getattr(selector, "cv", None)):
        raise ValueError("The selector's cv lists rows, which a fold lacks. Give it a splitter.")


def _read_outcome(selector: Any, rows: Labelled, focus: Any) -> tuple[Target, int, Any]:
    """`read_outcome`, for the selector's own task and focus."""
    own_task = "regression" if isinstance(selector, RegressionSelector) else "classification"
    focus = getattr(selector, "focus", None) if focus is None else focus
    task, fewest = getattr(selector, "task", own_task), 2 * FEWEST_FOCUS_ROWS
    target, code, focus = read_outcome(rows, task, focus, fewest)
    if focus is not None and (others := (target.codes != code).sum()) < fewest:
        raise ValueError(f"Too few rows are outside the focus class: {others}.")
    return target, code, focus


def _fold(data: dict[str, Any], selector: Any, focus: Any, plentiful: bool, split: Split) -> Fold:
    """Fit a fresh selector on the training rows, and predict the others."""
    train, test = np.sort(split[0]), split[1]
    seen = {name: part if part is None else part.take(train) for name, part in data.items()}
    if isinstance(selector, MRMRSelector):
        selector.set_params(task="regression" if focus is None else "classification").fit(**seen)
        selector = (RegressionSelector if focus is None else TargetFocusedSelector)(
            required=selector.selected_,
            budget=len(selector.selected_),  # each costs 1, so no other can be added
            cv=None,
            categorical=selector.categorical,
            missing_values=selector.missing_values,
            random_state=selector.random_state,
        )
    if not _heeds_cv(selector, plentiful):
        selector.set_params(cv=None)
    selector._finds_substitutes = False
    selector._checks_new_rows = False  # they are of the same table, however few and odd they are
    selector.set_params(progress=False, **({} if focus is None else {"focus": focus})).fit(**seen)
    new = data["X"].take(test)
    if focus is None:
        return Fold(test, selector.predict(new), False, selector._picked, None)
    p = selector.predict_proba(new)
    called = selector._called(p) == focus
    return Fold(test, p[:, selector._focus], called, selector._picked, selector.threshold_)


def _heeds_cv(selector: GreedySelector, plentiful: bool) -> bool:
    """Folds that only fill in `path_` need not be run. Thresholds and a held-out part do count."""
    settings = selector.get_params(deep=False)
    limits = [settings.get(name) for name in ("min_confidence", "max_fp_rate", "max_fn_rate")]
    sets_a_cut = isinstance(settings.get("threshold"), Mapping) or limits != [None] * 3
    only_reports = isinstance(selector.cv, Integral) or (selector.cv == "auto" and not plentiful)
    return sets_a_cut or not only_reports


def _in_rounds(folds: list[Fold]) -> list[list[Fold]]:
    """A round holds no row out twice."""
    rounds, tested = [list[Fold]()], set[int]()
    for fold in folds:
        if not tested.isdisjoint(rows := fold.test.tolist()):
            rounds.append([])
            tested.clear()
        rounds[-1].append(fold)
        tested.update(rows)
    return rounds


def _pooled(folds: list[Fold], outcome: Outcome) -> Predictions:
    """One round's predictions, back in the order of the rows."""
    predicted, called = np.full(len(outcome.codes), np.nan), np.zeros(len(outcome.codes), bool)
    for fold in folds:
        predicted[fold.test], called[fold.test] = fold.predicted, fold.called
    informative = any(fold.picks for fold in folds)
    if outcome.values is not None:
        return Measurements(outcome.values, predicted, informative)
    thresholds = tuple(fold.threshold for fold in folds if fold.threshold is not None)
    return Risks(outcome.codes == 0, predicted, called, informative, thresholds)
