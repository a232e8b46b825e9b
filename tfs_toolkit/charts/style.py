"""What the charts share."""

import json

import altair as alt
import pandas as pd

BLUE = "#0072B2"  # the colours are Okabe and Ito's, which colour-blind readers can tell apart
ORANGE, GREEN, RED, PINK, SKY, GREY = "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#555555"
RATES = {
    "f1": ("F1", "#009E73"),
    "fn_rate": ("False-negative rate", "#D55E00"),
    "fp_rate": ("False-positive rate", "#CC79A7"),
}


def literal(text: str | list[str]) -> str:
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
    return chart.transform_calculate(pick=f"{literal(labels)}[datum.step - 1]"), axis


def heading(title: str, subtitle: str) -> alt.Title:
    return alt.Title(alt.ExprRef(literal(title)), subtitle=subtitle, anchor="start")
