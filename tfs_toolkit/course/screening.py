"""The study of chapter 17: a questionnaire for undiagnosed diabetes, and its stored results.

`python -m tfs_toolkit.course.screening` stores them again.
"""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.bayes.predict import Line
from tfs_toolkit.validation.evaluation import Evaluation
from tfs_toolkit.validation.performance import Performance
from tfs_toolkit.validation.validation import Validation

MODEL, RESULTS = (Path(__file__).with_name(f"screening-{n}.json") for n in ("model", "results"))
_RESULTS = {kind.__name__: kind for kind in (Performance, Evaluation, Validation)}


class Study(NamedTuple):
    model: Any
    substitutes: pd.DataFrame
    evaluation: Evaluation
    validation: Validation


def develop(data: Any) -> tuple[Any, Evaluation]:
    early = data.design["cycle"] <= 2007
    X, y = data.X.loc[early, data.costs < 9], data.y[early]  # no laboratory
    model = tfs.TargetFocusedSelector(
        "diabetes", max_features=5, threshold={"sensitivity": 0.8}
    ).fit(X, y)
    return model, tfs.evaluate(model, X, y, repeats=1)


def check(model: Any, data: Any) -> Validation:
    later = data.design["cycle"] > 2007
    X, y = data.X[later], data.y[later]
    rivals = {"the card": model.points(), "Bang": bang_score(X)}
    return tfs.validate(model, X, y, by=["RIAGENDR", "RIDRETH1"], against=rivals)


def bang_score(X: pd.DataFrame) -> pd.Series:
    """The points of Bang et al. (2009), less one for activity, which the table lacks.

    A blank scores nothing.
    """
    age = sum(X["RIDAGEYR"] >= years for years in (40, 50, 60))
    weight = sum(X["BMXBMI"] >= index for index in (25, 30, 40))
    answers = {"RIAGENDR": "Male", "MCQ300C": "Yes", "BPQ020": "Yes"}
    return age + weight + sum(X[name] == answer for name, answer in answers.items())


def screening_study(recompute: bool = False) -> Study:
    """A model from NHANES 1999-2008, its substitutes, its evaluation, and its test on 2009-2016.

    With `recompute` it loads `nhanes_undiagnosed`, which may be a download.
    """
    if recompute:
        data = tfs.datasets.load("nhanes_undiagnosed")
        model, evaluation = develop(data)
        return Study(model, model.substitutes(), evaluation, check(model, data))
    model = tfs.load_model(MODEL)

    def restored(part: dict[str, Any]) -> Any:
        if "column_names" in part:
            return pd.DataFrame.from_dict(part, "tight")
        match part.pop("type", None):
            case "Series":
                return part["frame"].iloc[:, 0]
            case "ndarray":
                return np.array(part["cells"])
            case "Validation":
                part["_line"] = Line(*part["_line"])
                return Validation(**part, _model=model)
            case str(kind):
                return _RESULTS[kind](**part)
        return part

    return Study(model, *json.loads(RESULTS.read_text("utf-8"), object_hook=restored))


def _plain(value: Any) -> Any:
    match value:
        case pd.DataFrame():
            return value.round(5).to_dict("tight")
        case pd.Series():
            return {"type": "Series", "frame": value.to_frame()}
        case np.ndarray():
            return {"type": "ndarray", "cells": value.tolist()}
    names = [field.name for field in fields(value) if field.name != "_model"]
    return {"type": type(value).__name__, **{name: getattr(value, name) for name in names}}


if __name__ == "__main__":
    study = screening_study(recompute=True)
    study.model.save(MODEL)
    RESULTS.write_text(json.dumps(study[1:], default=_plain) + "\n", "utf-8")
