"""A model without hidden layers, as a table of terms in the columns' own units.

Each encoded column is a broken line in its feature's value. So between two corners, with
d = value - origin, it is c + c' d. Under the mean-field posterior N(m, s^2), the feature then adds

    m.c + (m.c') d    to a logit's mean,    and    s^2.(c + c' d)^2    to its variance.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.models.effects import Effects
from tfs_toolkit.tables.curves import DETAIL, HINGE
from tfs_toolkit.tables.encoding import VALUE
from tfs_toolkit.tables.messages import listing
from tfs_toolkit.tables.privacy import HIDDEN

COEFFICIENTS = ["score", "slope", "var0", "var1", "var2"]
_FIELDS = ["feature", "when", "level", "low", "high", "origin"]


class Term(NamedTuple):
    """What one feature adds to each class's logit, for some of its values."""

    feature: int  # -1 for the constant
    when: str  # "always", "between", "level", "other level" or "missing"
    coefficients: np.ndarray  # (K, `COEFFICIENTS`)
    level: int | None = None
    low: float = np.nan  # low <= value < high. NaN is no limit
    high: float = np.nan
    origin: float = np.nan


def check_additive(effects: Effects, form: str) -> None:
    if effects.model.posterior.deeper:
        raise ValueError(
            f"With hidden layers the picks act together, and do not add up, so there is no {form}. "
            "Save the model to share it, or fit one without hidden_units."
        )


def terms(effects: Effects) -> list[Term]:
    """The constant is the logit of a row at every pick's baseline, where the others are zero."""
    with np.errstate(all="ignore"):
        found = _terms(effects)
    if wrong := {term.feature for term in found if not np.isfinite(term.coefficients).all()}:
        labels = listing(effects.model.encoding.columns[j].label for j in wrong)
        raise ValueError(f"The numbers in {labels} are too small for an equation. Rescale them.")
    return found


def _terms(effects: Effects) -> list[Term]:
    model, found = effects.model, []
    mean, scale = (np.asarray(part, float) for part in model.posterior[:2])

    def coefficients(block: list[int], c: np.ndarray, c_prime: np.ndarray) -> np.ndarray:
        m, v = mean[:, block], scale[:, block] ** 2
        by_power = m @ c, m @ c_prime, v @ c**2, 2 * v @ (c * c_prime), v @ c_prime**2
        return np.transpose(by_power)

    constant = coefficients([0], np.array([model.encoding.bias_input]), np.zeros(1))
    for j, marks in enumerate(effects.marks):
        block = effects.block(j)
        baseline = mean[:, block] @ effects.encoded(j, np.array([marks.baseline]))[block, 0]
        constant[:, 0] += baseline
        for fields, c, c_prime in _pieces(effects, j):
            found.append(Term(j, coefficients=coefficients(block, c, c_prime), **fields))
            found[-1].coefficients[:, 0] -= baseline
    return [Term(-1, "always", constant), *found]


def _pieces(effects: Effects, j: int) -> Iterator[tuple[dict[str, Any], np.ndarray, np.ndarray]]:
    """Each case of a feature, with its encoded columns at the origin, and their slopes."""
    encoding, block = effects.model.encoding, effects.block(j)
    flat, origin = np.zeros(len(block)), effects.marks[j].baseline

    def at(*x: float, blank: bool = True) -> np.ndarray:
        return effects.encoded(j, np.array(x, float), blank)[block].T.astype(float)

    if levels := encoding.columns[j].levels:
        for k, c in enumerate(at(*range(len(levels)))):
            yield {"when": "level", "level": k}, c, flat
        yield {"when": "other level"}, at(np.nan, blank=False)[0], flat
    elif encoding.curve_of[j] < 0:
        slope = (encoding.role[block] == VALUE) / encoding.scale[block]
        yield {"when": "between", "origin": origin}, at(origin)[0], slope
    else:
        x = _corners(effects, j)
        c = at(*x)
        slopes = [*np.diff(c, axis=0) / np.diff(x)[:, None], flat]
        yield {"when": "between", "high": x[0], "origin": x[0]}, c[0], flat
        for low, high, start, slope in zip(x, [*x[1:], np.nan], c, slopes, strict=True):
            yield {"when": "between", "low": low, "high": high, "origin": low}, start, slope
    yield {"when": "missing"}, at(np.nan)[0], flat


def _corners(effects: Effects, j: int) -> np.ndarray:
    """The values at which a curve may bend: its knots, and where its normal score has a hinge."""
    encoding = effects.model.encoding
    curve = encoding.curves.take(encoding.curve_of[j])
    knots, first = np.unique(curve.knots, return_index=True)
    hinges = DETAIL if j in encoding.details else np.array([-HINGE, HINGE])
    return np.union1d(knots, np.interp(hinges, curve.scores[first], knots))


def as_frame(effects: Effects, classes: np.ndarray | None, all_levels: bool) -> pd.DataFrame:
    """Two classes need one equation: the focus less the other. A measurement has no `classes`."""
    check_additive(effects, "equation")
    found, line, focus = terms(effects), effects.model.line, effects.focus
    columns = effects.model.encoding.columns
    names = [effects.level_names(j, all_levels) for j in range(len(columns))]

    def case(term: Term) -> tuple:
        label = columns[term.feature].label if term.feature >= 0 else "(constant)"
        level = None if term.level is None else names[term.feature].get(term.level, HIDDEN)
        return label, term.when, level, term.low, term.high, term.origin

    cases = pd.DataFrame(map(case, found), columns=_FIELDS)
    numbers = np.array([term.coefficients for term in found])  # (terms, K, coefficients)

    def beside(numbers: np.ndarray) -> pd.DataFrame:
        return cases.join(pd.DataFrame(numbers + 0, columns=COEFFICIENTS))  # + 0 unsigns a zero

    if classes is None:
        frame = beside(numbers[:, 0] * line.slope).drop(columns=COEFFICIENTS[2:])
        frame.loc[0, "score"] += line.intercept
        return frame
    if len(classes) == 2:
        frame = beside(numbers[:, focus] + [-1, -1, 1, 1, 1] * numbers[:, 1 - focus])
    else:
        parts = [beside(numbers[:, k]).assign(**{"class": name}) for k, name in enumerate(classes)]
        frame = pd.concat(parts, ignore_index=True)[["class", *_FIELDS, *COEFFICIENTS]]
    if not line.is_idle:
        last = {"feature": "(recalibration)", "when": "last", "score": line.intercept}
        frame = pd.concat([frame, pd.DataFrame([last | {"slope": line.slope}])], ignore_index=True)
    return frame
