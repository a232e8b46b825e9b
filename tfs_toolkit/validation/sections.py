"""Parts of a report, as HTML. The workbench shows them one at a time."""

import re
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from tfs_toolkit import charts
from tfs_toolkit.experiments.comparison import Comparison
from tfs_toolkit.tables.labels import labels_for
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.notes import Note
from tfs_toolkit.validation.evaluation import Evaluation
from tfs_toolkit.validation.html import SECTIONS


@dataclass(frozen=True)
class Names:
    """Puts the columns' labels in place of their names."""

    labels: dict[Any, str]

    @staticmethod
    def of(subject: Any, given: Any = None) -> "Names":
        """From the table's labels, then the model's `labels_`, then those given."""
        known = dict(getattr(subject, "_known_labels", {}))
        known |= getattr(subject, "labels_", {}) | dict({} if given is None else given)
        return Names(labels_for(known, known))

    def __call__(self, name: Any) -> str:
        return self.labels.get(name, str(name))

    def frame(self, frame: pd.DataFrame, column: str = "feature") -> pd.DataFrame:
        return frame.assign(**{column: list(map(self, frame[column]))})

    def note(self, note: str) -> str:
        """Notes quote the names of columns."""
        quoted = {show(name): show(text) for name, text in self.labels.items() if name != text}
        text = re.sub(r"(?<!\w)'[^']*'", lambda found: quoted.get(found[0], found[0]), note)
        return Note(text, getattr(note, "kind", "other"))

    def selector(self, selector: Any) -> Any:
        """A copy that is fit only for its path and its charts."""
        shown = copy(selector)
        shown.selected_ = list(map(self, selector.selected_))
        if hasattr(selector, "path_"):
            shown.path_ = self.frame(selector.path_)
        if hasattr(selector, "_result"):
            names = list(map(self, selector._result.names))
            shown._result = replace(selector._result, names=names, _path=shown.path_)
        return shown


def shares(result: Comparison, names: Names) -> str:
    """How often each method picked each feature."""
    size = min(5, result.runs["features"].max())
    table = result.picks(size).map("{:.0%}".format).rename_axis(columns=None).reset_index()
    return SECTIONS.shares(names.frame(table), size)


def performance(model: Any, result: Any, names: Names, notes: bool = True) -> str:
    """The figures of an evaluation or a validation, under a heading that says which it is."""
    drawn = [result.chart(kind) for kind in result._kinds]
    display = result._display()._replace(notes=list(map(names.note, result.notes)))
    if not isinstance(result, Evaluation):
        facts = {name: fact for name, fact in result._about.items() if name != "Columns"}
        return SECTIONS.validation(
            display, drawn, facts, result.apparent, names.frame(result.participants)
        )
    if len(result.picks):
        drawn.append(replace(result, picks=result.picks.rename(names)).chart("picks"))
    ranked = len(model.selected_) if hasattr(model, "relevance_") else None
    cut_short = len(model.selected_) > result.sizes.max()
    return SECTIONS.evaluation(display, drawn, notes, ranked, cut_short, result._splitter)


def steps(selector: Any) -> str:
    """The path, which a loaded model lacks."""
    if not hasattr(selector, "path_") or not selector.selected_:
        return ""
    kinds = ["scores", "redundancy"]
    if not hasattr(selector, "relevance_"):
        kinds = ["path"] if selector.costs is None else ["path", "cost"]
    return SECTIONS.steps(selector._display(), list(map(selector.chart, kinds)))


def effects(model: Any, names: Names, all_levels: bool = False) -> str:
    """The odds ratios or the differences, or nothing if the model has none."""
    if not model._has_odds or not model.selected_:
        return ""
    table = names.frame(model.effects(all_levels=all_levels))
    drawn = [charts.odds_chart(table, model._effects_title)]
    if len(model._model.encoding.curves.feature) and len(curves := model._effects.curves(0.95)):
        drawn.append(charts.curves_chart(names.frame(curves), model._effects_title))
    return SECTIONS.effects(table, _rounded, drawn)


def substitutes(model: Any, names: Names) -> str:
    if not hasattr(model, "substitutes") or not model.selected_:
        return ""
    table = model.substitutes()
    table = table.assign(substitute=table["substitute"].astype(object).fillna("(none)"))
    table = names.frame(names.frame(table), "substitute")
    percent = {
        name: table[name].map("{:.0%}".format, na_action="ignore") for name in ("kept", "overlap")
    }
    table["by_absence"] = table["by_absence"].map({True: "yes", False: ""})
    return SECTIONS.substitutes(table.assign(**percent).round({"loss": 1, "auc_loss": 3}))


def card(model: Any, names: Names, all_levels: bool = False) -> str:
    """The card of points, or why there is none."""
    if not hasattr(model, "focus_") or not model.selected_:
        return ""
    try:
        found = model.points(all_levels)
    except ValueError as reason:
        return SECTIONS.paragraphs([str(reason)])
    return SECTIONS.card(found._display(names))


def equation(model: Any, names: Names, all_levels: bool = False) -> str:
    """The equation, or why there is none."""
    try:
        table = model.equation(all_levels)
    except ValueError as reason:
        return SECTIONS.paragraphs([str(reason)])
    table = names.frame(table).fillna({"level": ""}).dropna(axis=1, how="all")
    return SECTIONS.equation(table, "{:.8g}".format, model.threshold_)


def _rounded(x: float) -> str:
    return f"{x:,.0f}" if 100 <= abs(x) < 1e9 else f"{x:#.3g}"
