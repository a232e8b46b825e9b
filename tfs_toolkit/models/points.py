"""Rounds a model to whole points.

1. Its log odds are written as a sum, with one term for each pick. With two classes they are one
   already. With more, this is the nearest sum, on the rows where the classes overlap.
2. Each number is cut into bands at round values. A band must repay its line on the card.
3. Each band or level gets the nearest whole number of points.

A point starts large, and shrinks until the card keeps the model's AUC on the training rows.
"""

import math
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc, expit

from tfs_toolkit.metrics import auc, log_odds, logistic_fit
from tfs_toolkit.models.card import Item, Points
from tfs_toolkit.models.effects import Effects
from tfs_toolkit.models.equation import check_additive
from tfs_toolkit.tables.table import Table

AIMED_LOSS, MOST_LOSS = 0.004, 0.01  # of AUC. The aim leaves room for the luck of new rows
_MOST_ROWS = 4000  # of the focus, and of the rest
_SHARES = np.array([0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99])


class Patients(NamedTuple):
    """The picks' values in some training rows. A selector keeps them, but never saves them."""

    values: np.ndarray  # (picks, n)
    is_focus: np.ndarray
    weights: np.ndarray

    @staticmethod
    def of(
        picks: Table, is_focus: np.ndarray, weights: np.ndarray, order: np.ndarray
    ) -> "Patients":
        sides = order[is_focus[order]], order[~is_focus[order]]
        steps = [len(side) // _MOST_ROWS + 1 for side in sides]
        rows = np.concatenate([side[::step] for side, step in zip(sides, steps, strict=True)])
        stands_for = np.where(is_focus[rows], *steps)
        return Patients(picks.values[:, rows], is_focus[rows], weights[rows] * stands_for)

    def are_among(self, values: np.ndarray) -> bool:
        """Whether far more of some rows, (picks, n), equal one of these than chance would give.

        A new row matches as often as one of these has a twin (Good-Turing). Twice that passes.
        """
        if not len(values):
            return False
        own, new = (
            pd.util.hash_pandas_object(pd.DataFrame(cells.T, dtype=float), index=False)
            for cells in (self.values, values)
        )
        by_chance = min(2 * own.duplicated(keep=False).mean() + 3 / len(own), 1)
        matches = new.drop_duplicates().isin(own)
        return bool(bdtrc(matches.sum() - 1, len(matches), by_chance) < 1e-6)


class Profile(NamedTuple):
    """What one pick adds to the log odds, finely divided. The answers are as in `Item`."""

    cuts: np.ndarray | None
    heights: np.ndarray  # (answers,)
    mass: np.ndarray  # (answers,) how much the rows with each matter


def whole_points(effects: Effects, patients: Patients) -> Points:
    check_additive(effects, "card of points")
    values, y, weights = patients
    columns = effects.model.encoding.encode(values)
    p = effects.model.probabilities(columns)[:, effects.focus]
    z = log_odds(p)
    # An error changes the order of an event and a non-event only where both are found.
    even = expit(z - log_odds(np.average(p, weights=weights)))
    mass = (
        weights
        * np.sqrt(even * (1 - even))
        * np.where(y, 1 / weights[y].sum(), 1 / weights[~y].sum())
    )
    mass /= mass.sum()
    X = columns.astype(float)
    slopes = np.linalg.solve((X * mass) @ X.T + 1e-6 * np.eye(len(X)), X @ (mass * z))
    profiles = [_profile(effects, j, slopes, x, mass) for j, x in enumerate(values)]

    # The expected loss takes the model's risks for the truth. It is steadier than the observed.
    expected, observed = auc(z, p, weights), auc(z, y, weights)
    spread = np.sqrt(np.cov(z, aweights=mass, ddof=0)) + 1e-9
    for point in spread * 0.85 ** np.arange(1, 19):
        items = [_rounded(profile, point) for profile in profiles]
        total = sum(map(Item.score, items, values, np.isnan(values)), np.zeros(len(y), int))
        loss = observed - auc(total, y, weights)
        if expected - auc(total, p, weights) <= AIMED_LOSS and loss <= 1.5 * AIMED_LOSS:
            break
    if loss > MOST_LOSS:
        raise ValueError(
            f"No card of points follows this model: the best loses {loss:.3f} of its AUC. With "
            'several classes the picks may not add up. Fit "focus or not", or use the calculator.'
        )
    events, others = (np.bincount(total, weights * share)[None] for share in (p, 1 - p))
    totals = np.arange(total.max() + 1)
    [[intercept, per_point]] = logistic_fit(events, others, np.stack([totals**0, totals]))
    return Points(items, intercept, per_point, observed, observed - loss)


def _profile(
    effects: Effects, j: int, slopes: np.ndarray, x: np.ndarray, mass: np.ndarray
) -> Profile:
    block, column, seen = effects.block(j), effects.model.encoding.columns[j], ~np.isnan(x)

    def height(x: np.ndarray, blank: bool = True) -> np.ndarray:
        return slopes[block] @ effects.encoded(j, x, blank)[block]

    other, missing = (height(np.array([np.nan]), blank)[0] for blank in (False, True))
    if column.levels:
        cuts, heights = None, height(np.arange(len(column.levels), dtype=float))
        heights[np.setdiff1d(range(len(heights)), effects.usual_levels(j))] = other  # not named
    else:
        stops = np.unique(effects.marks[j].values)
        if effects.marks[j].step and seen.any():
            shares = np.quantile(x[seen], _SHARES, weights=mass[seen], method="inverted_cdf")
            stops = np.unique(shares) if np.ptp(shares) else np.union1d(stops, shares)
        in_a_day = effects.marks[j].unit[1]  # times are cut at round hours or minutes
        cuts = (
            np.array([_roundest(*ends) for ends in pairwise(stops.astype(float) * in_a_day)])
            / in_a_day
        )
        cuts -= 1e-14 * np.abs(cuts)  # so that no rounding puts a value below its own cut
        rows = np.append(x[seen], stops)  # the stops keep a band from being empty
        band, w = np.searchsorted(cuts, rows, "right"), np.append(mass[seen], stops * 0 + 1e-12)
        heights = np.bincount(band, w * height(rows), 1) / np.bincount(band, w, 1).clip(1e-300)
    answers = Item(cuts, np.arange(len(heights) + 2)).score(x, ~seen)
    heights = np.append(heights, [other, missing])
    return Profile(cuts, heights, np.bincount(answers, mass, len(heights)) + 1e-12)


def _roundest(above: float, up_to: float) -> float:
    """The number with the fewest digits in (above, up_to]."""
    top = Decimal(str(max(abs(above), abs(up_to)))).adjusted() + 1
    for power in range(top, top - 12, -1):
        for grid in (Decimal(10) ** power, Decimal(10) ** power / 2):
            if above < (cut := float(math.floor(Decimal(str(up_to)) / grid) * grid)):
                return cut
    return up_to


def _rounded(profile: Profile, point: float) -> Item:
    """A band must save as much squared error as rounding to a point makes: point^2 / 12."""
    cuts, heights, mass = profile
    if cuts is not None:
        starts = _bands(heights[:-2], mass[:-2], point**2 / 12)
        cuts, starts = cuts[starts[1:] - 1], np.append(starts, len(mass) + np.array([-2, -1]))
        sums, mass = np.add.reduceat(heights * mass, starts), np.add.reduceat(mass, starts)
        heights = sums / mass
    points = np.round((heights - heights[mass.argmax()]) / point).astype(int)
    if cuts is not None:  # neighbours with equal points are one band
        differs = np.diff(points[:-2]) != 0
        cuts, points = cuts[differs], points[np.array([True, *differs, True, True])]
        points[-2] = points[-1]  # a number has no other level
    return Item(cuts, points - points.min())


def _bands(heights: np.ndarray, mass: np.ndarray, price: float) -> np.ndarray:
    """Where each band starts, for the least squared error plus a price for each: Fisher (1958)."""
    weight, total = np.append(0, mass.cumsum()), np.append(0, (mass * heights).cumsum())
    least, starts = np.zeros(len(weight)), [list[int]()]
    for end in range(1, len(weight)):
        explained = (total[end] - total[:end]) ** 2 / (weight[end] - weight[:end])
        costs = least[:end] + price - explained
        start = int(costs.argmin())
        least[end] = costs[start]
        starts.append([*starts[start], start])
    return np.array(starts[-1])
