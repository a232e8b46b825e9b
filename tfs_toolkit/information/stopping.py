"""Where a ranking stops adding information.

MRMR sees only pairs, so it cannot tell what a feature adds to all the picks before it. A sum of
curves, one for each pick and fitted by least squares, can. Its error on new rows is estimated by
generalised cross-validation (Craven and Wahba, 1979):

    error = share of the target's variance that is left / (1 - terms / rows)^2

The ranking is kept up to the last pick at which the error has fallen by enough.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfs_toolkit.information.grid import Estimator, tabulate
from tfs_toolkit.information.ranking import Pick
from tfs_toolkit.information.terms import terms

PRICE = 0.004  # what a pick must add, as a share of all that is explained
PATIENCE = 10  # picks that may fail to pay before the search ends
_MOST_ROWS = 20_000


class Fit(NamedTuple):
    basis: np.ndarray  # (terms, rows) orthonormal
    residuals: np.ndarray  # (target's terms, rows) whose squares add up to 1 before any pick
    spent: float  # terms / rows
    error: float


def until_nothing_is_added(
    picks: Iterator[Pick], required: int, estimator: Estimator
) -> list[Pick]:
    """The first picks of a ranking for the estimator's last variable. The required ones stay."""
    data, target = estimator.data, len(estimator.data.bins) - 1
    rows = _sample(data.codes[target], by_class=not data.ordered[target])
    root_weights = np.sqrt(estimator.weights.of_row[rows] / estimator.weights.of_row[rows].sum())

    def columns(j: int) -> list[np.ndarray]:
        return [part.take(data.codes[j, rows], axis=1) * root_weights for part in terms(data, j)]

    outcome = _orthonormal(_outside(columns(target)[0], root_weights[None]))
    fit = Fit(root_weights[None], outcome / np.sqrt(len(outcome)), 0.0, 1.0)
    seen: list[Pick] = []
    kept, kept_error = 0, 1.0
    for step, pick in enumerate(picks, 1):
        seen.append(pick)
        # Rows that are weighted unevenly, or are alike within groups, count for fewer.
        unit = tabulate(estimator, pick.feature, target).unit
        cost = max(unit / estimator.weights.total, 1 / len(rows))
        plain, curved = columns(pick.feature)
        fit = _extend(fit, plain, curved, cost)

        # Curves miss a season, or a change of spread. But whatever the shape, a pick adds about
        # its relevance, less all that it shares with earlier picks, or more.
        news = pick.relevance - (step - 1) * pick.redundancy
        price = PRICE * max(1 - fit.error, 0)
        if step <= required or 2 * news > price or kept_error - fit.error > price * (step - kept):
            kept, kept_error = step, fit.error
        elif step - kept == PATIENCE:
            break
    return seen[:kept]


def _extend(fit: Fit, plain: np.ndarray, curved: np.ndarray, cost: float) -> Fit:
    """The fit with a feature's plain terms, and its curved ones if they pay. Each spends `cost`."""
    new = _outside(np.vstack([plain, curved]), fit.basis)
    line = _orthonormal(new[: len(plain)])
    curve = np.vstack([line, _orthonormal(_outside(new[len(plain) :], line))])

    def error(more: np.ndarray) -> float:
        left = np.vdot(fit.residuals, fit.residuals) - np.square(fit.residuals @ more.T).sum()
        return left / max(1 - fit.spent - cost * len(more), 1e-6) ** 2

    best = min(line, curve, key=error)
    spent = fit.spent + cost * len(best)
    return Fit(np.vstack([fit.basis, best]), _outside(fit.residuals, best), spent, error(best))


def _outside(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """What is left of the columns after least squares on an orthonormal basis."""
    return columns - columns @ basis.T @ basis


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis for the columns, which leaves out any that the others make up."""
    squares, axes = np.linalg.eigh(columns @ columns.T)
    real = squares > 1e-9
    return (axes[:, real] / np.sqrt(squares[real])).T @ columns


def _sample(target: np.ndarray, by_class: bool) -> np.ndarray:
    """Every row, or an even spread of a long table's that keeps all of a rare class."""
    if len(target) <= _MOST_ROWS:
        return np.arange(len(target))
    order = np.argsort(target, kind="stable")
    strata = np.split(order, np.bincount(target).cumsum()[:-1]) if by_class else [order]
    return np.concatenate([s[:: len(s) * len(strata) // _MOST_ROWS + 1] for s in strata])
