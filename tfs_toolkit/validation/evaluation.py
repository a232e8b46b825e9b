"""The result of `evaluate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.display import Display, Displayed
from tfs_toolkit.tables.messages import show
from tfs_toolkit.validation.scoring import FIGURES


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Displayed):
    """Figures from held-out rows. It holds nothing about any one row.

    Attributes
    ----------
    focus : the class of interest
    rows, events : int
        How many rows there are, and how many are of the focus class.
    figures : DataFrame
        The `estimate`, and the `low` and `high` ends of a 95% interval, of auc, average_precision,
        sensitivity, specificity, ppv, f1, brier and calibration_slope.
    confusion : Series
        Rows that were true and false negatives and positives, as a mean of the repeats.
    calibration : DataFrame
        Bins of predictions, with the `predicted` and `observed` shares of events.
    picks : Series
        The share of fits that picked each feature, commonest first.
    sizes : ndarray
        How many features each fit picked.
    folds : int
    notes : list of str
    """

    focus: Any
    rows: int
    events: int
    figures: pd.DataFrame
    confusion: pd.Series
    calibration: pd.DataFrame
    picks: pd.Series
    sizes: np.ndarray
    folds: int
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure."""
        return self.figures.reset_index()

    def chart(self, kind: str = "both") -> Any:
        """The "calibration" plot, how often the "picks" were made, or "both", in Altair."""
        from tfs_toolkit import charts  # Altair is slow to import

        if kind not in ("both", "calibration", "picks"):
            raise ValueError(f'kind must be "both", "calibration" or "picks", not {show(kind)}.')
        calibration = charts.calibration_chart(self.calibration, "Calibration")
        picks = charts.stability_chart(self.picks, "How often each feature was picked")
        if kind == "both" and len(self.picks):
            described = f"{calibration.description} {picks.description}"
            return (calibration | picks).properties(description=described, spacing=40)
        return picks if kind == "picks" else calibration

    def summary(self) -> str:
        """The counts, any notes, the figures and the commonest picks, as text."""
        picks = [f"{share:5.0%}  {name}" for name, share in self.picks.head(20).items()]
        picks = ["", "Picked in", *picks] if picks else []
        return "\n".join([self._display().text(), *picks])

    def _table(self) -> pd.DataFrame:
        text = self.figures.map("{:.3f}".format)
        table = {"estimate": text["estimate"], "95% interval": text["low"] + " to " + text["high"]}
        known = pd.DataFrame(table)[self.figures["estimate"].notna()]
        return known.reindex(text.index, fill_value="none").rename(FIGURES).reset_index()

    def _display(self) -> Display:
        _, fp, _, tp = self.confusion
        fewest, most = self.sizes.min(), self.sizes.max()
        sizes = f"{fewest}" if fewest == most else f"{fewest} to {most}"
        sentences = [
            f"Focus: {show(self.focus)}, {self.events:,} events in {self.rows:,} rows. The whole "
            f"procedure was refitted {len(self.sizes)} times, in rounds of {self.folds} folds.",
            f"Features picked: {sizes}. A round found {tp:,.1f} of the events, with {fp:,.1f} "
            "false alarms, on average.",
        ]
        return Display(sentences, self._table(), self.chart, self.notes)
