"""How far a column's evidence is overstated, when rows are not independent and equal.

A column x has the slope g = sum of r x, whose variance is taken to be sum of h x^2. The design
effect is its true variance over that, and the evidence is divided by it.
"""

import numpy as np
from scipy import sparse


def design_effect(
    x: np.ndarray, r: np.ndarray, h: np.ndarray, members: sparse.csr_array
) -> np.ndarray:
    """For columns x, (C, n), that the picks cannot explain. `members` is (n, G), for G groups.

    It is the larger of two estimates, since each misses something. The groups' own slopes show any
    kind of likeness, but with few groups a column that is constant in each fits them too well. The
    residuals' correlation does not depend on x, but sees only what a whole group has in common.
    """
    slopes, curvatures = (x * r) @ members, (np.square(x) * h) @ members  # (C, G)
    curvature = curvatures.sum(axis=1) + 1e-20
    weight = slopes.sum(axis=1) / curvature
    from_slopes = np.square(slopes - weight[:, None] * curvatures).sum(axis=1) / curvature

    alike = np.square((x * np.sqrt(h)) @ members).sum(axis=1) / curvature - 1
    from_correlation = 1 + correlation_within(r, h, members) * alike  # Moulton's factor
    return np.maximum(from_slopes, from_correlation).clip(1)


def correlation_within(r: np.ndarray, h: np.ndarray, members: sparse.csr_array) -> float:
    """The correlation of two rows' residuals, where they are in one group."""

    def over_pairs(values: np.ndarray) -> float:
        return np.square(values @ members).sum() - values @ values

    most = over_pairs(np.sqrt(h, dtype=float))
    return float(np.clip(over_pairs(r.astype(float)) / most, 0, 1)) if most > 1e-6 else 0
