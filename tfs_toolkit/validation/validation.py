"""The result of `validate`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tfs_toolkit.bayes.predict import Line
from tfs_toolkit.models.frozen import frozen_copy
from tfs_toolkit.validation.performance import NAMES, Performance, in_words, stacked


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Validation(Performance):
    """The `Performance` of one frozen model.

    Attributes
    ----------
    differences : DataFrame
        The model's figures less each rival's, with paired intervals, by rival and figure.
    participants : DataFrame
        Each pick's values in these rows, beside those in the training rows.
    apparent : bool
        Whether these rows are, or include, those that the model was fitted or recalibrated on.
    """

    differences: pd.DataFrame
    participants: pd.DataFrame
    apparent: bool
    _model: Any
    _line: Line  # that would recalibrate it
    _checksum: str

    @property
    def rivals(self) -> pd.DataFrame:
        """The `figures` of each rival in `against`, indexed by rival and figure."""
        return stacked({name: rival.figures for name, rival in self._rivals.items()}, "rival")

    def recalibrated(self, slope: bool = True) -> Any:
        """A frozen copy of the model, whose predictions fit these rows.

        Its log odds, or its measurements, become intercept + slope x the old ones, so the order of
        the rows stays. Test it on yet other rows.

        Parameters
        ----------
        slope : bool
            False moves only the intercept, which takes far fewer events.
        """
        shift = Line(intercept=float(self.figures.loc["calibration_intercept", "estimate"]))
        line = self._line if slope else shift
        if not line.slope > 0:
            raise ValueError(
                "These rows give no calibration slope above zero, so there is none to apply. "
                "Pass slope=False to move the intercept alone."
            )
        model = frozen_copy(self._model)
        note = (
            f"Recalibrated on {self.rows:,} rows, with intercept {line.intercept:.3g} and slope "
            f"{line.slope:.3g}. The intervals take those two as known."
        )
        model._recalibrate(line, note, self._checksum)
        return model

    def _sentences(self) -> list[str]:
        kind = "The model was frozen, and not fitted again."
        if self.apparent:
            kind = "The model was fitted to some or all of these rows, so the figures flatter it."
        if not self._of_classes:
            return [f"{self._counts()} {kind}"]
        _, fp, _, tp = self.confusion
        found = f"It found {tp:,.0f} of the events, with {fp:,.0f} false alarms."
        return [f"{self._counts()} {kind}", found]

    def _more_tables(self) -> dict[str, pd.DataFrame]:
        tables = {}
        for name, rival in self._rivals.items():
            gaps = self.differences.loc[name].dropna(subset="estimate")
            table = {"rival": in_words(rival.figures), "the model less the rival": in_words(gaps)}
            tables[f"Against {name}"] = (
                pd.DataFrame(table).loc[gaps.index].rename(NAMES).reset_index()
            )
        return tables | super()._more_tables()
