"""How many independent rows a pair's rows are worth, when they have weights or come in groups."""

import numpy as np

from tfs_toolkit.information.binning import Binned, Groups, Weights
from tfs_toolkit.information.compiling import compiled


@compiled(error_model="numpy")
def effective_row(data: Binned, weights: Weights, groups: Groups, a: int, b: int) -> float:
    """The weight that counts as one row: Kish's sum of w^2 / sum of w, times a design effect.

    That effect is Moulton's (1986), which holds even for a few groups,

        1 + (rows in a typical row's group - 1) * likeness of x * likeness of y,

    raised towards the sandwich estimate, which also sees both drift from visit to visit.
    """
    if weights.equal and not groups.number:
        return 1.0
    x, y, x_bins, y_bins = data.codes[a], data.codes[b], data.bins[a], data.bins[b]
    w = np.empty(len(x))
    total = squares = 0.0
    for row in range(len(x)):
        w[row] = float(weights.of_row[row]) * (x[row] < x_bins) * (y[row] < y_bins)
        total, squares = total + w[row], squares + w[row] ** 2
    if groups.number < 2 or total == 0:
        return max(squares, 1) / max(total, 1)

    # Each row's part in the rank covariance, less the mean: summed by group, and row by row.
    products = _ranks(data, a, w) * _ranks(data, b, w)
    mean, by_row = (w * products).sum() / total, 0.0
    sizes, sums = np.zeros(groups.number), np.zeros(groups.number)
    for row, group in enumerate(groups.of_row):
        part = w[row] * (products[row] - mean)
        sizes[group] += w[row]
        sums[group] += part
        by_row += part**2
    moulton = 1 + ((sizes**2).sum() / squares - 1) * groups.likeness[a] * groups.likeness[b]
    sandwich = (sums**2).sum() / by_row if by_row > 1e-9 * squares else 1.0
    may_drift = max(1 - max(groups.likeness[a], groups.likeness[b]), 0)
    return (moulton + may_drift * max(sandwich - moulton, 0)) * squares / total


@compiled(error_model="numpy")
def _ranks(data: Binned, j: int, w: np.ndarray) -> np.ndarray:
    """Each row's rank from -1/2 to 1/2, or 0 if it has none, as with three levels or more."""
    top = data.ordered[j] if data.bins[j] > 2 else data.bins[j]
    mass, ranks = np.zeros(data.bins[j] + 1), np.zeros(data.bins[j] + 1)
    for row, code in enumerate(data.codes[j]):
        mass[code] += w[row]
    ranks[:top] = (mass[:top].cumsum() - mass[:top] / 2) / max(mass[:top].sum(), 1) - 0.5
    return ranks[data.codes[j]]
