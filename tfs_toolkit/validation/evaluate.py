"""Repeated cross-validation of a whole procedure: encoding, picks, stopping and threshold."""

from collections import Counter
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils._param_validation import Interval, validate_params

from tfs_toolkit.focused.selector import FEWEST_FOCUS_ROWS, TargetFocusedSelector
from tfs_toolkit.focused.splits import PLENTY_OF_FOCUS_ROWS, Outcome, held_out_splits, is_rule
from tfs_toolkit.information.selector import MRMRSelector
from tfs_toolkit.jobs import run_jobs
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.estimator import seeded
from tfs_toolkit.tables.order import fixed_order
from tfs_toolkit.tables.quality import likely_leaks, unusable_columns
from tfs_toolkit.tables.rows import labelled_rows
from tfs_toolkit.tables.table import learn_table
from tfs_toolkit.tables.target import find_focus, guess_task, read_target
from tfs_toolkit.validation import scoring
from tfs_toolkit.validation.evaluation import Evaluation


class Fold(NamedTuple):
    p: np.ndarray  # P(focus) of each held-out row
    called: np.ndarray
    picks: list[int]
    threshold: float | None


@validate_params(
    {
        "cv": [Interval(Integral, 2, None, closed="left")],
        "repeats": [Interval(Integral, 1, None, closed="left")],
    },
    prefer_skip_nested_validation=False,
)
def evaluate(
    selector: Any,
    X: Any,
    y: Any,
    *,
    focus: Any = None,
    cv: int = 10,
    repeats: int = 5,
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
    selector : TargetFocusedSelector or MRMRSelector
        Fitted or not. Only its settings are used. MRMR's picks get the default Bayesian model.
    X : array, or pandas or polars frame, of shape (rows, features)
    y : class labels, of shape (rows,)
    focus : class label, optional
        By default the selector's own, or else the rarest class.
    cv, repeats : int
        The number of stratified folds, and how many times they are drawn.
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
    if not isinstance(selector, TargetFocusedSelector | MRMRSelector):
        raise ValueError("evaluate takes a TargetFocusedSelector or an MRMRSelector.")
    rows = labelled_rows(X, y, sample_weight, groups, selector.missing_values, counts)
    task = getattr(selector, "task", "classification")
    if (guess_task(rows.y) if task == "auto" else task) == "regression":
        raise ValueError(
            "Only classes can be validated, and MRMR takes y for a measurement. If it holds "
            'classes, set task to "classification".'
        )
    frame, target = rows.frame, read_target(rows)
    selector = clone(selector).set_params(missing_values=rows.missing_values)
    focus = getattr(selector, "focus", None) if focus is None else focus
    code = find_focus(target, focus, 2 * FEWEST_FOCUS_ROWS)
    focus = target.classes.tolist()[code]
    is_focus, labels = target.codes == code, target.classes[target.codes]
    if (~is_focus).sum() < 2 * FEWEST_FOCUS_ROWS:
        raise ValueError(f"Too few rows are outside the focus class: {(~is_focus).sum()}.")
    weights = None if sample_weight is None else rows.weights
    table = learn_table(frame, selector.categorical, selector.missing_values)
    unusable = unusable_columns(table, target.groups)  # a bad table fails here, before any job
    outcome = Outcome.of(target, code, fixed_order(table, target, unusable))

    rng = generator(random_state)
    rounds = [
        [test for _, test in held_out_splits(cv, outcome, target.kept, rng)] for _ in range(repeats)
    ]
    data = {"X": frame, "y": labels, "sample_weight": weights, "groups": target.groups}
    jobs = [
        (data, seeded(selector, int(rng.integers(2**31))), focus, test)
        for tests in rounds
        for test in tests
    ]
    folds = run_jobs(_fold, jobs, n_jobs, progress, "Evaluating")

    size = len(rounds[0])
    predictions = [
        _pooled(folds[r * size : (r + 1) * size], tests, is_focus) for r, tests in enumerate(rounds)
    ]

    units = np.empty(len(labels), int)  # numbered in the fixed order, for the same draws in any
    in_order = outcome.order if target.groups is None else target.groups[outcome.order]
    units[outcome.order] = pd.factorize(in_order)[0]
    picked = Counter(j for fold in folds for j in fold.picks).most_common()
    names = pd.Index(
        [table.labels[j] for j, _ in picked], object, name="feature", tupleize_cols=False
    )
    cells = np.mean([repeat.confusion(np.ones(len(labels))) for repeat in predictions], axis=0)
    notes = [*target.notes, *likely_leaks(table, is_focus, [j for j, _ in picked], unusable)]
    if (fewest := min(len(np.unique(units[side])) for side in (is_focus, ~is_focus))) < 20:
        what = "rows" if groups is None else "groups"
        notes.append(f"One side has only {fewest} {what}, so the intervals may be too narrow.")
    return Evaluation(
        focus=focus,
        rows=len(labels),
        events=int(is_focus.sum()),
        figures=scoring.with_intervals(predictions, target.weights, units, rng),
        confusion=pd.Series(cells, ["tn", "fp", "fn", "tp"]),
        calibration=scoring.calibration(predictions, target.weights),
        picks=pd.Series([count / len(folds) for _, count in picked], names, float, "share"),
        sizes=np.array([len(fold.picks) for fold in folds]),
        folds=size,
        notes=notes,
    )


def _fold(data: dict[str, Any], selector: Any, focus: Any, test: np.ndarray) -> Fold:
    """Fit a fresh selector on all but the test rows, and predict those."""
    train = np.delete(np.arange(len(data["y"])), test)
    seen = {name: part if part is None else part.take(train) for name, part in data.items()}
    if isinstance(selector, MRMRSelector):
        selector.set_params(task="classification").fit(**seen)
        selector = TargetFocusedSelector(
            required=selector.selected_,
            budget=len(selector.selected_),  # each costs 1, so no other can be added
            cv=None,
            categorical=selector.categorical,
            missing_values=selector.missing_values,
            random_state=selector.random_state,
        )
    if not _picks_heed_cv(selector, (seen["y"] == focus).sum()):
        selector.set_params(cv=None)
    selector.set_params(focus=focus, progress=False).fit(**seen)
    selector._checks_new_rows = False  # they are of the same table, however few and odd they are
    new = data["X"].take(test)
    p = selector.predict_proba(new)[:, selector.classes_.tolist().index(focus)]
    return Fold(p, selector.predict(new) == focus, selector._picked, selector.threshold_)


def _pooled(
    folds: list[Fold], tests: list[np.ndarray], is_focus: np.ndarray
) -> scoring.Predictions:
    """One round's predictions, back in the order of the rows."""
    p, called = np.empty(len(is_focus)), np.empty(len(is_focus), bool)
    for fold, test in zip(folds, tests, strict=True):
        p[test], called[test] = fold.p, fold.called
    pooled = scoring.Predictions.of(is_focus, p, called, any(fold.picks for fold in folds))
    return pooled._replace(thresholds=tuple(f.threshold for f in folds if f.threshold is not None))


def _picks_heed_cv(selector: TargetFocusedSelector, events: int) -> bool:
    """Folds that only fill in `path_` need not be run. Thresholds and a held-out part do count."""
    cv = selector.cv
    if not is_rule(cv):
        raise ValueError("The selector's cv lists rows, which a fold lacks. Give it a splitter.")
    limits = (selector.min_confidence, selector.max_fp_rate, selector.max_fn_rate)
    only_reports = isinstance(cv, Integral) or (cv == "auto" and events < PLENTY_OF_FOCUS_ROWS)
    return not only_reports or any(limit is not None for limit in limits)
