"""Charts of a selection's steps: what each cost, and why it won."""

from typing import Any

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import BLUE, GREY, first_rows, heading, named_rows, numbered_rows


def cost_chart(path: pd.DataFrame, title: str) -> Any:
    """F1 or R squared on held-out rows against the bill so far, or with no such rows, the ELBO."""
    field, label = ("r2", "R squared") if "r2" in path else ("f1", "F1 (0 to 1)")
    if path[field].isna().all():
        field, label = "elbo", "ELBO (nats)"
    base, _ = numbered_rows(path[["feature", "cost", field]])
    base = base.properties(width=480, height=280).encode(
        x=alt.X("cost:Q", title="Cost so far").scale(padding=20, domainMin=0),
        y=alt.Y(f"{field}:Q", title=label).scale(zero=False, padding=20),
        order="step:Q",
        tooltip=["pick:N", "cost:Q", alt.Tooltip(f"{field}:Q", title=label, format=".3f")],
    )
    return alt.layer(
        base.mark_line(interpolate="step-after", color=BLUE),
        base.mark_circle(size=230, opacity=1, color=BLUE),
        base.mark_text(color="white", fontSize=10).encode(text="step:Q"),
    ).properties(
        title=heading(
            title, "What each budget buys. The numbers are the steps." + first_rows(len(path))
        ),
        description=f"{label} against the cost of the picks so far.",
    )


def step_chart(contest: pd.DataFrame, fields: dict[str, str], title: str) -> Any:
    """A step's winner above the runners-up, with a panel for each of `fields`."""
    contest = contest.head(10)
    forms = contest["curved"].map({True: " (curved)", False: ""})
    labels = [f"{name}{form}" for name, form in zip(contest["feature"], forms, strict=True)]
    base, rows = named_rows(contest[list(fields)], labels)
    colour = alt.condition("datum.step == 1", alt.value(BLUE), alt.value("#B0B0B0"))
    panels = [
        base.properties(width=170)
        .mark_bar(stroke=GREY, strokeWidth=0.3)
        .encode(
            x=alt.X(f"{field}:Q", title=label).axis(tickCount=4),
            y=rows if field == "gain" else rows.axis(None),
            color=colour,
            tooltip=["pick:N", alt.Tooltip(f"{field}:Q", title=label, format=".3g")],
        )
        for field, label in fields.items()
    ]
    rule = "value" if "value" in fields else "gain"
    rule += " per added cost, among those with enough evidence" * ("cost" in fields)
    return alt.hconcat(*panels).properties(
        title=heading(title, f"The blue candidate leads the runners-up in {rule}."),
        description="Each candidate's gain and evidence at one step of the search.",
    )
