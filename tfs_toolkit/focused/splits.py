"""Which rows train a search, and which judge it."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.bayes.predict import Line
from tfs_toolkit.tables.target import Target

Split = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows

FOLDS = 5
PLENTY_OF_FOCUS_ROWS, PLENTY_OF_MEASURED_ROWS = 500, 2500
MOST_FOCUS_ROWS = 25_000  # in a capped sample
EQUAL_CLASSES = ("balanced", "equal")


@dataclass(frozen=True)
class Outcome:
    """The target, with the focus as class 0. A measurement's rows are all of that class."""

    codes: np.ndarray  # (rows,)
    weights: np.ndarray  # (rows,)
    groups: np.ndarray | None  # (rows,)
    n_classes: int
    order: np.ndarray  # (rows,) samples and splits are drawn in this order
    values: np.ndarray | None = None  # (rows,) a measurement

    @staticmethod
    def of(target: Target, focus: int, order: np.ndarray | None = None) -> "Outcome":
        codes = np.where(target.codes == focus, 0, target.codes + (target.codes < focus))
        order = np.arange(len(codes)) if order is None else order
        K = len(target.classes)
        return Outcome(codes, target.weights, target.groups, K, order, target.values)

    @cached_property
    def standard(self) -> Line:
        """From standard units to a measurement's own."""
        assert self.values is not None
        mean, span = np.average(self.values, weights=self.weights), np.ptp(self.values)
        variance = np.average(np.square((self.values - mean) / span), weights=self.weights)
        return Line(0, float(mean), float(span * np.sqrt(variance)))

    @cached_property
    def y(self) -> np.ndarray:
        """The class numbers, or the measurement in standard units."""
        if self.values is None:
            return self.codes
        return (self.values - self.standard.intercept) / self.standard.slope

    def units_of(self, rows: np.ndarray) -> np.ndarray | None:
        """The rows' independent units, from 0. None if they are independent and count equally.

        A measurement's rows are never taken to be alike, since some may be noisier than others.
        """
        if self.groups is not None:
            return pd.factorize(self.groups[rows])[0]
        alike = self.values is None and self.weights.min() == self.weights.max()
        return None if alike else np.arange(len(rows))

    def take(self, rows: np.ndarray) -> "Outcome":
        groups = None if self.groups is None else pd.factorize(self.groups[rows])[0]
        order, values = np.arange(len(rows)), None if self.values is None else self.values[rows]
        return Outcome(self.codes[rows], self.weights[rows], groups, self.n_classes, order, values)

    def is_plentiful(self, rows: np.ndarray | slice = slice(None)) -> bool:
        """Whether one held-out fifth of these rows is a steady enough judge."""
        plenty = PLENTY_OF_FOCUS_ROWS if self.values is None else PLENTY_OF_MEASURED_ROWS
        return bool((self.codes[rows] == 0).sum() >= plenty)

    def in_order(self, rows: np.ndarray) -> np.ndarray:
        return self.order[np.bincount(rows, minlength=len(self.order))[self.order] > 0]


class Sample(NamedTuple):
    """Rows to fit on, whose class shares may differ from the true ones."""

    rows: np.ndarray
    weights: np.ndarray  # (rows,)
    share_ratio: np.ndarray  # (classes,) true weight over sampled weight


def training_sample(
    outcome: Outcome, rows: np.ndarray, balance: str, rng: np.random.Generator
) -> Sample:
    """Thin the larger classes.

    "capped" keeps at most 25,000 focus rows. Each other class keeps four times as many, or 2,000 if
    that is more, since further rows add little. Four or more such classes share three classes'
    worth. "balanced" and "equal" give every class the focus's weight: a smaller class keeps its
    rows and counts them for more.
    """
    codes = outcome.codes[rows]
    caps = np.full(outcome.n_classes, len(rows))
    if balance in EQUAL_CLASSES:
        caps[:] = np.count_nonzero(codes == 0)
    elif balance == "capped":
        caps[0] = min(np.count_nonzero(codes == 0), MOST_FOCUS_ROWS)
        caps[1:] = max(4 * caps[0], 2000) * 3 // np.clip(len(caps) - 1, 3, 30)
    kept = rows
    if (np.bincount(codes, minlength=len(caps)) > caps).any():
        members = ((np.flatnonzero(codes == k), cap) for k, cap in enumerate(caps))
        thinned = [rng.choice(own, cap, False) if len(own) > cap else own for own, cap in members]
        kept = rows[np.sort(np.concatenate(thinned))]
    return weigh(outcome, np.ones(len(outcome.codes)), rows, kept, balance)


def weigh(
    outcome: Outcome, times: np.ndarray, rows: np.ndarray, kept: np.ndarray, balance: str
) -> Sample:
    """Weigh the rows `kept` of some `rows`, for a fold that uses each row so many `times`."""
    weights, K = outcome.weights * times, outcome.n_classes
    true_totals, totals = (np.bincount(outcome.codes[r], weights[r], K) for r in (rows, kept))
    present, weights = totals > 0, weights[kept]
    if balance in EQUAL_CLASSES and present[0]:
        weights = weights * totals[0] / np.where(present, totals, 1)[outcome.codes[kept]]
        totals = np.full(K, totals[0])
    return Sample(kept, weights, np.divide(true_totals, totals, np.ones(K), where=present))


def stratified_splits(
    outcome: Outcome, rows: np.ndarray, folds: int, rng: np.random.Generator
) -> list[Split]:
    """Deal shuffled groups (or single rows) to the folds, class by class, like cards."""
    if outcome.groups is None:
        units = np.arange(len(rows))
    else:
        units = pd.factorize(outcome.groups[rows])[0]
    stratum = np.full(units.max() + 1, outcome.n_classes)
    np.minimum.at(stratum, units, outcome.codes[rows])  # a group with any focus row is focus
    with_focus = int((stratum == 0).sum())
    if with_focus < 2:
        unit = "row" if outcome.groups is None else "group"
        left = "is left" + " with the focus class" * (outcome.values is None)
        raise ValueError(
            f"Only one {unit} {left}, so it cannot be both trained on and held out. Supply more, "
            "or pass cv=None with the default criterion."
        )
    folds = min(folds, with_focus)
    order = rng.permutation(len(stratum))
    order = order[np.argsort(stratum[order], kind="stable")]
    fold = np.empty(len(order), int)
    fold[order] = np.arange(len(order)) % folds
    return [(rows[fold[units] != k], rows[fold[units] == k]) for k in range(folds)]


def is_rule(cv: Any) -> bool:
    """Whether cv can split any rows, as a list of splits cannot."""
    return cv is None or isinstance(cv, str | Integral) or hasattr(cv, "split")


def check_counts(cv: Any, about: dict[str, str]) -> None:
    if "Counts" in about and not is_rule(cv):
        raise ValueError("cv lists rows, but counts repeats them. Give a number or a splitter.")


def held_out_splits(
    cv: Any, outcome: Outcome, kept: np.ndarray, rng: np.random.Generator
) -> list[Split]:
    """The splits that `path_` is measured on. `kept` marks the caller's rows that are in use."""
    if cv is None:
        return []
    if isinstance(cv, Integral):
        return stratified_splits(outcome, outcome.order, int(cv), rng)
    if isinstance(cv, str):
        splits = stratified_splits(outcome, outcome.order, FOLDS, rng)
        return splits[:1] if outcome.is_plentiful() else splits

    # The user's splitter counts rows as the user does. Rows left out borrow a neighbour's class.
    ours = (np.cumsum(kept) - 1).clip(0)
    if hasattr(cv, "split"):
        groups = None if outcome.groups is None else outcome.groups[ours]
        cv = cv.split(np.empty((len(kept), 0)), outcome.codes[ours], groups)
    splits = [(ours[train][kept[train]], ours[test][kept[test]]) for train, test in cv]
    _check(splits, outcome)
    return splits


def _check(splits: list[Split], outcome: Outcome) -> None:
    if not splits:
        raise ValueError("cv gave no splits. A generator is used up by one fit: pass a list.")
    for train, test in splits:
        if np.intersect1d(train, test).size:
            raise ValueError("cv puts some rows on both sides of a split. Keep the sides apart.")
        groups = outcome.groups
        if groups is not None and np.intersect1d(groups[train], groups[test]).size:
            raise ValueError(
                "cv puts some groups on both sides of a split. Use a splitter that respects "
                'groups, such as StratifiedGroupKFold, or cv="auto".'
            )
        y = outcome.codes == 0 if outcome.values is None else outcome.values
        if len(np.unique(y[train])) < 2 or not len(test):
            raise ValueError(
                "cv gives a split that holds out nothing, or that does not train on both the focus "
                "class and the rest. Use a stratified splitter."
            )
