"""External validation: one frozen model, on rows from another place or time."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.bayes.predict import Line
from tfs_toolkit.metrics import Measurements, Predictions, Risks, log_odds, logistic_fit
from tfs_toolkit.models import participants
from tfs_toolkit.models.predictor import Predictor, RiskPredictor
from tfs_toolkit.randomness import generator
from tfs_toolkit.tables.checksum import checksum
from tfs_toolkit.tables.codes import match_key
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.notes import of_kind
from tfs_toolkit.tables.privacy import FEWEST_TO_SHOW, quoted
from tfs_toolkit.tables.rows import Labelled, labelled_rows
from tfs_toolkit.tables.spelling import distinct_cells, spell
from tfs_toolkit.tables.table import is_frame
from tfs_toolkit.tables.target import Target, class_list, read_measurement, read_target
from tfs_toolkit.validation import scoring
from tfs_toolkit.validation.performance import Performance, stacked
from tfs_toolkit.validation.rivals import read_rivals
from tfs_toolkit.validation.scoring import Scored
from tfs_toolkit.validation.subgroups import by_subgroup, read_subgroups
from tfs_toolkit.validation.validation import Validation


def validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    by: Any = None,
    against: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    random_state: Any = 0,
) -> Validation:
    """How well a finished model predicts other rows. Nothing is fitted again.

    Parameters
    ----------
    model : a fitted TargetFocusedSelector or RegressionSelector, or what `load_model` gave
    X : array, or pandas or polars frame, of shape (rows, features)
        A frame needs only the picks.
    y : the outcomes, of shape (rows,)
    by : column name, labels of shape (rows,), or a list of names, a frame or a dict, optional
        Subgroups, each of which gets figures and curves of its own.
    against : a rival, or a list of them, or a dict from names to them, optional
        A fitted scikit-learn model, a card of points, or an existing score: a number for each
        row, or the name of its column. A higher score must mean a higher risk.
    groups, sample_weight, counts : optional
        As for `evaluate`.
    random_state : int, optional
        Seeds the intervals.

    Returns
    -------
    Validation

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> data = tfs.datasets.load("breast_cancer")
    >>> model = tfs.TargetFocusedSelector().fit(data.X[:400], data.y[:400])
    >>> result = tfs.validate(model, data.X[400:], data.y[400:], against="mean radius")
    >>> bool(result.differences.loc[("mean radius", "auc"), "low"] > 0)
    True
    """
    if not isinstance(model, Predictor):
        raise ValueError(
            "validate takes a fitted TargetFocusedSelector or RegressionSelector, or what "
            "load_model gave. Pass any other model, or a card, as against."
        )
    check_is_fitted(model)
    rows = labelled_rows(X, y, sample_weight, groups, model._origin.target_codes, counts)
    frame = rows.frame if model._named and is_frame(X) else model._frame(X).take(rows.lines)
    focus, rng = getattr(model, "focus_", None), generator(random_state)
    values, blank = model._reference.read(frame)
    notes = model._reference.findings(values, blank)  # how the columns differ from those it knew
    target, predictions = _predict(model, model._model.encoding.encode(values, blank), rows)
    if not model._has_odds:
        notes.append("This model's probabilities are not risks, so expect poor calibration.")
    subgroups, small = read_subgroups(by, X, rows)
    order = np.lexsort([target.weights, predictions.y, predictions.predicted])
    scored = Scored([predictions], scoring.bootstrap_of(target.weights, target.groups, order, rng))
    estimate, draws = scored.estimate_and_draws()

    rivals, differences = {}, {}
    for name, (found, known) in read_rivals(against, X, rows, predictions.y, focus).items():
        rival = Scored([found], scored.bootstrap, known)  # the same draws, which pairs them
        its_estimate, its_draws = rival.estimate_and_draws()
        figures = scoring.with_intervals(its_estimate, its_draws)
        rivals[name] = Performance(focus=focus, **scoring.fields(rival, figures))
        if known and "brier" not in known:
            rivals[name] = replace(rivals[name], decision=None)
        differences[name] = scoring.with_intervals(estimate - its_estimate, draws - its_draws)

    described = participants.describe(model._effects, values, blank)
    cohorts = {"training": model._origin.participants, "these rows": described}
    sums = checksum(frame, rows.y, model.selected_)
    apparent = sums in model._origin.checksums
    if not apparent and hasattr(model, "_patients"):  # a loaded model has no rows to look for
        apparent = model._patients.are_among(values)
    notes = [*target.notes, *notes, *small, *scoring.few_units_notes(scored, target.groups)]
    return Validation(
        focus=focus,
        **scoring.fields(scored, scoring.with_intervals(estimate, draws)),
        differences=stacked(differences, "rival"),
        participants=participants.as_frame(model.selected_, cohorts),
        apparent=apparent,
        notes=[note for note in notes if note not in of_kind(notes, "idle code")],
        _subgroups=by_subgroup(scored, subgroups, focus, target.groups, rng),
        _rivals=rivals,
        _about=rows.about,
        _model=copy(model),  # the selector may be fitted again
        _line=_recalibration(predictions, target.weights, estimate["calibration_slope"]),
        _checksum=sums,
    )


def _predict(model: Predictor, columns: np.ndarray, rows: Labelled) -> tuple[Target, Predictions]:
    informative = bool(model.selected_)
    if not isinstance(model, RiskPredictor):
        target = read_measurement(rows)
        return target, Measurements(target.outcomes, model._model.means(columns), informative)
    p = model._model.probabilities(columns)
    is_focus, called = _is_focus(model, rows.y), model._called(p) == model.focus_
    target = read_target(rows._replace(y=pd.Series(is_focus)))
    return target, Risks(is_focus, p[:, model._focus], called, informative)


def _is_focus(model: RiskPredictor, y: pd.Series) -> np.ndarray:
    """Labels are matched as another file may write them: 1, 1.0 or "1", and Yes or yes."""

    def key(label: Any) -> Any:
        text = spell(label)
        return {"true": 1.0, "false": 0.0}.get(text.lower(), match_key(text))

    known = model.classes_.tolist()
    exact, loose = ({name: k for k, name in enumerate(names)} for names in (known, map(key, known)))
    positions, labels = distinct_cells(y)
    codes = np.array([exact.get(label, loose.get(key(label), -1)) for label in labels])[positions]
    if (codes < 0).any():
        classes = class_list(model.classes_, np.arange(len(known)).repeat(FEWEST_TO_SHOW))
        unknown = quoted(y[codes < 0], classes=len(labels))
        raise ValueError(
            f"y has labels that the model does not know: {unknown}. Its classes are {classes}. "
            "Recode them, or leave those rows out."
        )
    if not 0 < (events := (codes == model._focus).sum()) < len(codes):
        raise ValueError(
            f"y has {'only' if events else 'no'} rows of the focus class {show(model.focus_)}. "
            "A validation needs both it and the rest."
        )
    return codes == model._focus


def _recalibration(found: Predictions, weights: np.ndarray, slope: float) -> Line:
    """The line through the predictions that fits these rows best."""
    if not slope > 0:
        return Line(slope=np.nan)
    if isinstance(found, Measurements):
        return Line(0, float(np.average(found.y - slope * found.predicted, weights=weights)), slope)
    offset, constant = slope * log_odds(found.predicted), np.ones((1, len(weights)))
    events, others = (weights * side for side in (found.y[None], ~found.y[None]))
    return Line(0, logistic_fit(events, others, constant, offset).item(), slope)
