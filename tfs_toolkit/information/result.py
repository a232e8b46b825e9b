"""Results that show themselves: a ranking, a matrix of information, and a partition."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tfs_toolkit.display import Display, Displayed
from tfs_toolkit.information.ranking import Pick
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.privacy import HIDDEN

_CORNER = 10  # rows and columns of a frame that are shown beside its chart


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Displayed):
    """Unpacks as `idx, scores`, and shows itself in a notebook.

    Attributes
    ----------
    idx : ndarray
        The predictors' positions, from 0, best first.
    scores, relevance : ndarray of shape (predictors,)
        In column order, in nats.
    names : list
        The predictors' labels, in column order.
    notes : list of str
        What was noticed in the data, such as a likely leak.
    """

    idx: np.ndarray
    scores: np.ndarray
    relevance: np.ndarray
    names: list[Hashable]
    unusable: list[int]
    notes: list[str]
    _path: pd.DataFrame
    _about: dict[str, str]

    @staticmethod
    def of(
        names: list[Hashable],
        picks: list[Pick],
        relevance: np.ndarray,
        unusable: list[int],
        criterion: str,
        notes: list[str],
        about: dict[str, str],
    ) -> "Ranking":
        steps = pd.RangeIndex(1, len(picks) + 1, name="step")
        path = pd.DataFrame(picks, steps, Pick._fields, dtype=float)
        idx, scores = path["feature"].to_numpy(int), np.zeros(len(names))
        scores[idx] = path["score"]
        path["feature"] = pd.Series(names, dtype=object).to_numpy()[idx]
        path = path.rename(columns={"criterion": criterion})
        return Ranking(idx, scores, relevance, names, unusable, notes, path, about)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.idx, self.scores))

    def __getitem__(self, position: int) -> np.ndarray:
        return (self.idx, self.scores)[position]

    def to_frame(self) -> pd.DataFrame:
        """A row for each step: feature, relevance, redundancy, the criterion, and score.

        Features that show no dependence never compete, so their redundancy is left empty.
        """
        return self._path.copy()

    def _display(self) -> Display:
        lead = f"Ranked {len(self.idx):,} of {len(self.names):,} features. Figures are in nats."
        if np.isinf(self._path.get("miq", 0)).any():
            lead += " An MIQ of inf is a feature with no redundancy: the most relevant goes first."
        path = self._path.assign(feature=[str(self.names[j]) for j in self.idx])
        return Display([lead], path.round(3).reset_index(), self.chart, self.notes)

    def summary(self, table: bool = True, max_rows: int | None = None) -> str:
        """Any notes, and the ranking, as text."""
        return self._display().text(table, na_rep="", max_rows=max_rows)

    def chart(self, kind: str = "scores") -> Any:
        """An Altair chart of the "scores", or of relevance against "redundancy"."""
        from tfs_toolkit.charts import information, score_chart  # Altair is slow to import

        if kind not in ("scores", "redundancy"):
            raise ValueError(f'kind must be "scores" or "redundancy", not {show(kind)}.')
        return (score_chart if kind == "scores" else information.redundancy_chart)(self._path)

    def __repr__(self) -> str:
        return self.summary(max_rows=60)


class InformationMatrix(pd.DataFrame):
    """A DataFrame of the nats in each pair of columns. Frames derived from it are plain ones."""

    def chart(self) -> Any:
        """The matrix as an Altair heat map."""
        from tfs_toolkit.charts.information import matrix_chart

        return matrix_chart(self)

    def _repr_html_(self) -> str | None:
        if not self.index.equals(self.columns):  # it has been changed in place
            return super()._repr_html_()
        corner = self.iloc[:_CORNER, :_CORNER].round(3).rename(index=str, columns=str)
        sentence = "Mutual information, in nats."
        if len(self) > _CORNER:
            sentence += f" The table shows the first {_CORNER} of {len(self):,} features."
        table = corner.reset_index(names="", allow_duplicates=True)
        return Display([sentence], table, self.chart).html()


class Partition(pd.DataFrame):
    """A DataFrame with a row for each cell. Frames derived from it are plain ones."""

    _metadata: ClassVar = ["_picture"]
    _picture: tuple[pd.DataFrame, ...]  # the arguments of `partition_chart`, which hold no rows

    def chart(self) -> Any:
        """The cells over a scatter plot of binned counts, as an Altair chart."""
        from tfs_toolkit.charts.information import partition_chart

        return partition_chart(*self._picture)

    def _shown(self) -> pd.DataFrame:
        """The cells, with only the levels that the chart names."""
        shown, axes = pd.DataFrame(self, copy=True), self._picture[2]
        for side, levels in axes.loc[axes["kind"] == "category", "levels"].items():
            for name, bounds in shown.filter([f"{side}_low", f"{side}_high"]).items():
                shown[name] = bounds.where(bounds.isin(levels) | bounds.isna(), HIDDEN)
        return shown

    def __repr__(self) -> str:
        return repr(self._shown())

    def _repr_html_(self) -> str:
        sentence = "The cells of the partition. Their nats add up to the mutual information."
        if len(self) > _CORNER:
            sentence += f" The table shows the first {_CORNER} of {len(self):,}."
        return Display([sentence], self._shown().head(_CORNER), self.chart).html()
