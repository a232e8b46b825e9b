"""The result of `evaluate`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tfs_toolkit.validation.performance import Performance


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Evaluation(Performance):
    """The `Performance` of a whole procedure on held-out rows, as a mean of the rounds.

    Attributes
    ----------
    picks : Series
        The share of fits that picked each feature, commonest first.
    sizes : ndarray
        How many features each fit picked.
    folds : int
        In a round.
    """

    picks: pd.Series
    sizes: np.ndarray
    folds: int
    _splitter: str = ""  # its name, if it is the user's
    _procedure: dict[str, str] = field(default_factory=dict)

    def chart(self, kind: str = "both") -> Any:
        """How often the "picks" were made, "both" that and the calibration plot, or any kind that
        a `Performance` draws.
        """
        from tfs_toolkit import charts  # Altair is slow to import

        if kind == "picks":
            return charts.stability_chart(self.picks, "How often each feature was picked")
        if kind == "both":
            kinds = ["calibration", "picks"][: 1 + bool(len(self.picks))]
            return charts.side_by_side(list(map(self.chart, kinds)))
        return super().chart(kind)

    def summary(self) -> str:
        """The counts, any notes, the figures and the commonest picks, as text."""
        picks = [f"{share:5.0%}  {name}" for name, share in self.picks.head(20).items()]
        picks = ["", "Picked in", *picks] if picks else []
        return "\n".join([self._display().text(), *picks])

    def _sentences(self) -> list[str]:
        fewest, most = self.sizes.min(), self.sizes.max()
        sizes = f"{fewest}" if fewest == most else f"{fewest} to {most}"
        folds = f"on {self._splitter}" if self._splitter else f"in rounds of {self.folds} folds"
        found = ""
        if self._of_classes:
            _, fp, _, tp = self.confusion
            found = (
                f" A round found {tp:,.1f} of the events, with {fp:,.1f} false alarms, on average."
            )
        return [
            f"{self._counts()} The whole procedure was refitted {len(self.sizes)} times, {folds}.",
            f"Features picked: {sizes}.{found}",
        ]
