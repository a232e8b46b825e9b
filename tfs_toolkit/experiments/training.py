"""What a method under comparison is given, and what it gives back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.focused.splits import Outcome, training_sample
from tfs_toolkit.tables.encoding import FLAG, fit_encoding
from tfs_toolkit.tables.footprint import check_encoded, encoded_width
from tfs_toolkit.tables.quality import unusable_columns
from tfs_toolkit.tables.table import Table, learn_table


class Picks(NamedTuple):
    """Features, best first. The first k are a selection only for each k in `sizes`."""

    features: list[int]
    sizes: list[int]

    @staticmethod
    def in_order(features: Any) -> "Picks":
        return Picks(list(map(int, features)), list(range(1, len(features) + 1)))

    def at_most(self, limit: int) -> "Picks":
        sizes = [size for size in self.sizes if size <= limit]
        return Picks(self.features[: max(sizes, default=0)], sizes)


class Matrix(NamedTuple):
    """Rows as scikit-learn wants them: imputed, standardised, with indicators and missing flags."""

    X: np.ndarray  # (n, columns)
    y: np.ndarray  # (n,) classes, of which the focus is 0, or a measurement in standard units
    feature: np.ndarray  # (columns,) the feature that each column comes from

    def features_of(self, columns: Any) -> np.ndarray:
        """The features behind these columns, in order of first appearance."""
        return pd.unique(self.feature[columns])

    def by_score(self, scores: np.ndarray) -> Picks:
        """Features in order of their best column's score."""
        return Picks.in_order(self.features_of(np.argsort(-scores, kind="stable")))

    def by_total(self, scores: np.ndarray) -> Picks:
        """Features in order of their columns' total score."""
        return self.by_score(np.bincount(self.feature, scores)[self.feature])


@dataclass(frozen=True)
class Training:
    """The training rows of one split. Nothing here is learned from its test rows."""

    X: pd.DataFrame
    y: np.ndarray
    outcome: Outcome
    focus: Any  # None for a measurement
    reading: dict[str, Any]  # categorical and missing_values
    max_features: int
    seed: int
    missing_flags: bool = True  # whether the baselines are told which cells are missing

    @cached_property
    def table(self) -> Table:
        return replace(learn_table(self.X, **self.reading), missing_flags=self.missing_flags)

    @cached_property
    def balanced_rows(self) -> np.ndarray:
        """As in the paper: no class has more rows than the focus."""
        rows, rng = np.arange(len(self.y)), np.random.default_rng(self.seed)
        return training_sample(self.outcome, rows, "balanced", rng).rows

    @cached_property
    def balanced(self) -> Matrix:
        return self.matrix(self.balanced_rows)

    def matrix(self, rows: np.ndarray | None = None, flags: bool = True) -> Matrix:
        rows = np.arange(len(self.y)) if rows is None else rows
        usable = np.ones(self.X.shape[1], bool)
        usable[list(unusable_columns(self.table, self.outcome.groups))] = False
        check_encoded(len(rows), encoded_width(self.table, usable))
        encoding, columns = fit_encoding(self.table, rows, np.ones(len(rows)), usable)
        varies = (np.ptp(columns, axis=1) > 0) & (flags | (encoding.role != FLAG))
        if not varies.any():
            raise ValueError("No column of X varies in a split's training rows.")
        return Matrix(columns[varies].T, self.outcome.y[rows], encoding.feature[varies])
