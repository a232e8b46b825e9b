"""When a row is called focus, which is class 0."""

import numpy as np


def best_thresholds(p_focus: np.ndarray, is_focus: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each of S models, the threshold on P(focus) with the best F1: (S, n) -> (S,)."""
    order = np.argsort(-p_focus, axis=1)
    p = np.take_along_axis(p_focus, order, axis=1).astype(float)
    found = np.cumsum((weights * is_focus)[order], axis=1, dtype=float)
    f1 = 2 * found / (np.cumsum(weights[order], axis=1, dtype=float) + found[:, -1:] + 1e-300)
    is_cut = p[:, 1:] < p[:, :-1] * (1 - 1e-5)  # after each row, but never between rows that tie
    if not is_cut.size:
        return np.full(len(p), 0.5)
    models, best = np.arange(len(p)), np.where(is_cut, f1[:, :-1], -1).argmax(axis=1)
    # A model that tells no row from another should not cry wolf.
    return np.where(is_cut[models, best], (p[models, best] + p[models, best + 1]) / 2, 0.5)


def calls(p: np.ndarray, thresholds: np.ndarray | None, codes: np.ndarray | int = 0) -> np.ndarray:
    """Whether draws of the probabilities give each row the class in `codes`: (S, M, n).

    The focus is called where P(focus), (S, M, K, n), reaches the threshold, or with none, where it
    is the largest (eq. 7). Otherwise the likeliest other class is.
    """
    if thresholds is None:
        focus = p[:, :, 0] >= p[:, :, 1:].max(axis=2)
    else:
        focus = p[:, :, 0] >= thresholds.astype(p.dtype)[:, None, None]
    if not np.any(codes):
        return focus
    leads = p[:, :, codes, np.arange(p.shape[3])] >= p[:, :, 1:].max(axis=2)
    return np.where(codes == 0, focus, leads & ~focus)
