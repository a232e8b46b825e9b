"""A model as one page of questions, which computes its risk with no network and no Python."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.bayes.noise import fixed_noise
from tfs_toolkit.bayes.predict import PREDICTIVE_DRAWS
from tfs_toolkit.models import equation
from tfs_toolkit.models.predictor import Predictor, RiskPredictor
from tfs_toolkit.validation.html import render, write_page


def write_calculator(path: str | Path, model: Any, *, all_levels: bool = False) -> None:
    """Write an HTML page that asks for each pick, and gives the model's own prediction.

    It is one file, which makes no request and stores nothing.

    Parameters
    ----------
    path : str or Path
    model : a fitted TargetFocusedSelector or RegressionSelector, or what `load_model` gave
        One with hidden layers has no calculator, and raises a ValueError.
    all_levels : bool
        Offer every level of a category. By default, one that may be a patient's is not named.
    """
    write_page(path, calculator_page(model, all_levels))


def calculator_page(model: Any, all_levels: bool = False) -> str:
    if not isinstance(model, Predictor):
        raise ValueError(
            "A calculator needs a fitted TargetFocusedSelector or RegressionSelector, or what "
            "load_model gave."
        )
    check_is_fitted(model)
    effects = model._checked_effects()
    equation.check_additive(effects, "calculator")
    terms = [_plain(term._asdict()) for term in equation.terms(effects)]
    numbers: dict[str, Any] = {"terms": terms, "line": effects.model.line._asdict()}
    if is_risk := isinstance(model, RiskPredictor):
        draws = fixed_noise(PREDICTIVE_DRAWS, len(model.classes_))[..., 0]  # `predict_proba`'s own
        numbers |= {"draws": draws.tolist(), "focus": effects.focus, "threshold": model.threshold_}
    return render(
        "calculator.html",
        title=f"The risk of {model._subject}" if is_risk else f"Predicting {model._subject}",
        questions=[_question(model, j, all_levels) for j in range(len(model.selected_))],
        numbers=numbers,
        rows=model._about["Rows"],
        noise=None if is_risk else f"{model.noise_:.3g}",
    )


def _plain(term: dict[str, Any]) -> dict[str, Any]:
    """A limit that is absent is left out."""
    term = {name: np.asarray(value).tolist() for name, value in term.items()}
    return {name: value for name, value in term.items() if value == value}


def _question(model: Predictor, j: int, all_levels: bool) -> dict[str, Any]:
    """Either `choices`, from a value to its name, or the `kind` of box and its usual range."""
    effects, reference = model._effects, model._reference
    column, marks = effects.model.encoding.columns[j], effects.marks[j]
    label = model.labels_[column.label]
    if column.levels:
        names = effects.levels_to_offer(j, all_levels, "A calculator")
        choices = {f"level {k}": name for k, name in names.items()}
        if len(names) < len(column.levels):
            choices["other level"] = "Another answer (scored as average)"
        return {"label": label, "choices": choices}
    if set(marks.values) <= {0, 1} and not marks.step:
        return {"label": label, "choices": {"0": "0 (no)", "1": "1 (yes)"}}
    unit, in_a_day = marks.unit if column.kind == "duration" else ("", 1)
    least, most = reference.ends[:, j] + reference.margins[:, j] * [-1, 1]
    usual = " to ".join(marks.name(column, x) for x in dict.fromkeys(marks.values[[0, -1]]))
    timed = "date" if marks.unit[1] == 1 else "datetime-local"
    return {
        "label": label + (f" ({(unit or ' days').strip()})" * (column.kind == "duration")),
        "kind": timed if column.kind == "date" else "number",
        "usual": usual,
        "least": least,
        "most": most,
        "per_unit": 1 / in_a_day,
    }
