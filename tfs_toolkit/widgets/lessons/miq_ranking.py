"""MRMR one step at a time: relevance V stays put, and redundancy W moves with every pick."""

from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.charts.style import BLUE, ORANGE
from tfs_toolkit.tables.rows import labelled_rows
from tfs_toolkit.tables.table import named_columns
from tfs_toolkit.widgets.lessons.inputs import table_or_default
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

MOST_FEATURES = 12
CRITERIA = {"quotient, V / W": "miq", "difference, V - W": "mid"}
STATES = {"Picked earlier": "#BBBBBB", "Picked now": ORANGE, "Waiting": BLUE}


def ranked(X: Any, y: Any, criterion: str) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The first features in pick order, their relevance, (k,), and what pairs share, (k, k)."""
    path = tfs.MRMRSelector(MOST_FEATURES, criterion=criterion).fit(X, y).path_
    path = path.dropna(subset="redundancy")  # the others show no dependence, and never compete
    if len(path) < 2:
        raise ValueError("Fewer than two columns show a dependence on y, so there are no steps.")
    frame = named_columns(labelled_rows(X, y).frame, list(path["feature"]))
    present = frame.notna().to_numpy(float)
    filled = present.T @ present / len(frame)  # a pair counts only for the rows that have both
    shared = tfs.mutual_information_matrix(frame) * filled
    return list(map(str, path["feature"])), path["relevance"].to_numpy(), shared.to_numpy()


def compute(rankings: dict, step: int, criterion: str) -> Scene:
    names, V, shared = rankings[criterion]
    k = step - 1  # features picked so far
    W = shared[:, :k].sum(axis=1) / max(k, 1)
    W[:k] = np.nan
    with np.errstate(divide="ignore"):
        value = V / W if CRITERIA[criterion] == "miq" else V - W
    states = np.array(list(STATES))[np.sign(np.arange(len(V)) - k) + 1]
    frame = pd.DataFrame({"feature": names, "V": V, "W": W, "value": value, "state": states})

    reason = f"has the best {criterion} = {value[k]:.2f}"
    if k == 0:
        reason = "is the most relevant, and there is nothing yet to repeat"
    elif np.isinf(value[k]):
        reason = "is the most relevant of those with no redundancy"
    return Scene(f"Step {step}: {names[k]} {reason}.", {"features": frame})


def chart() -> alt.HConcatChart:
    rows = alt.Y("feature:N", title=None, sort=alt.EncodingSortField("V", "max", "descending"))
    colour = alt.Color("state:N", title=None).legend(orient="bottom")
    features = layer("features").encode(tooltip=["feature:N", "V:Q", "W:Q", "value:Q", "state:N"])

    def bars(field: str, title: str, y: alt.Y) -> Any:
        # An infinite quotient travels as an empty cell beside a redundancy of zero.
        figure = f"isValid(datum.{field}) ? format(datum.{field}, '.2f') : datum.W === 0 ? '∞' : ''"
        base = features.transform_calculate(
            figure=figure, length=f"datum.{field} || 0", end="max(datum.length, 0)"
        ).encode(y)
        return alt.layer(
            base.mark_bar().encode(
                alt.X("length:Q", title=title, stack=None).axis(tickCount=4),
                colour.scale(domain=list(STATES), range=list(STATES.values())),
            ),
            base.mark_text(align="left", dx=3).encode(x="end:Q", text="figure:N"),
        ).properties(width=150, height=alt.Step(24))

    nats = alt.hconcat(
        bars("V", "Relevance V (nats)", rows.axis(labelLimit=200)),
        bars("W", "Redundancy W (nats)", rows.axis(None)),
    ).resolve_scale(x="shared")
    return alt.hconcat(nats, bars("value", "V / W, or V - W (nats)", rows.axis(None)))


def miq_ranking(X: Any = None, y: Any = None) -> Explorer:
    """The first steps of `MRMRSelector`'s ranking, one at a time.

    Parameters
    ----------
    X, y : a table and its target, optional
        By default, the cars and their miles per gallon.
    """
    X, y = table_or_default(X, y, "cars")
    rankings = {label: ranked(X, y, criterion) for label, criterion in CRITERIA.items()}
    steps = min(len(names) for names, _, _ in rankings.values())
    return Explorer(
        "MIQ ranking, step by step",
        "Redundancy is the mean information shared with the features picked so far. Watch how "
        "it moves with each pick, while relevance stays put.",
        {
            "step": Control("Step", range(1, steps + 1), 2),
            "criterion": Control("Rank by", list(CRITERIA), next(iter(CRITERIA))),
        },
        partial(compute, rankings),
        chart(),
    )
