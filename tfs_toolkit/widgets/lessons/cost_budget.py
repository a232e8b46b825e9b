"""What a budget buys: the selector is fitted once for each, and ranks by gain per added cost."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.charts.style import BLUE
from tfs_toolkit.widgets.lessons.inputs import table_or_default
from tfs_toolkit.widgets.lessons.marks import rate_lines
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

MOST_BUDGETS = 8


def invented_price(name: str) -> int:
    """The breast cancer data come without prices."""
    return 3 if name.startswith("worst") else 2 if name.endswith("error") else 1


def choose_budgets(selector: Any) -> list[float]:
    """Multiples of the lowest price, up to what a selector with no budget spent."""
    prices = selector.candidates_["cost"]
    if not selector.selected_ or not (bill := selector.path_["cost"].iloc[-1]):
        raise ValueError("With no budget the selector spends nothing, so a budget changes nothing.")
    lowest = prices[prices > 0].min()
    multiples = np.ceil(np.geomspace(1, bill / lowest, MOST_BUDGETS).round(6))
    return [float(f"{lowest * multiple:.12g}") for multiple in np.unique(multiples)]


def compute(fit: Callable, budgets: list[float], budget: float) -> Scene:
    ends = {limit: fit(limit).path_[["fn_rate", "fp_rate"]].tail(1) for limit in budgets}
    curve = pd.concat(ends, names=["limit", "step"]).reset_index().drop(columns="step")
    path = fit(budget).path_
    bill = path["cost"].to_numpy()
    bought = pd.DataFrame({"feature": list(map(str, path["feature"])), "bill": bill})
    bought["price"] = np.diff(bill, prepend=0)

    sentence = f"A budget of {budget:g} buys nothing of use."
    if len(path):
        end = path.iloc[-1]
        sentence = (
            f"Of a budget of {budget:g}, the selector spends {end.cost:g}. It misses "
            f"{end.fn_rate:.1%} of the focus rows, and wrongly calls {end.fp_rate:.1%} of the rest."
        )
    place = [budgets.index(limit) for limit in curve["limit"]]
    frames = {"bought": bought, "curve": curve.assign(place=place)}
    return Scene(sentence, frames)


def chart(budgets: list[float]) -> alt.HConcatChart:
    money = alt.Scale(domain=[0, budgets[-1]], nice=False)
    basket = (
        layer("bought")
        .transform_window(pick="row_number()")
        .transform_calculate(before="datum.bill - datum.price")
        .mark_bar(
            color=BLUE, stroke=BLUE, height={"band": 0.6}
        )  # the stroke keeps a free feature in sight
        .encode(
            alt.X("before:Q", title="The bill so far (units of cost)", scale=money),
            alt.Y("feature:N", title=None, sort=alt.EncodingSortField("pick", "min")).axis(
                labelLimit=150, minExtent=150
            ),
            x2="bill:Q",
            tooltip=["feature:N", "price:Q", "bill:Q"],
        )
        .properties(width=200, height=260, title="What is bought, in order")
    )
    limit = alt.X("limit:Q", title="Budget (units of cost)", scale=money)
    curve = rate_lines(
        "curve", limit, f"datum.place == indexof({budgets}, budget)", errors_only=True
    )
    return basket | curve.properties(width=240, height=260, title="On held-out rows")


def cost_budget(
    X: Any = None,
    y: Any = None,
    costs: Any = None,
    *,
    focus: Any = None,
    panels: Mapping | None = None,
) -> Explorer:
    """A cost budget against the features that it buys, and how well they do.

    Parameters
    ----------
    X, y : a table and its class labels, optional
        By default, the breast cancer data, with invented prices.
    costs, focus, panels : optional
        As for `TargetFocusedSelector`.
    """
    hint = "Cheap features come first, unless a dear one is worth its price. Where would you stop?"
    built_in, (X, y) = X is None, table_or_default(X, y, "breast_cancer")
    if built_in and costs is None:
        costs = {name: invented_price(name) for name in X}
        hint += " The prices are invented: 1 for a mean, 2 for an error and 3 for a worst value."

    @cache
    def fit(budget: float | None) -> Any:
        first = budget is None  # it comes before any widget, so it shows its own progress
        selector = tfs.TargetFocusedSelector(
            focus, budget=budget, costs=costs, panels=panels, progress=first, random_state=0
        )
        return selector.fit(X, y)

    budgets = choose_budgets(fit(None))
    return Explorer(
        "What a budget buys",
        hint,
        {"budget": Control("Budget", budgets, budgets[len(budgets) // 2])},
        partial(compute, fit, budgets),
        chart(budgets),
        chores=[partial(fit, budget) for budget in budgets],
    )
