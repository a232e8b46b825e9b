"""Charts of mutual information. They stay small however many rows or features there are."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tfs_toolkit.charts.style import GREY, SKY, first_rows, heading, literal

MOST_DOTS, MOST_NAMED = 200, 10  # of a ranking
MOST_FEATURES = 30  # of a matrix
MOST_CELLS, MOST_LEVELS = 1000, 30  # of a partition
_TINTS = ["#F3CF80", "white", "#66AAD1"]  # our orange and blue, pale enough to draw on


def redundancy_chart(ranking: pd.DataFrame) -> alt.HConcatChart:
    """Each `feature`'s `relevance` against its `redundancy`, with the first picks named."""
    competed = ranking.assign(step=range(1, len(ranking) + 1)).dropna(subset="redundancy")
    shown = competed.head(MOST_DOTS)
    labels = [f"{step}. {name}" for step, name in zip(shown["step"], shown["feature"], strict=True)]
    data = shown[["step", "relevance", "redundancy"]].round(4).assign(row=range(len(shown)))
    base = alt.Chart(data).transform_calculate(pick=f"{literal(labels)}[datum.row]")
    dots = base.encode(
        x=alt.X("redundancy:Q", title="Redundancy when picked (nats)").scale(
            padding=14, nice=False
        ),
        y=alt.Y("relevance:Q", title="Relevance (nats)").scale(padding=14, nice=False),
        tooltip=["pick:N", "relevance:Q", "redundancy:Q"],
    )
    first = f"datum.row < {MOST_NAMED}"
    plane = alt.layer(
        dots.transform_filter(f"!({first})").mark_circle(color=GREY, opacity=0.4),
        dots.transform_filter(first).mark_circle(color=SKY, stroke="white", size=280, opacity=0.8),
        dots.transform_filter(first).mark_text(fontSize=10, color="black").encode(text="step:Q"),
    ).properties(width=380, height=300)
    key = (
        base.transform_filter(first)
        .mark_text(align="left", x=0, limit=260, color="black")
        .encode(y=alt.Y("row:O", axis=None), text="pick:N")
        .properties(width=20, height=alt.Step(18), view={"stroke": None})
    )
    subtitle = "Good picks lie high and to the left." + first_rows(len(competed), MOST_DOTS)
    if len(competed) < len(ranking):
        subtitle += f" Features that show no dependence: {len(ranking) - len(competed):,}."
    return alt.hconcat(plane, key).properties(
        title=heading("Relevance against redundancy", subtitle),
        description="Each ranked feature's relevance, against its redundancy with those before it.",
    )


def matrix_chart(matrix: pd.DataFrame) -> alt.Chart:
    """A square frame as a heat map. Of many features, those with the strongest pairs are kept."""
    values = matrix.to_numpy()
    strongest = [np.delete(row, j).max(initial=0) for j, row in enumerate(values)]
    kept = np.sort(np.argsort(np.negative(strongest), kind="stable")[:MOST_FEATURES])
    i, j = np.nonzero(~np.eye(len(kept), dtype=bool))  # the diagonal would swamp the colours
    data = pd.DataFrame({"i": i, "j": j, "nats": values[kept[i], kept[j]].round(4)})
    names = literal([str(name) for name in matrix.columns[kept]])
    axis: dict[str, Any] = {"title": None, "scale": alt.Scale(domain=list(range(len(kept))))}
    labels: dict[str, Any] = {"labelExpr": f"{names}[datum.value]", "labelLimit": 200}
    subtitle = "The diagonal is left out."
    if len(kept) < len(values):
        subtitle += f" Of {len(values):,} features, these {len(kept)} have the strongest pairs."
    side = alt.Step(int(np.clip(420 / len(kept), 15, 40)))
    return (
        alt.Chart(data, width=side, height=side)
        .transform_calculate(row=f"{names}[datum.i]", column=f"{names}[datum.j]")
        .mark_rect(aria=False)
        .encode(
            x=alt.X("j:O", **axis).axis(labelAngle=-45, **labels),
            y=alt.Y("i:O", **axis).axis(**labels),
            color=alt.Color("nats:Q", title="Nats").scale(scheme="blues", domainMin=0),
            tooltip=["row:N", "column:N", "nats:Q"],
        )
        .properties(
            title=heading("Mutual information between features", subtitle),
            description="A heat map of the mutual information in each pair of features.",
        )
    )


def cell_marks(base: alt.Chart, x: dict[str, Any], y: dict[str, Any]) -> alt.Chart:
    """A partition's cells, each tinted by how crowded it is. `x` and `y` set up the axes."""
    tints = alt.Scale(domain=[0, 1, 4], range=_TINTS, clamp=True, interpolate="rgb")
    legend = alt.Legend(values=[0, 1, 2, 3, 4], labelExpr="datum.value < 4 ? datum.value : '4+'")
    return (
        # A cell's nats are its share of the rows, times the log of this ratio.
        base.transform_calculate(ratio="datum.share > 0 ? exp(datum.nats / datum.share) : 0")
        .mark_rect(stroke="#888888", strokeWidth=0.4, clip=True, aria=False)
        .encode(
            x=alt.X("x_low:Q", **x),
            y=alt.Y("y_low:Q", **y),
            x2="x_high:Q",
            y2="y_high:Q",
            fill=alt.Fill("ratio:Q", title=["Rows seen /", "expected"], scale=tints, legend=legend),
            tooltip=[alt.Tooltip(f"{name}:Q", format=".3f") for name in ("share", "ratio", "nats")],
        )
    )


def partition_chart(cells: pd.DataFrame, counts: pd.DataFrame, axes: pd.DataFrame) -> Any:
    """The cells of an adaptive partition, under a scatter plot of binned counts.

    Parameters
    ----------
    cells : DataFrame
        x_low, x_high, y_low, y_high, share and nats, with every bound a number.
    counts : DataFrame
        x, y and rows.
    axes : DataFrame
        Rows "x" and "y", with title, kind, levels, and low, high and end. Any missing values
        lie between high and end.
    """
    subtitle = [f"{cells['nats'].sum():.3f} nats. Cells: {len(cells):,}. Dots are binned counts."]
    sides = {}
    for side, axis in axes.iterrows():
        end = axis["end"]
        if len(axis["levels"]) > MOST_LEVELS:
            subtitle.append(f"Levels of {side}:{first_rows(len(axis['levels']), MOST_LEVELS)}")
            end = MOST_LEVELS - 0.5
            cells, counts = cells[cells[f"{side}_low"] < end], counts[counts[side] < end]
        sides[side] = _partition_axis(axis, end, angle=-45 if side == "x" else 0)
    if len(cells) > MOST_CELLS:
        subtitle.append(f"All but the largest {MOST_CELLS:,} cells are grey.")
        area = (cells["x_high"] - cells["x_low"]) * (cells["y_high"] - cells["y_low"])
        cells = cells.loc[area.nlargest(MOST_CELLS).index]
    dots = (
        alt.Chart(counts)
        .mark_circle(color="black", opacity=0.6, aria=False)
        .encode(
            x=alt.X("x:Q", **sides["x"]),
            y=alt.Y("y:Q", **sides["y"]),
            size=alt.Size("rows:Q", title="Rows")
            .scale(range=[4, 90], zero=False)
            .legend(tickCount=3, tickMinStep=1, format=",d"),
            tooltip=alt.Tooltip("rows:Q", format=",.1~f"),
        )
    )
    return alt.layer(cell_marks(alt.Chart(cells), **sides), dots).properties(
        width=400,
        height=360,
        view={"fill": "#CCCCCC"},
        title=heading("Adaptive partition", " ".join(subtitle)),
        description="The cells of the adaptive partition, with the number of rows in each place.",
    )


def _partition_axis(axis: pd.Series, end: float, angle: int) -> dict[str, Any]:
    ticks: dict[str, Any] = {"grid": False, "labelFlush": False}
    label, title = "datum.label", axis["title"].replace("<", "\uff1c")  # "<" could end a script
    if levels := list(axis["levels"][:MOST_LEVELS]):
        label = f"{literal(levels)}[datum.value]"
        ticks |= {"values": list(range(len(levels))), "labelAngle": angle, "labelOverlap": False}
    elif axis["kind"] == "date":
        label, ticks["tickCount"] = "utcFormat(datum.value * 86400000, '%Y-%m-%d')", 4
    elif axis["kind"] == "duration":
        title += " (days)"
    if end > axis["high"]:
        title += ", then missing values"
        label = f"datum.value > {axis['high']} ? '' : {label}"
    scale = alt.Scale(domain=[axis["low"], end], nice=False, zero=False)
    return {"title": title, "scale": scale, "axis": alt.Axis(labelExpr=label, **ticks)}
