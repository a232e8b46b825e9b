"""Three pieces are enough to pick a curve by, and too few to report it.

A model that cannot take the true shape is sure of the wrong one. So each curve of the final model
may add a random walk over 25 knots. The walk is in its height, which suits a threshold, or in its
slope, which suits a smooth bend. The evidence chooses which, and the size of the steps.
"""

import numpy as np

from tfs_toolkit.focused.estimates import NewtonStep
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.stopping import normal_evidence
from tfs_toolkit.tables.curves import DETAIL, HINGE, Curves, Detail

_KNOTS = np.eye(len(DETAIL), dtype=np.float32)
_WALKS = _KNOTS.cumsum(axis=1), _KNOTS.cumsum(axis=1).cumsum(axis=1)  # (steps, knots)
_STEP_SIZES = np.geomspace(0.002, 1, 19)
_THREE_PIECES = np.array([DETAIL**0, DETAIL, (DETAIL - HINGE).clip(0), (-DETAIL - HINGE).clip(0)])
_LEAST_INFORMATION = 0.1  # a column that the data say less of, against its prior, is left out


def find_details(search: Search, model: Model, curves: Curves) -> dict[int, Detail]:
    """For fold 0's model and its curves. Features are numbered in pick order."""
    if not len(curves.feature) or model.q.deeper:  # hidden layers find their own detail
        return {}
    newton, details = NewtonStep(search, [model]), {}
    values = search.problem.table.cells(np.array(model.picked)[curves.feature], search.rows)
    for c, (j, x) in enumerate(zip(curves.feature.tolist(), values, strict=True)):
        curve = curves.take(slice(c, c + 1))
        if len(heights := _best_walk(newton, Detail(curve, _KNOTS).encode(x))):
            details[j] = Detail(curve, heights.astype(np.float32))
    return details


def _best_walk(newton: NewtonStep, tents: np.ndarray) -> np.ndarray:
    """From a tent at each knot, (25, n), the heights of columns with N(0, 1) weights: (w, 25)."""
    g, whole, left = newton.joint_terms(tents)
    on_pieces = whole @ _THREE_PIECES.T @ np.linalg.pinv(_THREE_PIECES @ whole @ _THREE_PIECES.T)

    options = []
    for walk in _WALKS:
        walk = walk - walk @ on_pieces @ _THREE_PIECES  # what the three pieces cannot do
        curvature, rotation = np.linalg.eigh(walk @ left @ walk.T)
        heights, curvature = rotation.T @ walk, curvature.clip(1e-9)  # now they are uncorrelated
        overcount = newton.design_effect(heights[-4:].astype(np.float32) @ tents).mean()
        z_squared = np.square(heights @ g) / (curvature * overcount)
        for size in _STEP_SIZES:
            information = newton.v * size**2 * curvature / overcount
            kept = information > _LEAST_INFORMATION
            evidence = normal_evidence(z_squared, information).sum()
            options.append((evidence, size * heights[kept] / np.sqrt(overcount)))
    return max(options, key=lambda option: option[0])[1]
