"""The `against` of `validate`: other models and existing scores, as predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from tfs_toolkit.metrics import RISK_FIGURES, Measurements, Predictions, Risks
from tfs_toolkit.models.card import Card
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.rows import Labelled, as_vector, check_indexes
from tfs_toolkit.tables.table import as_frame, as_list, named_columns, positions

ORDER = ("auc", "average_precision")
CALLS = ("sensitivity", "specificity", "ppv", "f1")
_RISKS = tuple(name for name in RISK_FIGURES if name not in CALLS)
Rival = tuple[Predictions, tuple[str, ...]]  # and the figures that it has, if not all


def read_rivals(
    against: Any, X: Any, rows: Labelled, y: np.ndarray, focus: Any
) -> dict[str, Rival]:
    """`y` says which rows are of the focus class. With no focus, it is the measurement."""
    if isinstance(against, Mapping | pd.DataFrame):
        named = {str(name): rival for name, rival in against.items()}
    else:
        is_list = isinstance(against, list | tuple) and not all(
            map(pd.api.types.is_number, against)
        )
        rivals = as_list(against) if is_list or against is None else [against]
        named = {_name(rival): rival for rival in rivals}
        if len(named) < len(rivals):
            raise ValueError("Two rivals have one name. Give against a dict from names to rivals.")

    def read(name: str, rival: Any) -> Rival:
        if isinstance(rival, Card):
            return Risks(y, rival.risk(rows.frame), np.zeros_like(y)), _RISKS
        if hasattr(rival, "predict"):
            return _of_a_model(name, rival, rows.frame, y, focus)
        return _of_a_score(name, _score(name, rival, X)[rows.lines], y, focus)

    return {name: read(name, rival) for name, rival in named.items()}


def _name(rival: Any) -> str:
    if isinstance(rival, str):
        return rival
    is_model = isinstance(rival, Card) or hasattr(rival, "predict")
    return type(rival).__name__ if is_model else str(getattr(rival, "name", None) or "the score")


def _of_a_model(name: str, model: Any, X: pd.DataFrame, y: np.ndarray, focus: Any) -> Rival:
    """It is given the columns that it was fitted on, and is never fitted."""
    if hasattr(model, "selected_"):  # ours find their own
        new = X
    elif hasattr(model, "feature_names_in_"):
        new = named_columns(X, list(model.feature_names_in_))
    else:
        new = X.to_numpy()
    called = np.asarray(model.predict(new))
    if focus is None:
        return Measurements(y, called.astype(float).ravel()), ()
    if focus not in (classes := list(getattr(model, "classes_", []))):
        raise ValueError(
            f"The rival {show(name)} has no class {show(focus)}: its classes are "
            f"{listing(classes) or 'none'}. Fit it to the same labels, or pass its risks."
        )
    if hasattr(model, "predict_proba"):
        p = np.asarray(model.predict_proba(new), float)[:, classes.index(focus)]
        return Risks(y, p, called == focus), ()
    score = model.decision_function(new)
    by_class = np.column_stack([-score, score]) if score.ndim == 1 else score
    return Risks(y, _ranks(by_class[:, classes.index(focus)]), called == focus), ORDER + CALLS


def _score(name: str, rival: Any, X: Any) -> np.ndarray:
    frame = as_frame(X, any_size=True)
    if isinstance(rival, str):
        rival = frame.iloc[:, positions(list(frame), [rival], "against")[0]]
    check_indexes(X=X, against=rival)
    cells = as_vector(rival, len(frame), f"The rival {show(name)}")
    return pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)


def _of_a_score(name: str, score: np.ndarray, y: np.ndarray, focus: Any) -> Rival:
    """Zeros and ones are a rule, other numbers from 0 to 1 are risks, and the rest only rank."""
    if lacking := int((~np.isfinite(score)).sum()):
        raise ValueError(
            f"The rival {show(name)} has no number for {lacking:,} rows. A paired comparison needs "
            "the same rows for both, so fill those in or leave them out."
        )
    if focus is None:
        return Measurements(y, score), ()
    if np.isin(score, (0, 1)).all():
        return Risks(y, _ranks(score), score == 1), ORDER + CALLS
    if score.min() >= 0 and score.max() <= 1:
        return Risks(y, score, np.zeros_like(y)), _RISKS
    return Risks(y, _ranks(score), np.zeros_like(y)), ORDER


def _ranks(score: np.ndarray) -> np.ndarray:
    return rankdata(score) / (len(score) + 1)
