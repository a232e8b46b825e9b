"""Charts of how well new rows were predicted."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import altair as alt
import pandas as pd

from tfs_toolkit.charts.posterior import interval_chart
from tfs_toolkit.charts.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    first_rows,
    heading,
    literal,
    named_rows,
    whole_numbers,
)

_SIZE: dict[str, Any] = {"width": 260, "height": 260}
_DASHED: dict[str, Any] = {"color": GREY, "strokeDash": [3, 3], "strokeWidth": 1}
Curves = Mapping[str, pd.DataFrame]  # for the model, and then for each rival


def side_by_side(charts: list[Any]) -> Any:
    """Two to a row, each with its own legend."""
    if len(charts) == 1:
        return charts[0]
    described = " ".join(chart.description for chart in charts)
    grid = alt.concat(*charts, columns=2, spacing=40, description=described)
    return grid.resolve_scale(color="independent")


def calibration_chart(bins: pd.DataFrame, title: str, risks: bool = True) -> Any:
    """The `observed` mean, between `low` and `high`, against the `predicted` one."""
    values = bins[["predicted", "low", "high"]].stack()
    ends = [0, min(1.0, 1.1 * float(values.max()))] if risks else [values.min(), values.max()]
    shared: dict[str, Any] = {"scale": alt.Scale(domain=ends), "axis": alt.Axis(tickCount=5)}
    x = alt.X("predicted:Q", title="Predicted probability" if risks else "Predicted", **shared)
    y: dict[str, Any] = {"title": "Observed share of events" if risks else "Observed", **shared}
    tooltip = [alt.Tooltip(f"{name}:Q", format=".3g") for name in ("predicted", "observed", "rows")]
    base = alt.Chart(bins, **_SIZE).encode(x=x, tooltip=tooltip)
    ideal = alt.Chart(pd.DataFrame({"predicted": ends})).encode(x=x, y=alt.Y("predicted:Q", **y))
    return alt.layer(
        ideal.mark_line(**_DASHED),
        base.mark_rule(color=BLUE).encode(y=alt.Y("low:Q", **y), y2="high:Q"),
        base.mark_circle(color=BLUE, size=55, opacity=1).encode(y=alt.Y("observed:Q", **y)),
    ).properties(
        title=heading(title, "With 95% intervals. The diagonal is ideal."),
        description="What was observed, against what was predicted.",
    )


def _lines(curves: Curves, x: alt.X, y: alt.Y) -> alt.Chart:
    """A line through each frame's rows, in their order. A rival without one keeps its colour."""
    colour = dict(zip(curves, cycle([BLUE, ORANGE, GREEN, RED, PINK, SKY])))
    curves = {name: frame for name, frame in curves.items() if frame is not None}
    names = list(curves)
    data = pd.concat([frame.assign(number=k) for k, frame in enumerate(curves.values())])
    colours = alt.Scale(domain=alt.ExprRef(literal(names)), range=[colour[name] for name in names])
    legend = alt.Legend(orient="bottom", columns=2, labelLimit=130) if len(names) > 1 else None
    return (
        alt.Chart(data.reset_index(drop=True).reset_index().round(4), **_SIZE)
        .transform_calculate(name=f"{literal(names)}[datum.number]")
        .mark_line(clip=True)
        .encode(
            x=x.axis(tickCount=5),
            y=y.axis(tickCount=5),
            order="index:Q",
            color=alt.Color("name:N", title=None, scale=colours, legend=legend),
            tooltip=["name:N", "threshold:Q"],
        )
    )


def roc_chart(curves: Curves) -> Any:
    """The `sensitivity` against one less the `specificity`."""
    start = pd.DataFrame({"sensitivity": [0.0], "specificity": [1.0]})
    from_the_corner = {
        name: pd.concat([start, frame]).eval("alarms = 1 - specificity")
        for name, frame in curves.items()
    }
    x = alt.X("alarms:Q", title="1 - specificity").scale(domain=[0, 1])
    y = alt.Y("sensitivity:Q", title="Sensitivity").scale(domain=[0, 1])
    chance = alt.Chart(pd.DataFrame({"alarms": [0, 1], "sensitivity": [0, 1]})).encode(x, y)
    return alt.layer(chance.mark_line(**_DASHED), _lines(from_the_corner, x, y)).properties(
        title=heading("ROC curve", "The diagonal is chance."),
        description="The share of events found, against the share of others who are called.",
    )


def precision_recall_chart(curves: Curves) -> Any:
    """The `ppv` against the `sensitivity`. Calling everyone gives the last point."""
    x = alt.X("sensitivity:Q", title="Sensitivity (recall)").scale(domain=[0, 1])
    y = alt.Y("ppv:Q", title="PPV (precision)").scale(domain=[0, 1])
    share = next(iter(curves.values()))["ppv"].iloc[-1]
    chance = alt.Chart().mark_rule(**_DASHED).encode(y=alt.datum(share))
    return alt.layer(chance, _lines(curves, x, y)).properties(
        title=heading("Precision and recall", "The dashed line is chance."),
        description="The share of calls that are right, against the share of events found.",
    )


def decision_chart(curves: Curves) -> Any:
    """The `net_benefit` against the `threshold`, for as long as the model has much of any."""
    first = next(iter(curves.values()))
    top = max(float(first["net_benefit"].max()), float(first["treat_all"].max()), 1e-3)
    last = first["threshold"][first["net_benefit"] > 0.03 * top].to_numpy().max(initial=0.05)
    x = alt.X("threshold:Q", title="Risk at which one would act").scale(
        domain=[0, min(1, 1.2 * last)], nice=False
    )
    y = alt.Y("net_benefit:Q", title="Net benefit").scale(
        domain=[-0.1 * top, 1.1 * top], nice=False
    )
    everyone = alt.Chart(first.assign(net_benefit=first["treat_all"]).round(4)).encode(x, y)
    return alt.layer(
        alt.Chart().mark_rule(color=GREY).encode(y=alt.datum(0)),
        everyone.mark_line(clip=True, **_DASHED),
        _lines(curves, x, y),
    ).properties(
        title=heading("Decision curve", "Dashed: act for everyone. Zero: for no one."),
        description="The net benefit of acting on the model, at each threshold of risk.",
    )


def subgroups_chart(figures: pd.DataFrame, name: str, overall: float) -> Any:
    """One figure's `estimate`, between `low` and `high`, for each subgroup in the index."""

    def x(field: str) -> alt.X:
        return alt.X(field, title=name).scale(zero=False, padding=8).axis(tickCount=5)

    frame, subtitle = figures.rename(columns={"estimate": "middle"}), "The dashed line is all rows."
    return interval_chart(frame, list(frame.index), x, overall, "By subgroup", subtitle)


def points_chart(risks: pd.DataFrame, title: str) -> Any:
    """The `risk` at each total of `points`."""
    x = alt.X("points:Q", title="Total points").axis(whole_numbers(len(risks) - 1))
    y = alt.Y("risk:Q", title="Risk").axis(format="%")
    return (
        alt.Chart(risks, width=300, height=200)
        .mark_line(color=BLUE, point={"color": BLUE, "size": 15})
        .encode(x, y, tooltip=["points:Q", alt.Tooltip("risk:Q", format=".1%")])
        .properties(title=heading(title, "By the card."), description="The risk at each total.")
    )


def stability_chart(shares: pd.Series, title: str) -> Any:
    """How often each feature was picked."""
    base, rows = named_rows(
        shares.head(20).rename("share").to_frame(), list(map(str, shares.index))
    )
    x = (
        alt.X("share:Q", title="Share of fits that picked it")
        .scale(domain=[0, 1])
        .axis(format="%", tickCount=5)
    )
    return (
        base.mark_bar(color=BLUE)
        .encode(x=x, y=rows, tooltip=["pick:N", alt.Tooltip("share:Q", format=".0%")])
        .properties(
            title=heading(title, "Each fit saw different rows." + first_rows(len(shares), 20)),
            description="The share of the cross-validation's fits that picked each feature.",
        )
    )
