"""New rows are read as the training rows were, and are not scored in silence if they differ."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from tfs_toolkit.tables.codes import is_missing
from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.privacy import listed_levels
from tfs_toolkit.tables.table import Table, read_like


class Reference(NamedTuple):
    """The little that is kept of the training rows, to hold new ones against."""

    columns: Sequence[Column]
    ends: np.ndarray  # (2, features) the least and greatest values
    highs: np.ndarray  # (features,) the 95th percentiles
    margins: np.ndarray  # (2, features) how far beyond them a new value may well fall
    blank_share: np.ndarray  # (features,)
    n_rows: int
    listed: dict[int, list[str]]  # the levels that a message may name

    @staticmethod
    def of(table: Table, groups: np.ndarray | None) -> "Reference":
        rows, span = table.values.shape[1], table.high - table.low
        ends = np.stack([table.low, table.high])
        ascending = np.sort(table.values[:, :: rows // 2000 + 1])  # NaN goes last
        filled = np.count_nonzero(~np.isnan(ascending), axis=1)
        inner = np.take_along_axis(ascending, (filled[:, None] * [0.05, 0.95]).astype(int), 1).T
        # The next value may lie well out if the tail is long, or if few values were seen.
        margins = np.abs(ends - inner) / 2 + span * 5 / np.maximum(filled, 1)
        has_middle = (ascending > table.low[:, None]) & (ascending < table.high[:, None])
        margins[:, ~has_middle.any(axis=1)] = 0  # yes and no have no tail
        blank_share = np.isnan(table.values).mean(axis=1)
        listed = {
            j: [column.levels[k] for k in listed_levels(table.values[j], groups)]
            for j, column in enumerate(table.columns)
            if column.levels
        }
        return Reference(table.columns, ends, inner[1], margins, blank_share, rows, listed)

    def take(self, features: list[int]) -> "Reference":
        columns = [self.columns[j] for j in features]
        listed = {k: self.listed[j] for k, j in enumerate(features) if j in self.listed}
        by_feature = (self.ends, self.highs, self.margins, self.blank_share)
        ends, highs, margins, blank_share = (part[..., features] for part in by_feature)
        return Reference(columns, ends, highs, margins, blank_share, self.n_rows, listed)

    def read(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The values, and which cells are blank. A new level is neither: (features, rows) each."""
        values = read_like(frame, self.columns).values
        blank = np.isnan(values)
        for j in self.listed:
            if blank[j].any():
                column = self.columns[j]
                blank[j] = is_missing(frame[column.label], column.missing_values)
        return values, blank

    def check(self, values: np.ndarray, blank: np.ndarray) -> None:
        for sentence in self.findings(values, blank):
            warnings.warn(sentence, stacklevel=5)

    def findings(self, values: np.ndarray, blank: np.ndarray) -> list[str]:
        """Refuse a column with no known level, and describe any other that has changed."""
        rows, filled = values.shape[1], np.count_nonzero(~blank, axis=1)
        unknown = np.count_nonzero(np.isnan(values) & ~blank, axis=1)
        for j in np.flatnonzero((unknown == filled) & (filled > 0)).tolist():
            known = f", which had {listing(self.listed[j])}" if self.listed[j] else ""
            raise ValueError(
                f"No level of column {show(self.columns[j].label)} was seen in training{known}. "
                "Code it as it was coded then."
            )
        by_chance = bdtrc(rows - filled - 1, rows, self.blank_share)  # of so many blanks or more
        emptied = (by_chance < 0.01) & (filled < rows * (1 - self.blank_share) / 4)
        findings = {
            "Levels that were not seen in training are scored as average in {}. Check their "
            "spelling and coding.": unknown > 0,
            "Every cell, or far more than in training, is blank in {}. Those rows are scored as if "
            "that had not been measured.": emptied,
            "Values lie far outside the usual range of the training rows in {}, so the model is "
            "guessing. Check the units, the coding and any codes for missing.": self._moved(values),
        }
        return [
            sentence.format(listing(self.columns[j].label for j in np.flatnonzero(found).tolist()))
            for sentence, found in findings.items()
            if found.any()
        ]

    def _moved(self, values: np.ndarray) -> np.ndarray:
        """Which numbers have many values outside the range, some well outside, or one wild.

        Or have all shrunk to its foot, as when percentages become fractions.
        """
        low, high = self.ends

        def beyond(margins: np.ndarray) -> np.ndarray:
            outside = (values < (low - margins[0])[:, None]) | (
                values > (high + margins[1])[:, None]
            )
            return np.count_nonzero(outside, axis=1)

        filled = np.count_nonzero(~np.isnan(values), axis=1)
        by_chance = 10 / (self.n_rows * (1 - self.blank_share) + 1)  # five times what is expected
        many = beyond(0 * self.margins) > 5 + filled * (0.05 + by_chance)
        some = beyond(self.margins) > filled * np.minimum(0.05, 0.005 + by_chance)
        reach = 10 * max(1, values.shape[1] / self.n_rows) ** 0.5  # more rows go further out
        wild = beyond(np.fmax(reach * self.margins, 0.99 * (high - low))) > 0
        least, most = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        shrunk = (filled >= 10) & (least < most) & (most < low + (self.highs - low) / 20)
        measured = [column.kind not in ("category", "ordinal") for column in self.columns]
        return (many | some | wild | shrunk) & np.array(measured, bool)
