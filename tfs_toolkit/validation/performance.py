"""How well some rows were predicted: what the results of `evaluate` and `validate` share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tfs_toolkit.display import Display, Displayed
from tfs_toolkit.metrics import MEASUREMENT_FIGURES, RISK_FIGURES
from tfs_toolkit.tables.messages import listing, nearest, show

NAMES = RISK_FIGURES | MEASUREMENT_FIGURES
_BY_SUBGROUP = {
    True: ["auc", "sensitivity", "specificity", "observed_over_expected", "calibration_slope"],
    False: ["r2", "rmse", "calibration_intercept", "calibration_slope"],
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Performance(Displayed):
    """Figures and curves, and nothing about any one row.

    Attributes
    ----------
    focus : the class of interest, or None for a measurement
    rows, events : int
        How many rows were predicted, and how many are of the focus class.
    figures : DataFrame
        The `estimate` of each figure, and the `low` and `high` ends of a 95% interval.
    confusion : Series
        Rows that were true and false negatives and positives.
    calibration : DataFrame
        Bins of predictions, with the `predicted` and the `observed` mean of each.
    roc : DataFrame
        The sensitivity, specificity and ppv at up to 200 thresholds.
    decision : DataFrame
        The model's `net_benefit` at each threshold, and that of `treat_all`.
    notes : list of str

    A measurement has None for `events`, `confusion`, `roc` and `decision`.
    """

    focus: Any
    rows: int
    events: Any
    figures: pd.DataFrame
    confusion: Any
    calibration: pd.DataFrame
    roc: Any
    decision: Any
    notes: list[str] = field(default_factory=list)
    _subgroups: dict[str, "Performance"] = field(default_factory=dict)
    _rivals: dict[str, "Performance"] = field(default_factory=dict)
    _about: dict[str, str] = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure."""
        return self.figures.reset_index()

    @property
    def subgroups(self) -> pd.DataFrame:
        """`figures` for each subgroup of `by`, indexed by subgroup and figure."""
        return stacked({name: part.figures for name, part in self._subgroups.items()}, "subgroup")

    def subgroup(self, name: str) -> "Performance":
        """One subgroup's own figures, curves and charts. Its name is like "sex: female"."""
        if name not in self._subgroups:
            hint = nearest(name, self._subgroups) or "Pass by to have some."
            raise ValueError(f"There is no subgroup {show(name)}. {hint}")
        return self._subgroups[name]

    def chart(self, kind: str = "all") -> Any:
        """An Altair chart.

        Parameters
        ----------
        kind : {"all", "calibration", "roc", "precision_recall", "decision", "subgroups"}
            "all" is the first four, side by side. A measurement has only the first and the last.
        """
        from tfs_toolkit import charts  # Altair is slow to import

        if kind == "all":
            return charts.side_by_side([self.chart(k) for k in self._kinds if k != "subgroups"])
        if kind not in self._kinds:
            raise ValueError(f"kind must be one of {listing(self._kinds, 9)}, not {show(kind)}.")
        if kind == "calibration":
            return charts.calibration_chart(self.calibration, "Calibration", self._of_classes)
        if kind == "subgroups":
            shown = _BY_SUBGROUP[self._of_classes][0]
            by_subgroup = self.subgroups.xs(shown, level="figure")
            return charts.subgroups_chart(
                by_subgroup, NAMES[shown], self.figures["estimate"][shown]
            )
        curves = {"The model": self, **self._rivals}
        if kind == "decision":
            return charts.decision_chart({name: part.decision for name, part in curves.items()})
        draw = charts.roc_chart if kind == "roc" else charts.precision_recall_chart
        return draw({name: part.roc for name, part in curves.items()})

    @property
    def _of_classes(self) -> bool:
        return self.events is not None

    @property
    def _kinds(self) -> list[str]:
        curves = ["roc", "precision_recall", "decision"] * self._of_classes
        return ["calibration", *curves, *["subgroups"] * bool(self._subgroups)]

    def _counts(self) -> str:
        if not self._of_classes:
            return f"Outcome: {self._about.get('Target', 'a measurement')}, in {self.rows:,} rows."
        return f"Focus: {show(self.focus)}, {self.events:,} events in {self.rows:,} rows."

    def _sentences(self) -> list[str]:
        return [self._counts()]

    def _more_tables(self) -> dict[str, pd.DataFrame]:
        if not self._subgroups:
            return {}
        table = (
            in_words(self.subgroups)
            .unstack()
            .loc[list(self._subgroups), _BY_SUBGROUP[self._of_classes]]
        )
        for name in ("events", "rows")[not self._of_classes :]:
            table.insert(0, name, [getattr(self._subgroups[part], name) for part in table.index])
        return {"By subgroup": table.rename(columns=NAMES).rename_axis(columns=None).reset_index()}

    def _display(self) -> Display:
        text = self.figures.map(_number)
        table = {"estimate": text["estimate"], "95% interval": text["low"] + " to " + text["high"]}
        known = pd.DataFrame(table)[self.figures["estimate"].notna()]
        figures = known.reindex(text.index, fill_value="none").rename(NAMES).reset_index()
        return Display(self._sentences(), figures, self.chart, self.notes, self._more_tables())


def stacked(figures: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """Several tables of figures as one, or an empty one."""
    if figures:
        return pd.concat(figures, names=[name, "figure"])
    index = pd.MultiIndex.from_tuples([], names=[name, "figure"])
    return pd.DataFrame(columns=["estimate", "low", "high"], index=index, dtype=float)


def in_words(figures: pd.DataFrame) -> pd.Series:
    """Each estimate, with its interval in brackets."""
    text = figures.map(_number)
    words = text["estimate"] + " (" + text["low"] + " to " + text["high"] + ")"
    return words.where(figures["estimate"].notna(), "none")


def _number(x: float) -> str:
    """A measurement's errors may be of any size."""
    return f"{x:,.0f}" if abs(x) >= 1000 else f"{x:.2g}" if 0 < abs(x) < 0.001 else f"{x:.3f}"
