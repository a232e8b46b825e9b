"""Charts that set methods side by side."""

from itertools import cycle
from typing import Any

import altair as alt
import pandas as pd

from tfs_toolkit.charts.style import BLUE, RATES, heading, literal, whole_numbers

COLOURS = {
    "default": BLUE,
    "paper": "#56B4E9",
    "mi": "#E69F00",
    "mrmr_miq": "#009E73",
    "mrmr_mid": "#999933",
    "lasso": "#D55E00",
    "extra_trees": "#CC79A7",
    "fastcan": "#555555",
}
_SPARE = ("#332288", "#882255", "#44AA99", "#AA4499", "#000000")  # Paul Tol's, for other methods


def _features(data: pd.DataFrame) -> alt.X:
    axis = whole_numbers(data["features"].max() - data["features"].min())
    return alt.X("features:Q", title="Features", axis=axis).scale(nice=False, zero=False, padding=6)


def by_method(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str], alt.Color]:
    """The frame with methods as numbers, an expression that names them again, and colours."""
    own = list(frame["method"].unique())
    names = [*(name for name in COLOURS if name in own), *(n for n in own if n not in COLOURS)]
    spare = cycle(_SPARE)
    colours = [COLOURS.get(name) or next(spare) for name in names]
    data = frame.assign(number=frame["method"].map(names.index)).drop(columns="method").round(4)
    scale = alt.Scale(domain=alt.ExprRef(literal(names)), range=colours)
    legend = alt.Legend(symbolOpacity=1, symbolType="stroke", symbolStrokeWidth=3, labelLimit=300)
    colour = alt.Color("method:N", title="Method", scale=scale, legend=legend)
    return data, {"method": f"{literal(names)}[datum.number]"}, colour


def methods_chart(curves: pd.DataFrame, label: str, title: str, subtitle: str) -> Any:
    """A line for each `method`: its `mean` against `features`, with `band` on either side.

    If there is a `panel` column, each of its values gets a chart of its own.
    """
    kept = [name for name in ("panel", "method", "features", "mean", "band") if name in curves]
    data, named, colour = by_method(curves[kept].fillna({"band": 0}))
    base = alt.Chart(width=360 if "panel" in data else 520, height=300).transform_calculate(
        **named, low="datum.mean - datum.band", high="datum.mean + datum.band"
    )
    base = base.encode(x=_features(data), color=colour)
    y = alt.Y("mean:Q", title=label).scale(zero=False)
    tooltip = ["method:N", "features:Q", alt.Tooltip("mean:Q", title=label, format=".3f")]
    ours = "datum.method == 'default' || datum.method == 'paper'"
    layers = alt.layer(
        base.mark_area(opacity=0.07).encode(y=alt.Y("low:Q", title=label, stack=None), y2="high:Q"),
        base.mark_line().encode(y=y, size=alt.condition(ours, alt.value(3), alt.value(1.3))),
        base.mark_circle(size=16, opacity=1).encode(y=y, tooltip=tooltip),
        data=data,
    )
    chart: Any = layers.facet(column=_panels(data)) if "panel" in data else layers
    return chart.properties(
        title=heading(title, subtitle),
        description=f"{label} against the number of features, with a line for each method.",
    )


def errors_chart(long: pd.DataFrame, title: str) -> Any:
    """Both error rates against `features`: a row for each `panel`, a chart for each `method`."""
    rates = {key: RATES[key] for key in ("fn_rate", "fp_rate")}
    names, colours = map(list, zip(*rates.values(), strict=True))
    data = long.loc[long["metric"].isin(rates), ["panel", "method", "features", "metric", "mean"]]
    data = data.assign(metric=[rates[key][0] for key in data["metric"]]).round(4)
    rows = [
        alt.Chart(part, width=170, height=150)
        .mark_line()
        .encode(
            x=_features(data),
            y=alt.Y("mean:Q", title="Rate (0 to 1)").scale(domain=[0, 1]),
            color=alt.Color("metric:N", title=None).scale(domain=names, range=colours),
            strokeDash=alt.StrokeDash("metric:N", title=None).scale(domain=names),
            tooltip=["metric:N", "features:Q", alt.Tooltip("mean:Q", format=".3f")],
        )
        .facet(column=alt.Column("method:N", title=panel, sort=list(COLOURS)))
        for panel, part in data.groupby("panel", sort=False)
    ]
    return alt.vconcat(*rows).properties(
        title=heading(title, "Error rates on test rows, as a mean over splits."),
        description="False-positive and false-negative rates against the number of features.",
    )


def timing_chart(timing: pd.DataFrame, title: str) -> Any:
    """`seconds` against `rows` and against `columns`, on logarithmic axes."""
    data, named, colour = by_method(timing)
    panels = [
        alt.Chart(part, width=280, height=240)
        .transform_calculate(**named)
        .mark_line(point=True)
        .encode(
            x=alt.X(f"{varied}:Q", title=varied.capitalize())
            .scale(type="log", nice=False, padding=12)
            .axis(values=sorted(set(part[varied].tolist())), format=",d"),
            y=alt.Y("seconds:Q", title="Seconds").scale(type="log"),
            color=colour,
            tooltip=["method:N", "rows:Q", "columns:Q", alt.Tooltip("seconds:Q", format=".2f")],
        )
        for varied, part in data.groupby("varied", sort=False)
    ]
    subtitle = f"A warm fit for {timing['picks'].max()} features. Both axes are logarithmic."
    return (
        alt.hconcat(*panels)
        .resolve_scale(y="shared")
        .properties(title=heading(title, subtitle), description="Time against rows and columns.")
    )


def _panels(data: pd.DataFrame) -> alt.Column:
    order = list(data["panel"].unique())
    return alt.Column("panel:N", title=None, sort=order, header=alt.Header(labelFontSize=12))
