"""Mutual information sees shapes that correlation misses."""

import altair as alt
import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.charts.information import cell_marks
from tfs_toolkit.charts.style import GREEN, GREY, ORANGE
from tfs_toolkit.lazy import import_late
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

SHAPES = {  # x and y before noise, from u and v, which are uniform on [-1, 1]
    "line": lambda u, v: (u, u),
    "parabola": lambda u, v: (u, 2 * u**2 - 1),
    "wave": lambda u, v: (u, np.cos(3 * np.pi * u)),
    "circle": lambda u, v: (np.cos(np.pi * u), np.sin(np.pi * u)),
    "none": lambda u, v: (u, v),
}
COLOURS = {"Adaptive partition": GREEN, "Nearest neighbours": ORANGE, "From correlation": GREY}


def sample(shape: str, noise: float, n: int) -> tuple[np.ndarray, np.ndarray]:
    """A larger sample begins with the rows of a smaller one."""
    u, v = np.random.default_rng(1).uniform(-1, 1, (n, 2)).T
    x, y = SHAPES[shape](u, v)
    return x, y + noise * np.random.default_rng(2).standard_normal(n)


def compute(shape: str, noise: float, n: int) -> Scene:
    x, y = sample(shape, noise, n)
    cells = tfs.adaptive_partition(x, y)
    by_neighbours = import_late("sklearn.feature_selection").mutual_info_regression
    r = np.corrcoef(x, y)[0, 1]
    nats = [
        cells["nats"].sum(),
        by_neighbours(x[:, None], y, n_neighbors=3, random_state=0)[0],
        -np.log(1 - r**2) / 2,  # what Gaussians with this correlation share
    ]
    verdict = f"The partition's {len(cells)} cells add up to {nats[0]:.2f} nats."
    if len(cells) == 1:
        verdict = "The first test finds no dependence, so the estimate is exactly zero."
    return Scene(
        f"The correlation is {r:.2f}. {verdict}",
        {
            "points": pd.DataFrame({"x": x, "y": y}).round(2),
            "cells": cells.round(dict.fromkeys(cells.columns[:4], 2)),
            "estimates": pd.DataFrame({"estimate": list(COLOURS), "nats": nats}),
        },
    )


def chart() -> alt.HConcatChart:
    plain = {"scale": alt.Scale(nice=False), "axis": alt.Axis(grid=False, tickCount=5)}
    x, y = {"title": "x", **plain}, {"title": "y", **plain}
    points = layer("points").mark_circle(color="black", size=10, opacity=0.55, aria=False)
    plane = cell_marks(layer("cells"), x, y) + points.encode(x="x:Q", y="y:Q")
    estimates = layer("estimates").encode(
        alt.X("estimate:N", title=None)
        .scale(domain=list(COLOURS))
        .axis(labelAngle=0, labelExpr="split(datum.label, ' ')"),
        alt.Y("nats:Q", title="Mutual information (nats)").scale(domain=[0, 2]),
        tooltip=["estimate:N", "nats:Q"],
    )
    colour = alt.Fill("estimate:N", legend=None)
    bars = alt.layer(
        estimates.mark_bar().encode(colour.scale(domain=list(COLOURS), range=[*COLOURS.values()])),
        estimates.mark_text(dy=-8).encode(text=alt.Text("nats:Q", format=".2f")),
    )
    return alt.hconcat(
        plane.properties(width=320, height=300, title="The points, and the partition"),
        bars.properties(width=200, height=300, title="Three estimates"),
    ).resolve_scale(fill="independent")


def mutual_information() -> Explorer:
    """Shape, noise and n, with the partition, beside correlation and the neighbours' estimate."""
    return Explorer(
        "Mutual information",
        "A cell is cut only while its points are unevenly spread. The last bar is the information "
        "that the correlation alone would account for.",
        {
            "shape": Control("Shape", list(SHAPES), "parabola"),
            "noise": Control("Noise in y (sd)", [0.1, 0.2, 0.4, 0.8], 0.2),
            "n": Control("Rows", [30, 100, 300, 1000], 300),
        },
        compute,
        chart(),
    )
