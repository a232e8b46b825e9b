"""Confidence (eq. 6-9): the share of focus rows that a draw of the weights finds, on average."""

from functools import cache

import altair as alt
import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.charts.style import BLUE, SKY
from tfs_toolkit.widgets.lessons.marks import rate_lines
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

TRAINING_ROWS = 300  # so few that draws from the posterior disagree
DRAWS = [1, 3, 10, 30, 100]
THRESHOLDS = (np.arange(1, 10) / 10).tolist()


@cache
def held_out() -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Eq. 6-7 on Satlog's unseen rows, (draws, rows, classes), their labels, and the classes."""
    data = tfs.datasets.load("satlog")
    X, y = data.X.iloc[:, 16:20], data.y.to_numpy()  # the four bands of the central pixel
    seen, unseen = np.split(np.random.default_rng(0).permutation(len(y)), [TRAINING_ROWS])
    model = tfs.VariationalClassifier(bias_scale=1, device="cpu").fit(X.iloc[seen], y[seen])
    p = model.sample_proba(X.iloc[unseen], DRAWS[-1], random_state=0)
    return p, y[unseen], model.classes_.tolist()


@cache
def rates(focus: str, draws: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The figures at each threshold, and each draw's recall there: (thresholds, draws)."""
    probabilities, y, classes = held_out()
    p, is_focus = probabilities[:draws, :, classes.index(focus)], y == focus  # (draws, rows)
    bars = np.array(THRESHOLDS)[:, None]
    recall = (p[:, is_focus] >= bars[:, None]).mean(axis=2)  # eq. 8
    called = p.mean(axis=0) >= bars  # (thresholds, rows): a prediction averages the draws first
    figures = {
        "cut": THRESHOLDS,
        "confidence": recall.mean(axis=1),  # eq. 9
        "fn_rate": (~called[:, is_focus]).mean(axis=1),
        "fp_rate": called[:, ~is_focus].mean(axis=1),
        "missed": (~called[:, is_focus]).sum(axis=1),
        "false_alarms": called[:, ~is_focus].sum(axis=1),
    }
    return pd.DataFrame(figures), recall


def compute(focus: str, draws: int, threshold: float) -> Scene:
    (figures, recall), place = rates(focus, draws), THRESHOLDS.index(threshold)
    now = figures.iloc[place]
    return Scene(
        f"Confidence is {now.confidence:.3f}. Among unseen rows there are {now.missed:,.0f} false "
        f"negatives ({now.fn_rate:.1%} of the focus rows) and {now.false_alarms:,.0f} false "
        f"positives ({now.fp_rate:.1%} of the others).",
        {"rates": figures, "draws": pd.DataFrame({"recall": recall[place].round(3)})},
    )


def chart() -> alt.HConcatChart:
    at = alt.X("cut:Q", title="Threshold on P(focus)").scale(domain=[0, 1])
    trade = rate_lines("rates", at, "datum.cut == threshold")
    trade = trade.properties(width=300, height=280, title="One error is traded for the other")

    draws = (
        layer("draws")
        .transform_window(draw="row_number()", confidence="mean(recall)")
        .encode(
            alt.X("draw:Q", title="Draw from the posterior")
            .scale(domainMin=0, nice=False, padding=6)
            .axis(tickCount=5, labelExpr="datum.value % 1 ? '' : datum.value"),
            tooltip=["draw:Q", "recall:Q", alt.Tooltip("confidence:Q", format=".3f")],
        )
    )
    found = alt.Y("recall:Q", title="Share of focus rows found").scale(domain=[0, 1])
    settling = alt.layer(
        draws.mark_circle(color=SKY, size=35).encode(found),
        draws.mark_line(color=BLUE).encode(y="confidence:Q"),
    ).properties(width=270, height=280, title="Each draw, and the mean so far")
    return alt.hconcat(trade, settling)


def confidence() -> Explorer:
    """Focus class, draws and threshold, against false positives and false negatives."""
    data = tfs.datasets.load("satlog")
    return Explorer(
        "Confidence",
        f"A model of six kinds of land, trained on {TRAINING_ROWS} Satlog rows. Watch the false "
        "positives as well as the confidence.",
        {
            "focus": Control("Focus class", sorted(set(data.y)), data.focus),
            "draws": Control("Draws", DRAWS, 30),
            "threshold": Control("Threshold", THRESHOLDS, 0.3),
        },
        compute,
        chart(),
        chores=[held_out],
    )
