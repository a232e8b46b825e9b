"""A binned variable as a few columns of numbers, for sums and least squares."""

import numpy as np

from tfs_toolkit.information.binning import Binned

_WAVES = 3
_MOST_LEVELS = 100


def terms(data: Binned, j: int) -> tuple[np.ndarray, np.ndarray]:
    """Variable j's plain terms and its curved ones, each (terms, bins + 1). Index them by code.

    A category's plain terms mark its commonest levels. A number has one, the normal score of its
    rank u, and its curved terms are cos(k pi u) and a mark for any bin of missing values. Every
    term has mean 0, and is 0 for a row that is left out.
    """
    bins, ordered = data.bins[j], data.ordered[j]
    counts = np.bincount(data.codes[j], minlength=bins + 1)[:bins]
    if ordered:
        u = (counts[:ordered].cumsum() - counts[:ordered] / 2) / counts[:ordered].sum()
        values = np.zeros((1 + _WAVES, bins))
        values[0, :ordered] = 4.91 * (u**0.14 - (1 - u) ** 0.14)  # Tukey's approximation
        values[1:, :ordered] = np.cos(np.pi * np.outer(np.arange(1, _WAVES + 1), u))
        values = np.vstack([values, np.arange(ordered, bins)[:, None] == np.arange(bins)])
    else:
        commonest = np.argsort(-counts, kind="stable")[: min(bins - (bins == 2), _MOST_LEVELS)]
        values = commonest[:, None] == np.arange(bins)
    centred = np.zeros((len(values), bins + 1))
    centred[:, :bins] = values - (values @ counts / max(counts.sum(), 1))[:, None]
    plain = 1 if ordered else len(centred)
    return centred[:plain], centred[plain:]
