"""A target: its classes and which of them is the focus, or its measurements."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.tables.codes import match_key
from tfs_toolkit.tables.limits import MAX_CLASSES, MAX_ROWS_BY_CLASSES, check_size
from tfs_toolkit.tables.messages import nearest, show
from tfs_toolkit.tables.privacy import MOST_TO_LIST, common_levels, quoted
from tfs_toolkit.tables.rows import RELATIVE_WEIGHTS, Labelled
from tfs_toolkit.tables.spelling import spell
from tfs_toolkit.tables.table import learn_table

_REGRESSION_HINT = "For a measurement, use RegressionSelector or fsrmrmr."
FEWEST_MEASURED_ROWS = 8
_MOST_WITHOUT_FOCUS = 40  # more numbers than this are likelier a measurement than classes


@dataclass(frozen=True)
class Target:
    """The classes of the rows in use. All arrays but `kept` cover only those rows."""

    classes: np.ndarray  # (classes,) the labels, sorted
    codes: np.ndarray  # (rows,) positions in `classes`
    weights: np.ndarray  # (rows,) how many observations each row is worth
    groups: np.ndarray | None  # (rows,) group numbers from 0
    kept: np.ndarray  # (rows given,) bool
    notes: list[str]
    about: dict[str, str]
    values: np.ndarray | None = None  # (rows,) of a measurement, whose rows make one class

    @property
    def outcomes(self) -> np.ndarray:
        """Each row's label or measurement, as a selector's `fit` takes them."""
        return self.classes[self.codes] if self.values is None else self.values

    @property
    def totals(self) -> np.ndarray:
        return np.bincount(self.codes, self.weights)


def read_target(rows: Labelled) -> Target:
    """The rows' classes, and how much evidence their weights stand for."""
    classes, codes, notes = read_classes(rows.y)
    unit = f"pairs of a row and a class ({len(codes):,} x {len(classes)})"
    remedy = "Use a sample of the rows, or merge the classes that are not the focus."
    check_size("y", len(codes) * len(classes), unit, MAX_ROWS_BY_CLASSES, remedy)
    weights = rows.weights / rows.weights.max()
    if weights.min() < 1:
        weights *= _scale_of_evidence(codes, weights)
    if "Weights" in rows.about:
        notes.append(RELATIVE_WEIGHTS)
    return Target(classes, codes, weights, rows.groups, rows.kept, rows.notes + notes, rows.about)


def read_measurement(rows: Labelled) -> Target:
    """The rows' values of a numeric outcome. Their weights sum to Kish's effective size."""
    y = rows.y.astype(float) if rows.y.dtype.kind == "b" else rows.y
    table = learn_table(y.to_frame("y"))
    if table.columns[0].kind != "number":
        raise ValueError("y must hold numbers. For classes, use TargetFocusedSelector.")
    values, weights = table.values[0].astype(float), rows.weights / rows.weights.max()
    if len(values) < FEWEST_MEASURED_ROWS:
        raise ValueError(
            f"y has too few rows (n_samples={len(values)}). It needs {FEWEST_MEASURED_ROWS}."
        )
    if not np.ptp(values):
        raise ValueError("y has one value only, so there is nothing to predict.")
    weights *= weights.sum() / (weights @ weights)
    notes = rows.notes + [RELATIVE_WEIGHTS] * ("Weights" in rows.about)
    one_class = np.zeros(1), np.zeros(len(values), int)
    return Target(*one_class, weights, rows.groups, rows.kept, notes, rows.about, values)


def _scale_of_evidence(codes: np.ndarray, weights: np.ndarray) -> float:
    """What makes weighted rows as sure of the classes' shares, p, as they have a right to be.

    Without weights, the slope of a log likelihood has its curvature for a variance. The factor

        sum of w |y - p|^2  /  sum of w^2 |y - p|^2

    restores that. Where the weights are unrelated to y, they then sum to Kish's effective size.
    """
    p = np.bincount(codes, weights) / weights.sum()
    squared_residuals = np.square(np.eye(len(p)) - p).sum(axis=1)[codes]
    return weights @ squared_residuals / (weights**2 @ squared_residuals)


def read_classes(y: pd.Series) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The labels as scikit-learn sorts them, each row's position among them, and any notes."""
    if isinstance(y.dtype, pd.CategoricalDtype):  # its own order is not the one that is expected
        y = y.astype(y.dtype.categories.dtype)
    try:
        codes, distinct = pd.factorize(y, sort=True)
    except TypeError:
        raise ValueError(
            "y mixes labels that have no order, such as dates and numbers. Write them all as text."
        ) from None
    classes = pd.Series(list(distinct[:MAX_CLASSES])).to_numpy()
    _check_classes(classes, len(distinct), len(codes))
    alike = pd.Series([match_key(spell(label)) for label in classes]).duplicated(keep=False)
    findings = {
        "Some classes differ only in case, spaces or format: {}.": alike.to_numpy(),
        "A class with only one row may be a slip: {}.": np.bincount(codes) == 1,
    }
    notes = [
        note.format(quoted(y[odd[codes]], classes=len(classes)))
        for note, odd in findings.items()
        if odd.any()
    ]
    return classes, codes, notes


def _check_classes(classes: np.ndarray, count: int, rows: int) -> None:
    if classes.dtype.kind == "f":
        grades = count <= max(2, min(MOST_TO_LIST, rows / 5))  # such as 0, 0.5 and 1
        if not (np.isfinite(classes).all() and (grades or (classes == classes.round()).all())):
            raise ValueError(f"y looks continuous, but must hold class labels. {_REGRESSION_HINT}")
    if len(classes) < 2:
        found = f"one class only, {show(classes[0])}" if len(classes) else "no labels"
        raise ValueError(f"y has {found}. At least two classes are needed.")
    check_size("y", count, "classes", MAX_CLASSES, f"Is it continuous? {_REGRESSION_HINT}")


def guess_task(y: pd.Series) -> str:
    """Labels, any two numbers, and whole numbers with at most 20 values, are classes."""
    if isinstance(y.dtype, pd.CategoricalDtype):
        return "classification"
    table = learn_table(y.to_frame("y"))
    values = np.unique(table.values[0])
    few = len(values) <= (2 if (values % 1 > 0).any() else 20)
    return "classification" if table.columns[0].kind == "category" or few else "regression"


def is_measurement(y: pd.Series, task: str, focus: Any = None) -> bool:
    """What `task` says. Under "auto", a focus means classes."""
    if task == "auto":
        return focus is None and guess_task(y) == "regression"
    return task == "regression"


def read_outcome(
    rows: Labelled, task: str, focus: Any, fewest_rows: int
) -> tuple[Target, int, Any]:
    """Either kind of target, with the focus's number and label. A measurement's label is None."""
    if is_measurement(rows.y, task, focus):
        if focus is not None:
            raise ValueError("A measurement has no focus class. Leave focus out.")
        return read_measurement(rows), 0, None
    target = read_target(rows)
    code = find_focus(target, focus, fewest_rows)
    return target, code, target.classes.tolist()[code]


def find_focus(target: Target, focus: Any, fewest_rows: int) -> int:
    """The focus class's position in `target.classes`. By default it is the rarest."""
    code = _rarest(target) if focus is None else _position(target, focus)
    if (count := int((target.codes == code).sum())) < fewest_rows:
        many = len(target.classes) > MOST_TO_LIST
        label = quoted(pd.Series(target.classes[[code]], [None]), classes=len(target.classes))
        hint = f" Is y continuous? {_REGRESSION_HINT}" * (
            many and target.classes.dtype.kind in "iuf"
        )
        raise ValueError(
            f"The focus class {label if focus is None else show(focus)} has too few rows: {count}, "
            f"where at least {fewest_rows} are needed. Choose another focus, or merge rare classes."
            + hint
        )
    return code


def _rarest(target: Target) -> int:
    count, code = len(target.classes), int(target.totals.argmin())
    if target.classes.dtype.kind in "iuf" and count > _MOST_WITHOUT_FOCUS:
        raise ValueError(
            f"y takes {count} numeric values, so it looks continuous. If they are classes, "
            f"name the focus. {_REGRESSION_HINT}"
        )
    # Classes are numbered from 0 or 1. Many labels of any other kind may be the patients' own.
    numbered = target.classes.dtype.kind in "iuf" and abs(target.classes).max() < 1000
    personal = target.groups is not None and code not in common_levels(target.codes, target.groups)
    if count > MOST_TO_LIST and (personal or not numbered):
        raise ValueError(
            f"y has {count} classes, so it may be names or identifiers. If they are classes, name "
            "the focus."
        )
    return code


def class_list(classes: np.ndarray, codes: np.ndarray, groups: np.ndarray | None = None) -> str:
    """The labels in order, for a message, less any that may be a person's."""
    order = np.argsort(codes)
    y = pd.Series(classes[codes[order]], index=[None] * len(order))
    return quoted(y, MOST_TO_LIST, len(classes), None if groups is None else groups[order])


def _position(target: Target, focus: Any) -> int:
    labels = list(target.classes)
    if focus in labels:
        return labels.index(focus)
    if len(labels) > MOST_TO_LIST:
        known = f"which has {len(labels)} classes. {nearest(focus, labels, likeness=1)}"
    else:
        common = target.classes[common_levels(target.codes, target.groups)]
        known = f"whose labels are {class_list(target.classes, target.codes, target.groups)}. "
        known += nearest(focus, common)
    raise ValueError(f"The focus {show(focus)} does not occur in y, {known}".strip())
