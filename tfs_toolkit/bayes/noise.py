"""Standard normal draws that never change, so that a fit or a prediction repeats exactly."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

_DISTINCT_ROWS = 1021  # after which the rows' draws repeat


@lru_cache(maxsize=16)
def fixed_noise(draws: int, size: int, rows: int = 1) -> np.ndarray:
    """Draws of `size` numbers for each row: (draws, size, rows).

    Few are needed, since they are evenly spread (Sobol points), come in opposite pairs, and are
    adjusted to unit covariance.
    """
    rng = np.random.default_rng(0)
    half = (draws + 1) // 2
    points = qmc.Sobol(size, rng=rng).random_base2((half - 1).bit_length())[:half]
    noise = ndtri((points + rng.random((rows, 1, size))) % 1)  # (rows, half, size)
    left, _, right = np.linalg.svd(noise, full_matrices=False)
    noise = np.sqrt(max(half, size)) * (left @ right).transpose(1, 2, 0)
    return np.ascontiguousarray(np.concatenate([noise, -noise])[:draws], np.float32)


def row_noise(units: int, rows: int, budget: int) -> np.ndarray:
    """Draws for a sum over rows: (M, U, n).

    Each row has its own, so their errors cancel. The more rows, the fewer draws each one needs.
    """
    draws = 2 ** int(np.log2(np.clip(budget / rows, 4, 256)))
    noise = fixed_noise(draws, units, _DISTINCT_ROWS)
    return np.tile(noise, -(-rows // _DISTINCT_ROWS))[:, :, :rows]


@lru_cache(maxsize=8)
def weight_noise(draws: int, depth: int, units: int, inputs: int) -> np.ndarray:
    """Draws for the weights of the layer at a depth, in opposite pairs: (M, units, inputs).

    An input's draws are the same however many inputs follow it.
    """
    rng = np.random.default_rng(depth)
    noise = rng.standard_normal((inputs, units, (draws + 1) // 2), np.float32).T
    return np.concatenate([noise, -noise])[:draws].copy()
