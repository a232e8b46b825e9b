"""When a row is called focus, which is class 0."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np


class Rule(NamedTuple):
    """A threshold on P(focus) starts somewhere, and moves as little as keeps to the error rates."""

    start: str | float  # a number, "f1" for the best training F1, or "argmax" for no threshold
    fn_rate: float | None = None
    fp_rate: float | None = None

    @staticmethod
    def of(threshold: Any, max_fn_rate: float | None, max_fp_rate: float | None) -> "Rule":
        """From the selector's parameters. A threshold that the user has fixed does not move."""
        match dict(threshold) if isinstance(threshold, Mapping) else threshold:
            case "f1":
                return Rule("f1", max_fn_rate, max_fp_rate)
            case {"sensitivity": Real() as share, **rest} if 0 < float(share) <= 1 and not rest:
                return Rule(1.0, fn_rate=1 - float(share))
            case {"specificity": Real() as share, **rest} if 0 < float(share) <= 1 and not rest:
                return Rule(0.0, fp_rate=1 - float(share))
            case dict():
                raise ValueError(
                    "threshold takes one sensitivity or one specificity, above 0 and up to 1, such "
                    f"as 0.9, but is {threshold!r}."
                )
        return Rule(threshold)

    @property
    def has_rates(self) -> bool:
        return self.fn_rate is not None or self.fp_rate is not None

    def bounds(self, p: np.ndarray, is_focus: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The lowest and the highest threshold that keep to the rates, on rows like these: (2,)."""
        low = 0 if self.fp_rate is None else -_highest_cut(-p, ~is_focus, weights, self.fp_rate)
        high = 1 if self.fn_rate is None else _highest_cut(p, is_focus, weights, self.fn_rate)
        return np.array([low, high])


ARGMAX = Rule("argmax")


def _highest_cut(score: np.ndarray, own: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The highest cut that leaves below it no more than a share of rows like those marked `own`.

    A new row falls below the k-th lowest of n with chance k / (n + 1), so one more row is imagined.
    """
    if not own.any():
        return float(score.max())
    order = np.argsort(score[own])
    running, one_more = weights[own][order].cumsum(), weights[own].mean()
    allowed = share * (running[-1] + one_more) - one_more
    lowest_kept = float(score[own][order[np.searchsorted(running[:-1], allowed + 1e-9, "right")]])
    just_below = lowest_kept - 1e-5 * abs(lowest_kept)  # never between rows that tie
    below = score[score < just_below]
    return (lowest_kept + float(below.max())) / 2 if len(below) else just_below


def within(thresholds: Any, low: Any, high: Any) -> np.ndarray:
    """Move thresholds inside their bounds. Where no cut meets both rates, they stay."""
    return np.where(low <= high, np.clip(thresholds, low, high), thresholds)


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
