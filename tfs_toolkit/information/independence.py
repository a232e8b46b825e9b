"""A chi-square test that stays valid when cells are nearly empty."""

import math

import numpy as np

from tfs_toolkit.information.compiling import compiled

FIVE_PERCENT = 1.6449  # the z-score that chance passes one time in twenty


@compiled(error_model="numpy", forceinline=True)
def misfit(observed: float, expected: float) -> float:
    """One cell's term of the statistic: Pearson's below the expected count, the deviance above.

    They agree for large counts. But one row in a cell that expects 0.01 is a small surprise, and
    Pearson's term makes it 98.
    """
    if observed <= expected:
        return (observed - expected) ** 2 / expected
    return 2 * (observed * math.log(observed / expected) - observed + expected)


def _mean_misfit(expected: np.ndarray) -> np.ndarray:
    """The mean of `misfit` over Poisson counts."""
    counts = np.arange(60)[:, None]
    log_factorials = np.log(np.maximum(counts, 1)).cumsum(axis=0)
    chance = np.exp(counts * np.log(expected) - expected - log_factorials)
    return (chance * np.vectorize(misfit.py_func)(counts, expected)).sum(axis=0)


_FULL = 20.0  # rows expected in a cell
_LOG_EXPECTED = np.linspace(-16, 3, 191)
_MEAN_MISFIT = _mean_misfit(np.exp(_LOG_EXPECTED))


@compiled(error_model="numpy")
def misfit_by_chance(expected: float) -> float:
    """What a cell adds to the statistic on average: 1 when it is full, and less when sparse."""
    if expected >= _FULL:
        return 1.0
    place = (math.log(expected) - _LOG_EXPECTED[0]) / (_LOG_EXPECTED[1] - _LOG_EXPECTED[0])
    below = int(max(place, 0))
    return _MEAN_MISFIT[below] + max(place - below, 0) * (
        _MEAN_MISFIT[below + 1] - _MEAN_MISFIT[below]
    )


def _critical(freedom: np.ndarray) -> np.ndarray:
    """The statistic at which `z_score` reaches FIVE_PERCENT."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance + FIVE_PERCENT * np.sqrt(variance)) ** 3


CRITICAL = _critical(np.maximum(np.arange(17) - 1, 1))  # by the parts of a cell: 4 x 4 at most


@compiled(error_model="numpy")
def z_score(statistic: float, freedom: float) -> float:
    """A chi-square statistic as a standard normal one, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(statistic / freedom) - 1 + variance) / math.sqrt(variance)
