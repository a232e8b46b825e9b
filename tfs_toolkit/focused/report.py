"""A finished selection, as tables and in words."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.focused.contest import Contest
from tfs_toolkit.focused.heldout import FIGURES
from tfs_toolkit.focused.path import Limits, Path
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.quality import likely_leaks

STOP_REASONS = {
    "max_features": "max_features was reached",
    "evidence": "no remaining feature has enough evidence",
    "thresholds": "all the thresholds are met",
    "budget": "the budget buys nothing more of use",
    "exhausted": "no usable feature remains",
}


class Report:
    """The selector's results, and how they show themselves."""

    focus_: Any
    focus_count_: int
    device_: str
    notes_: list[str]

    def _record(self, problem: Problem, path: Path, n_splits: int) -> None:
        labels = pd.Series(problem.table.labels, dtype=object).to_numpy()
        self.selected_ = labels[path.picked].tolist()
        self.curved_ = [self.selected_[step] for step in path.curves.feature]
        self.stop_reason_ = path.stop_reason
        self._n_splits = n_splits

        steps = pd.RangeIndex(1, len(path.picked) + 1, name="step")
        self.path_ = pd.DataFrame(path.rows, steps, [*FIGURES, "elbo", "cost"], dtype=float)
        self.path_.insert(0, "feature", labels[path.picked])

        rows = [
            (step, labels[feature], *figures)
            for step, contest in enumerate(path.contests, start=1)
            for feature, *figures in zip(*(part.tolist() for part in contest), strict=True)
        ]
        self.candidates_ = pd.DataFrame(rows, columns=["step", *Contest._fields])
        self.scores_ = np.zeros(len(labels))
        self.scores_[path.picked] = [contest.gain[0] for contest in path.contests[: len(steps)]]

    def _sentences(self) -> list[str]:
        if self._n_splits > 1:
            figures = f"Figures come from repeating the whole search in {self._n_splits} splits."
        else:
            figures = (
                "Figures come from held-out rows." if self._n_splits else "No rows were held out."
            )
        return [
            f"Focus: {show(self.focus_)} ({self.focus_count_:,} rows). "
            f"Picked {len(self.selected_)} on the {self.device_.upper()}, "
            f"and stopped because {STOP_REASONS[self.stop_reason_]}.",
            *([figures] if self.selected_ else []),
            *(f"Note: {note}" for note in self.notes_),
        ]

    def _table(self) -> pd.DataFrame:
        path = self.path_.assign(feature=list(map(str, self.selected_))).dropna(axis=1, how="all")
        return path.round(3).round({"elbo": 1}).reset_index()

    def summary(self, table: bool = True) -> str:
        """The focus, the reason for stopping, any notes and the path, as text."""
        check_is_fitted(self)
        path = ["", self._table().to_string(index=False)] if table and self.selected_ else []
        return "\n".join([*self._sentences(), *path])

    def chart(self) -> Any:
        """The path as an Altair chart, which `.save("path.png")` writes to a file."""
        from tfs_toolkit.charts import path_chart  # Altair is slow to import

        check_is_fitted(self)
        return path_chart(self.path_, title=f"Features for {self.focus_}")

    def _html(self) -> str:
        from tfs_toolkit.charts import to_html

        return to_html(self._sentences(), self._table(), self.chart())


def result_notes(
    problem: Problem, path: Path, limits: Limits, unusable: dict[int, str]
) -> list[str]:
    """Likely leaks, and whatever else the user should know before trusting the picks."""
    is_focus = problem.outcome.codes == 0
    notes = likely_leaks(problem.table, is_focus, path.picked, unusable)
    if not path.picked:
        notes.append("Nothing was picked, so predictions ignore X.")
    if limits.has_thresholds and path.stop_reason != "thresholds":
        notes.append("The thresholds were not all met.")
    if is_focus.sum() < 20:
        notes.append(f"With only {is_focus.sum()} focus rows, the picks and figures are rough.")
    return notes
