"""What each pick does to the odds of the focus class, or to a measurement, in its own units.

An effect compares two rows that differ in one feature and are average in all the others. With two
classes the others make no difference. With more they do, a little, since "the rest" is a mixture.
With hidden layers they may make all the difference, and no number is straight.
"""

from collections.abc import Callable, Hashable, Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.bayes.predict import FittedModel
from tfs_toolkit.tables.columns import Column
from tfs_toolkit.tables.encoding import FLAG, WIDEST
from tfs_toolkit.tables.messages import listing, show
from tfs_toolkit.tables.privacy import FEWEST_TO_SHOW, MOST_TO_LIST, common_levels, listed_levels
from tfs_toolkit.tables.spelling import is_disguised
from tfs_toolkit.tables.table import Table, positions

_SHARES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
_TIME_UNITS = ((" days", 1), (" hours", 24), (" minutes", 24 * 60), (" seconds", 24 * 3600))
Contrasts = tuple[float, str, dict[str, float]]  # a baseline, its name, and values set against it


class Landmarks(NamedTuple):
    """The little that effects need to know of a pick's values."""

    values: np.ndarray  # its levels, its two values, or its rounded quantiles at `_SHARES`
    step: float  # a round number near its standard deviation, or 0 if it takes no steps
    often_missing: bool
    unit: tuple[str, int] = ("", 1)  # for times: its name, and how many make a day
    common: np.ndarray = np.empty(0)  # the levels that enough patients share to be named
    listed: bool = True  # whether they are named unasked
    middle: float | None = None  # a number's rounded median

    @property
    def baseline(self) -> float:
        return self.values[0] if self.middle is None else self.middle

    def name(self, column: Column, x: float) -> str:
        if column.levels:
            return column.levels[int(x)]
        if column.kind == "date":
            return str(np.datetime64(round(x * 1440), "m")).removesuffix("T00:00")
        unit = self.unit[0] or " days" * (column.kind == "duration")
        return f"{x * self.unit[1]:.13g}{unit}"


def landmarks(column: Column, x: np.ndarray, groups: np.ndarray | None) -> Landmarks:
    seen = x[~np.isnan(x)]
    missing = len(x) - len(seen) >= FEWEST_TO_SHOW
    if column.kind in ("category", "ordinal"):
        levels, common = np.unique(seen), common_levels(x, groups).astype(float)
        if column.kind == "category" and len(levels) > WIDEST:  # the rarest share one weight
            levels, common = levels[:WIDEST], common[common < WIDEST - 1]
        listed = len(listed_levels(x, groups)) > 0
        return Landmarks(levels, 0, missing, common=common, listed=listed)
    ends = np.unique([seen.min(), seen.max()])
    if np.isin(seen, ends).all():
        return Landmarks(ends, 0, missing)
    seen = np.sort(seen)
    median = seen[len(seen) // 2]
    if np.mean(seen == median) > 0.5:  # as with a dose that most never had
        seen = seen[seen != median]
    quantiles = np.append(np.quantile(seen, _SHARES, method="nearest"), median)
    spread = (quantiles[5] - quantiles[1]) / 2.56 or np.abs(seen - median).mean()
    unit = ("", 1)
    if column.kind in ("date", "duration"):
        unit = next((unit for unit in _TIME_UNITS if spread * unit[1] >= 2), _TIME_UNITS[-1])
    spread, quantiles = spread * unit[1], quantiles * unit[1]
    power = int(np.floor(np.log10(spread)))
    step = max(size for size in (1, 2, 5) if size <= spread / 10.0**power + 1e-9) * 10.0**power
    step = max(step, 1) if not (seen % 1).any() else step
    rounded = np.array([round(q, 1 - power) for q in quantiles.tolist()])
    return Landmarks(rounded[:-1] / unit[1], step, missing, unit, middle=rounded[-1] / unit[1])


class Effects(NamedTuple):
    """Contrasts under a fitted model."""

    model: FittedModel
    focus: int
    marks: list[Landmarks]

    @staticmethod
    def of(model: FittedModel, focus: int, picks: Table, groups: np.ndarray | None) -> "Effects":
        marks = [landmarks(*pick, groups) for pick in zip(picks.columns, picks.values, strict=True)]
        return Effects(model, focus, marks)

    @property
    def measures(self) -> list[str]:
        measured = self.model.posterior.units[-1] == 1
        return ["difference" if measured else "odds_ratio", "low", "high"]

    def block(self, j: int) -> list[int]:
        """A pick's encoded columns."""
        return self.model.encoding.block(j, curved=self.model.encoding.curve_of[j] >= 0)

    def encoded(self, j: int, x: np.ndarray, blank: bool = True) -> np.ndarray:
        """Rows with these values of one pick, and average in the others: (D, x).

        NaN is a blank, or else a new level.
        """
        values = np.full((len(self.marks), len(x)), np.nan)
        values[j] = x
        is_blank = np.isnan(values) & (np.arange(len(values)) == j)[:, None] & blank
        return self.model.encoding.encode(values, is_blank)

    def level_names(self, j: int, all_levels: bool) -> dict[int, str]:
        """The levels of a pick that a shared model names."""
        levels = self.model.encoding.columns[j].levels
        named = range(len(levels)) if all_levels else self.usual_levels(j) * self.marks[j].listed
        return {k: levels[k] for k in named if not is_disguised(levels[k])}

    def usual_levels(self, j: int) -> list[int]:
        """Those that enough patients share, or every grade of a short scale."""
        column, marks = self.model.encoding.columns[j], self.marks[j]
        if column.kind == "ordinal" and marks.listed and len(column.levels) <= MOST_TO_LIST:
            return list(range(len(column.levels)))
        return marks.common.astype(int).tolist()

    def levels_to_offer(self, j: int, all_levels: bool, form: str) -> dict[int, str]:
        """`level_names`, for a form that is of no use without them."""
        if not (names := self.level_names(j, all_levels)):
            raise ValueError(
                f"{form} must name the levels of {show(self.model.encoding.columns[j].label)}, but "
                "they are many or rare, and may be patients' names. If they are not, pass "
                "all_levels=True, and save the model with that too."
            )
        return names

    def table(self, per: Mapping, level: float, all_levels: bool) -> pd.DataFrame:
        """A row for each contrast. `per` overrides the steps of straight numbers."""
        columns, rows = self.model.encoding.columns, []
        stepped = [c.label for j, c in enumerate(columns) if self._steps(j)]
        positions([column.label for column in columns], per, "per")
        if wrong := [label for label in per if label not in stepped]:
            raise ValueError(
                f"{listing(wrong)} has no one {self.measures[0].replace('_', ' ')} per unit: "
                + (
                    "hidden layers bend it."
                    if self.model.posterior.deeper
                    else "it is not straight."
                )
            )
        if not all(isinstance(step, Real) and 0 < float(step) < np.inf for step in per.values()):
            raise ValueError("per must give each column a step above zero.")
        log_odds = self.model.log_odds(self.focus)
        for j, (column, marks) in enumerate(zip(columns, self.marks, strict=True)):
            named = marks.common if marks.listed or all_levels else marks.common[:0]
            if column.levels and len(named) < 2:
                base, name, contrasts = self._spread_of_levels(log_odds, j)
            else:
                marks = marks._replace(values=named) if len(named) else marks
                base, name, contrasts = self._contrasts(j, marks, per.get(column.label))
            if marks.often_missing or not contrasts:
                contrasts[f"missing, against {name}"] = np.nan
            ratios = self._ratios(log_odds, j, base, np.array(list(contrasts.values())), level)
            rows += [(column.label, *row) for row in zip(contrasts, *ratios, strict=True)]
        return pd.DataFrame(rows, columns=["feature", "contrast", *self.measures])

    def _contrasts(self, j: int, marks: Landmarks, step: float | None) -> Contrasts:
        column, base = self.model.encoding.columns[j], marks.baseline
        name = marks.name(column, base)
        if self._steps(j):
            step, (unit, in_a_day) = step or marks.step, marks.unit
            values = {f"per {step:g}{unit} more": base + step / in_a_day}
        else:
            others = marks.values[1:-1] if marks.step else marks.values
            values = {f"{marks.name(column, x)} against {name}": x for x in others if x != base}
        return base, f"a value of {name}", values

    def _spread_of_levels(self, log_odds: Callable, j: int) -> Contrasts:
        """One contrast that names no level: the 90th percentile of their odds against the 10th."""
        levels = self.marks[j].values
        by_odds = levels[np.argsort(self._ratios(log_odds, j, levels[0], levels, 0.5)[0])]
        low, high = by_odds[len(levels) // 10], by_odds[-1 - len(levels) // 10]
        count = len(self.model.encoding.columns[j].levels)
        if count == 1:  # a box that is ticked or left blank
            return low, "filled in", {}
        risk = "-risk" * ("odds_ratio" in self.measures)
        return (
            low,
            f"a low{risk} level",
            {f"a high{risk} against a low{risk} level, of {count:,}": high},
        )

    def curves(self, level: float) -> pd.DataFrame:
        """For each number, odds ratios against its median along the middle 95% of its values."""
        rows, log_odds = [], self.model.log_odds(self.focus)
        for j, marks in enumerate(self.marks):
            column = self.model.encoding.columns[j]
            if marks.step:
                stops = marks.values  # the baseline may lie apart from them, with no rows between
                x = np.union1d(np.linspace(stops[:-1], stops[1:], 6), marks.baseline)
                ratios = self._ratios(log_odds, j, marks.baseline, x, level)
                rows += [(column.label, column.kind, *row) for row in zip(x, *ratios, strict=True)]
        return pd.DataFrame(rows, columns=["feature", "kind", "value", *self.measures])

    def through_missing(self, columns: np.ndarray) -> list:
        """The picks whose missing flag moves the log odds more than their values do."""
        encoding, found = self.model.encoding, list[Hashable]()
        if not len(flags := np.flatnonzero(encoding.role == FLAG)):
            return found
        columns = columns[:, :: columns.shape[1] // 5000 + 1]
        weights, sd = self.model.slopes(columns, self.focus)  # (D,)
        for flag in flags:
            j = encoding.feature[flag]
            block = self.block(j)
            share = np.var(weights[flag] * columns[flag]) * 2 > np.var(
                weights[block] @ columns[block]
            )
            if share and abs(weights[flag]) > 3 * sd[flag]:
                found.append(encoding.columns[j].label)
        return found

    def _steps(self, j: int) -> bool:
        straight = self.model.encoding.curve_of[j] < 0 and not self.model.posterior.deeper
        return bool(self.marks[j].step) and straight

    def _ratios(
        self, log_odds: Callable, j: int, base: float, x: np.ndarray, level: float
    ) -> np.ndarray:
        """The median and the interval of the effect of each x against `base`: (3, x)."""
        draws = log_odds(self.encoded(j, np.append(base, x))).T  # (1 + x, draws)
        shares = [0.5, (1 - level) / 2, (1 + level) / 2]
        changes = np.quantile(draws[1:] - draws[0], shares, axis=1) * self.model.line.slope
        return changes if "difference" in self.measures else np.exp(changes.clip(-700, 700))
