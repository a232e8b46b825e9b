"""The greedy MRMR ranking (Ding and Peng, 2005), and its scores.

With S the features picked so far, a feature x has

    relevance V = I(x; y),    redundancy W = mean of I(x; s) over s in S,

and the next pick has the best quotient, MIQ = V / W, or the best difference, MID = V - W. A feature
with no redundancy has an infinite quotient, and among those the most relevant wins. That one rule
is steps 1 to 5 of MATLAB's algorithm.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfs_toolkit.information.compiling import compiled
from tfs_toolkit.information.grid import Estimator
from tfs_toolkit.information.partition import estimate

_UNBOUNDED = 1e200  # times V, it stands for V / 0 and keeps the order of relevance
_SOFTENING = 0.02  # of the top relevance


class Pick(NamedTuple):
    feature: int
    relevance: float
    redundancy: float
    criterion: float
    score: float


@compiled()
def _criterion(relevance: float, redundancy: float, quotient: bool) -> float:
    if not quotient:
        return relevance - redundancy
    return relevance / redundancy if redundancy > 0 else relevance * _UNBOUNDED


@compiled()
def _best_two(
    estimator: Estimator,
    candidates: np.ndarray,
    picked: np.ndarray,
    relevance: np.ndarray,
    sums: np.ndarray,
    seen: np.ndarray,
    quotient: bool,
) -> tuple[int, int]:
    """The winner and the runner-up (-1 if there is none), computing as few pairs as it can.

    `sums[x]` holds I(x; s) for the first `seen[x]` picks. Information is never negative, so the
    criterion from a partial sum is a ceiling: once it is below the runner-up's, x is out.
    """
    k, no_cells = max(len(picked), 1), np.empty((0, 6))
    best = second = (-np.inf, 1)  # the criterion, and minus the column, so ties go to the first
    for x in candidates:
        value = _criterion(relevance[x], sums[x] / k, quotient)
        while seen[x] < len(picked) and (value, -x) > second:
            sums[x] += estimate(estimator, x, picked[seen[x]], no_cells)[0]
            seen[x] += 1
            value = _criterion(relevance[x], sums[x] / k, quotient)
        if (value, -x) > best:
            best, second = (value, -x), best
        elif (value, -x) > second:
            second = (value, -x)
    return -best[1], -second[1]


def rank(
    estimator: Estimator,
    relevance: np.ndarray,
    candidates: np.ndarray,
    required: list[int],
    quotient: bool,
) -> Iterator[Pick]:
    """The required features, and then the candidates from best to worst, on demand.

    The first free pick scores its relevance. Each later score is the one before, times how close
    that pick's nearest rival came: the runner-up, or the next pick if that is weaker. So a large
    drop follows a clear-cut pick, and independent features score just their relevance.
    """
    sums, seen = np.zeros(len(relevance)), np.zeros(len(relevance), np.int64)
    picked: list[int] = []
    candidates = np.setdiff1d(candidates, required)
    floor = _SOFTENING * relevance.max(initial=0)

    def strength(x: int) -> float:
        """The quotient, softened so that a redundancy near zero is like one of zero."""
        return relevance[x] / (sums[x] / max(len(picked), 1) + floor)

    score, last_strength, rival_strength = np.nan, np.nan, np.nan
    while len(picked) < len(required) or len(candidates):
        forced = required[len(picked) : len(picked) + 1]
        # The likeliest winners go first, and raise the bar that the others must clear.
        hope = relevance[candidates] * np.maximum(seen[candidates], 1) / (sums[candidates] + 1e-9)
        contenders = np.array(forced) if forced else candidates[np.argsort(-hope)]
        so_far = np.array(picked, np.int64)
        x, rival = _best_two(estimator, contenders, so_far, relevance, sums, seen, quotient)

        if np.isnan(last_strength):
            score = relevance[x]
        else:
            score *= min(1, rival_strength / last_strength)
            if len(picked) > 1:  # the first pick had no redundancy to be compared on
                score *= min(1, strength(x) / min(rival_strength, last_strength))
        if not forced:
            last_strength, rival_strength = strength(x), strength(max(rival, 0))
        redundancy = sums[x] / max(len(picked), 1)
        criterion = _criterion(relevance[x], redundancy, quotient)
        criterion = np.inf if criterion > _UNBOUNDED**0.5 else criterion
        yield Pick(x, relevance[x], redundancy, criterion, score)
        picked.append(x)
        candidates = candidates[candidates != x]
