"""Three pieces are enough to pick a curve by, and too few to report it.

A model that cannot take the true shape is sure of the wrong one. So each curve of the final model
may add a random walk over 25 knots. The walk is in its height, which suits a threshold, or in its
slope, which suits a smooth bend. Or the curve has one sharp corner. The evidence weighs these, and
the size of their steps.
"""

import numpy as np
from scipy.special import softmax

from tfs_toolkit.focused.estimates import NewtonStep
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.stopping import normal_evidence
from tfs_toolkit.tables.curves import DETAIL, HINGE, Curves, Detail

_KNOTS = np.eye(len(DETAIL), dtype=np.float32)
_FROM_EACH_KNOT_ON = _KNOTS.cumsum(axis=1)
_STEP_SIZES = np.geomspace(0.01, 4, 19)
_THREE_PIECES = np.array([DETAIL**0, DETAIL, (DETAIL - HINGE).clip(0), (-DETAIL - HINGE).clip(0)])
_MOST_WEIGHTS = 1000  # of detail, in all the curves and classes
_LEAST_INFORMATION = 0.1  # a column that the data say less of, against its prior, is left out


def find_details(search: Search, model: Model, curves: Curves) -> dict[int, Detail]:
    """For fold 0's model and its curves. Features are numbered in pick order."""
    if not len(curves.feature) or model.q.deeper:  # hidden layers find their own detail
        return {}
    newton, details = NewtonStep(search, [model]), {}
    room = _MOST_WEIGHTS // (len(curves.feature) * max(len(search.targets) - 1, 1))
    values = search.problem.table.cells(np.array(model.picked)[curves.feature], search.rows)
    for c, (j, x) in enumerate(zip(curves.feature.tolist(), values, strict=True)):
        curve = curves.take(slice(c, c + 1))
        heights = _detail(newton, Detail(curve, _KNOTS).encode(x))[::-1][:room]  # the best known
        if len(heights):
            details[j] = Detail(curve, heights.astype(np.float32))
    return details


def _detail(newton: NewtonStep, tents: np.ndarray) -> np.ndarray:
    """From a tent at each knot, (25, n), the heights of columns with N(0, 1) weights: (w, 25)."""
    g, whole, left = newton.joint_terms(tents)
    on_pieces = whole @ _THREE_PIECES.T @ np.linalg.pinv(_THREE_PIECES @ whole @ _THREE_PIECES.T)
    steps = _FROM_EACH_KNOT_ON @ (_KNOTS - on_pieces @ _THREE_PIECES)  # less what the pieces can do
    bends = _FROM_EACH_KNOT_ON @ steps
    overcount = newton.design_effect(steps[::4].astype(np.float32) @ tents).mean()
    g, left = g / overcount, left / overcount

    def uncorrelated(walk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same prior, as columns that the data do not confuse, and their curvatures."""
        curvature, rotation = np.linalg.eigh(walk @ left @ walk.T)
        heights = rotation.T @ walk
        return heights * np.sign(heights[:, -1:] + 1e-12), curvature.clip(1e-9)  # one of two signs

    def evidence(walk: np.ndarray) -> np.ndarray:
        """For each of `_STEP_SIZES`."""
        heights, curvature = uncorrelated(walk)
        information = newton.v * np.outer(_STEP_SIZES**2, curvature)
        return normal_evidence(np.square(heights @ g) / curvature, information).sum(axis=1)

    at_each_knot = np.sum(bends @ left * bends, axis=1, keepdims=True).clip(1e-9)
    z_squared = np.square(bends @ g)[:, None] / at_each_knot
    corners = normal_evidence(z_squared, newton.v * at_each_knot * _STEP_SIZES**2)
    posterior = softmax([evidence(steps), evidence(bends), *(corners - np.log(len(corners)))])
    of_steps, of_bends, *of_corners = posterior @ _STEP_SIZES**2  # their variances
    blend = np.vstack([np.sqrt(of_steps) * steps, np.sqrt(of_bends + np.c_[of_corners]) * bends])
    heights, curvature = uncorrelated(blend)
    # The final fit overcounts grouped rows, so its prior must be as much the firmer.
    return heights[newton.v * curvature > _LEAST_INFORMATION] / np.sqrt(overcount)
