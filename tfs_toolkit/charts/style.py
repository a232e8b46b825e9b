"""What the charts share."""

import json

import altair as alt
import pandas as pd

BLUE = "#0072B2"  # the colours are Okabe and Ito's, which colour-blind readers can tell apart


def _literal(text: str | list[str]) -> str:
    """Users' text as a Vega expression with no "<", which could end the script of a saved page."""
    return json.dumps(text).replace("<", r"\u003c")


def numbered_rows(frame: pd.DataFrame) -> tuple[alt.Chart, alt.Y]:
    """A chart with a row for each `feature`, and the axis that reads "1. name", "2. name", ..."""
    labels = [f"{step}. {feature}" for step, feature in enumerate(frame["feature"], start=1)]
    data = (
        frame.drop(columns="feature").reset_index(drop=True).assign(step=range(1, len(frame) + 1))
    )
    chart = alt.Chart(data, width=260, height=alt.Step(26))
    axis = alt.Y("pick:N", sort=alt.EncodingSortField("step", op="min"), title=None)
    return chart.transform_calculate(pick=f"{_literal(labels)}[datum.step - 1]"), axis


def heading(title: str, subtitle: str) -> alt.Title:
    return alt.Title(alt.ExprRef(_literal(title)), subtitle=subtitle, anchor="start")
