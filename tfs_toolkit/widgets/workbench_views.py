"""The ways in which the workbench can show a result."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.experiments.comparison import JUDGE_NAMES, METRICS, Comparison
from tfs_toolkit.experiments.page import effects_section, report_page

Views = dict[str, Callable[[], str]]  # from a name to what makes its HTML


def views_of(result: Any, evaluation: Any) -> tuple[Views, pd.DataFrame, str | None]:
    """The views, the table to download, and the report if there is one."""
    if isinstance(result, Comparison):
        views: Views = {"Overview": result._repr_html_, "What each picked": partial(_picks, result)}
        views |= {name: partial(_drawn, result, metric) for metric, name in METRICS.items()}
        views[f"Judged by {JUDGE_NAMES['trees']}"] = partial(_drawn, result, judge="trees")
        return views, result.to_frame(), None

    views = {"The picks": result._html}
    if evaluation is not None:
        views["On new rows"] = evaluation._repr_html_
    if not hasattr(result, "focus_"):
        views["Relevance against redundancy"] = partial(_drawn, result, "redundancy")
    elif result.selected_:
        if result.likelihood == "categorical":
            views["Odds ratios"] = lambda: "".join(effects_section(result))
        views["F1 against cost"] = partial(_drawn, result, "cost")
        for step, feature in enumerate(result.selected_, start=1):
            views[f"Why {step}. {feature}"] = partial(_drawn, result, "step", step)
    return views, result.path_.reset_index(), report_page(result, evaluation)


def _picks(result: Comparison) -> str:
    size = min(5, result.runs["features"].max())
    table = result.picks(size).map("{:.0%}".format).rename_axis(columns=None).reset_index()
    about = f"The share of splits in which a feature was among a method's first {size}."
    return f"<p>{about}</p>{table.to_html(index=False)}"


def _drawn(result: Any, *arguments: Any, **options: Any) -> str:
    return tfs.charts.image(result.chart(*arguments, **options))
