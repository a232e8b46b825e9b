"""Charts of a cross-validation."""

from typing import Any

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import BLUE, GREY, first_rows, heading, named_rows


def calibration_chart(bins: pd.DataFrame, title: str) -> Any:
    """The `observed` share of events, between `low` and `high`, against the `predicted` one."""
    top = min(1.0, 1.1 * float(bins[["predicted", "high"]].to_numpy().max()))
    shared: dict[str, Any] = {"scale": alt.Scale(domain=[0, top]), "axis": alt.Axis(tickCount=5)}
    x = alt.X("predicted:Q", title="Predicted probability", **shared)
    y: dict[str, Any] = {"title": "Observed share of events", **shared}
    tooltip = [alt.Tooltip(f"{name}:Q", format=".3g") for name in ("predicted", "observed", "rows")]
    base = alt.Chart(bins.round(5), width=260, height=260).encode(x=x, tooltip=tooltip)
    ideal = alt.Chart(pd.DataFrame({"predicted": [0, top]})).encode(
        x=x, y=alt.Y("predicted:Q", **y)
    )
    return alt.layer(
        ideal.mark_line(color=GREY, strokeDash=[3, 3], strokeWidth=1),
        base.mark_rule(color=BLUE).encode(y=alt.Y("low:Q", **y), y2="high:Q"),
        base.mark_circle(color=BLUE, size=55, opacity=1).encode(y=alt.Y("observed:Q", **y)),
    ).properties(
        title=heading(title, "Held-out rows, with 95% intervals. The diagonal is ideal."),
        description="How often the focus class occurred, against how likely it was said to be.",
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
