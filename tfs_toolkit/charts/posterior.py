"""Charts of what a model has learned."""

from collections.abc import Callable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tfs_toolkit.charts.style import (
    BLUE,
    GREY,
    first_rows,
    heading,
    literal,
    named_rows,
    whole_numbers,
)


def interval_chart(
    frame: pd.DataFrame,
    labels: list[str],
    x: Callable[[str], alt.X],
    neutral: float,
    title: str,
    subtitle: str,
) -> Any:
    """A row for each label: a point at `middle`, and a line from `low` to `high`."""
    base, rows = named_rows(frame[["middle", "low", "high"]], labels)
    tooltip: list[Any] = [
        "pick:N",
        *(alt.Tooltip(f"{end}:Q", format=".3g") for end in ("middle", "low", "high")),
    ]
    base = base.properties(width=340).encode(y=rows, tooltip=tooltip)
    return alt.layer(
        alt.Chart().mark_rule(color=GREY, strokeDash=[3, 3]).encode(x=alt.datum(neutral)),
        base.mark_rule(color=BLUE, strokeWidth=2).encode(x=x("low:Q"), x2="high:Q"),
        base.mark_circle(color=BLUE, size=60, opacity=1).encode(x=x("middle:Q")),
    ).properties(
        title=heading(title, subtitle + first_rows(len(labels))),
        description=f"An estimate and its interval, for each of {len(labels)} rows. {subtitle}",
    )


def odds_chart(effects: pd.DataFrame, title: str) -> Any:
    """Odds ratios, or differences, with their credible intervals, as a forest plot."""
    labels = [
        f"{name}: {text}"
        for name, text in zip(effects["feature"], effects["contrast"], strict=True)
    ]
    frame, neutral, name, scale, axis = _effect_axis(effects)

    def x(field: str) -> alt.X:
        return alt.X(field, title=name, scale=scale, axis=axis)

    subtitle = "Lines are 95% credible intervals, given the selection."
    return interval_chart(frame, labels, x, neutral, title, subtitle)


def weights_chart(posterior: pd.DataFrame, title: str) -> Any:
    """Each weight's `mean` and `sd`, by class and column. The largest come first."""
    weights = posterior.query("column != 'bias'").sort_values("mean", key=abs, ascending=False)
    mean, reach = weights["mean"], 1.96 * weights["sd"]
    frame = pd.DataFrame({"middle": mean, "low": mean - reach, "high": mean + reach})
    labels = [f"{column}, for {label}" for label, column in weights.index]

    def x(field: str) -> alt.X:
        return alt.X(field, title="Weight (logits for each unit of the encoded column)")

    return interval_chart(frame, labels, x, 0, title, "Lines hold 95% of the mean-field posterior.")


def curves_chart(curves: pd.DataFrame, title: str) -> Any:
    """For each `feature`, its effect against its `value`, between `low` and `high`."""
    curves, neutral, effect, scale, axis = _effect_axis(curves)
    parts = list(curves.groupby("feature", sort=False))
    panels: list[Any] = []
    for name, part in parts[:12]:
        kind, data = part["kind"].iloc[0], part[["value", "middle", "low", "high"]]
        label = alt.ExprRef(literal(f"{name}" + " (days)" * (kind == "duration")))
        x = alt.X("value:T" if kind == "date" else "value:Q").scale(zero=False, nice=False)
        x = x.axis(title=None, tickCount=4, labelOverlap=True)
        data = data.assign(value=data["value"] * (86_400_000 if kind == "date" else 1))
        base = alt.Chart(data, width=200, height=150).encode(x=x)
        y: dict[str, Any] = {
            "title": effect if len(panels) % 3 == 0 else None,
            "scale": scale,
            "axis": axis,
        }
        tooltip = [alt.Tooltip(x.shorthand), alt.Tooltip("middle:Q", title=effect, format=".3g")]
        title_below = alt.Title(
            label, orient="bottom", anchor="middle", frame="group", fontSize=12, limit=200, offset=4
        )
        panels.append(
            alt.layer(
                base.mark_area(color=BLUE, opacity=0.2).encode(
                    y=alt.Y("low:Q", stack=None, **y), y2="high:Q"
                ),
                alt.Chart().mark_rule(color=GREY, strokeDash=[3, 3]).encode(y=alt.datum(neutral)),
                base.mark_line(color=BLUE).encode(y=alt.Y("middle:Q", **y), tooltip=tooltip),
                title=title_below,
            )
        )
    subtitle = "Against the median, with 95% credible bands, given the selection."
    return alt.concat(*panels, columns=3).properties(
        title=heading(title, subtitle + first_rows(len(parts), 12)),
        description="The effect along each numeric feature.",
    )


def trace_chart(trace: np.ndarray, title: str) -> Any:
    """The ELBO at each iteration. A long trace is drawn as the means of short stretches."""
    frame = pd.DataFrame({"iteration": np.arange(len(trace)), "elbo": trace})
    frame = frame.groupby(frame["iteration"] // (len(trace) // 400 + 1)).mean()
    return (
        alt.Chart(frame, width=420, height=220)
        .mark_line(color=BLUE, point=len(frame) < 60 and {"color": BLUE})
        .encode(
            x=alt.X("iteration:Q", title="Iteration").axis(whole_numbers(len(trace) - 1)),
            y=alt.Y("elbo:Q", title="ELBO (nats)").scale(zero=False),
            tooltip=["iteration:Q", alt.Tooltip("elbo:Q", format=".2f")],
        )
        .properties(
            title=heading(title, "The optimiser's climb."),
            description="The ELBO against the optimiser's iterations.",
        )
    )


def _effect_axis(effects: pd.DataFrame) -> tuple[pd.DataFrame, float, str, alt.Scale, alt.Axis]:
    """The frame with its effect as `middle`, the value of no effect, and the axis and its title."""
    frame = effects.rename(columns={"odds_ratio": "middle", "difference": "middle"})
    if "difference" in effects:
        return frame, 0, "Difference in the outcome", alt.Scale(padding=8), alt.Axis(tickCount=5)
    return frame, 1, "Odds ratio (log scale)", *_log_axis(frame[["low", "high"]])


def _log_axis(values: pd.DataFrame) -> tuple[alt.Scale, alt.Axis]:
    """An axis that takes in 1, with a few round ticks."""
    low, high = values.to_numpy().min(initial=0.8), values.to_numpy().max(initial=1.25)
    decades = np.log10(high) - np.log10(low)
    leads = (1, 1.5, 2, 3, 5, 7) if decades < 0.8 else (1, 2, 5) if decades < 2.5 else (1,)
    powers = [power for power in range(-305, 306) if power % (int(decades) // 7 + 1) == 0]
    ticks = [
        tick for power in powers for lead in leads if low <= (tick := lead * 10.0**power) <= high
    ]
    return alt.Scale(type="log", domain=[low, high], nice=False, padding=8), alt.Axis(
        values=ticks, format="~g"
    )
