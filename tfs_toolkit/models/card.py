"""A card of whole points, for the bedside."""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from tfs_toolkit.display import Display, Displayed
from tfs_toolkit.models.effects import Effects


class Item(NamedTuple):
    """One pick's points."""

    cuts: np.ndarray | None  # a number's bands start at these. None for levels
    points: np.ndarray  # for each band or level, then for any other level, then for a blank

    def score(self, x: np.ndarray, blank: np.ndarray) -> np.ndarray:
        answer = x if self.cuts is None else np.searchsorted(self.cuts, x, "right")
        return self.points[np.select([blank, np.isnan(x)], [-1, -2], answer).astype(int)]


class Points(NamedTuple):
    """The log odds of a row are intercept + per_point x its total."""

    items: list[Item]
    intercept: float
    per_point: float
    model_auc: float  # both on the training rows
    card_auc: float


class Card(Displayed):
    """What `points()` gives: add up a patient's points, and look up the risk.

    Attributes
    ----------
    table : DataFrame
        A row for each `feature` and `answer`, with its `points`. A pick that is worth under half
        a point is left out.
    risks : DataFrame
        The `risk` for each total of `points`.
    """

    def __init__(self, points: Points, model: Any, all_levels: bool) -> None:
        self._points, self._owner = points, copy(model)  # the selector may be fitted again
        lines = [
            (model.selected_[j], *line)
            for j, item in enumerate(points.items)
            if item.points.any()
            for line in _lines(model._effects, j, item, all_levels)
        ]
        self.table = pd.DataFrame(lines, columns=["feature", "answer", "points"])
        totals = np.arange(1 + sum(item.points.max() for item in points.items))
        risks = expit(points.intercept + points.per_point * totals)
        self.risks = pd.DataFrame({"points": totals, "risk": risks})

    def score(self, X: Any) -> np.ndarray:
        """Each row's total points."""
        used = [j for j, item in enumerate(self._points.items) if item.points.any()]
        values, blank = self._owner._read(X, used)
        items = [self._points.items[j] for j in used]
        return sum(map(Item.score, items, values, blank), np.zeros(values.shape[1], int))

    def risk(self, X: Any) -> np.ndarray:
        """Each row's risk, from the table."""
        return self.risks["risk"].to_numpy()[self.score(X)]

    def chart(self) -> Any:
        """The risk against the total, as an Altair chart."""
        from tfs_toolkit.charts import points_chart  # Altair is slow to import

        return points_chart(self.risks, f"The risk of {self._owner._subject}")

    def _display(self, label: Callable[[Any], str] | None = None) -> Display:
        sentences = [
            f"Add up the points, and read off the risk of {self._owner._subject}.",
            f"On the training rows the card's AUC is {self._points.card_auc:.3f}, and the "
            f"model's {self._points.model_auc:.3f}.",
        ]
        names = list(map(label or self._owner.labels_.get, self.table["feature"]))
        risks = {"Risks": self._risks_in_words()}
        return Display(sentences, self.table.assign(feature=names), self.chart, (), risks, None)

    def _risks_in_words(self) -> pd.DataFrame:
        """Totals whose risks round alike share a line."""

        def percent(risk: float) -> str:
            ends = "under 0.1%" if risk < 0.001 else "over 99%" if risk > 0.99 else ""
            return ends or f"{risk:.{int(risk < 0.095)}%}"

        by_risk = self.risks["points"].groupby(self.risks["risk"].map(percent), sort=False)
        spans = by_risk.agg(lambda s: " to ".join(map(str, dict.fromkeys([s.min(), s.max()]))))
        return spans.reset_index()[["points", "risk"]]


def _lines(effects: Effects, j: int, item: Item, all_levels: bool) -> Iterator[tuple[str, int]]:
    """Each answer in words, and its points."""
    column, marks = effects.model.encoding.columns[j], effects.marks[j]
    if item.cuts is None:
        names = effects.levels_to_offer(j, all_levels, "A card")
        named = [k for k in names if k in effects.usual_levels(j)]
        yield from ((names[k], item.points[k]) for k in named)
        if len(named) < len(column.levels):
            yield "any other", item.points[-2]
    elif not marks.step and len(marks.values) == len(item.cuts) + 1:
        yield from zip((marks.name(column, x) for x in marks.values), item.points, strict=False)
    else:
        ends = [None, *(marks.name(column, cut) for cut in item.cuts), None]
        for (low, high), points in zip(pairwise(ends), item.points, strict=False):
            yield _band(low, high, column.kind == "date"), points
    yield "not known", item.points[-1]


def _band(low: str | None, high: str | None, is_date: bool) -> str:
    under, more = ("before", "later") if is_date else ("under", "more")
    if low:
        return f"{low} to {under} {high}" if high else f"{low} or {more}"
    return f"{under} {high}" if high else "any value"
