"""The probability above which a row is called focus."""

import numpy as np


def decision_threshold(
    rule: str | float, p_focus: np.ndarray, is_focus: np.ndarray, weights: np.ndarray
) -> float | None:
    """The threshold under a rule: None for "argmax", the best for "f1", or the number given."""
    if rule == "argmax":
        return None
    if rule != "f1":
        return float(rule)
    order = np.argsort(-p_focus)
    p, weights = p_focus[order], weights[order]
    found = np.cumsum(weights * is_focus[order])
    f1 = 2 * found / (np.cumsum(weights) + found[-1])  # if the cut comes after each row
    cuts = np.flatnonzero(p[1:] < p[:-1] * (1 - 1e-5))  # never between rows that tie
    if not len(cuts):  # the model tells no row from another, so it should not cry wolf
        return 0.5
    best = cuts[f1[cuts].argmax()]
    return float(p[best] + p[best + 1]) / 2
