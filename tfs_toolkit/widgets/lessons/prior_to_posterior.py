"""Prior to posterior: as rows arrive, draws of the decision boundary close in."""

from functools import cache

import altair as alt
import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tfs_toolkit.charts.style import BLUE, GREY, ORANGE, SKY
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

ROWS = [0, 4, 8, 16, 32, 64, 128, 256, 512]
DIRECTION = np.array([-0.3, 0.8, 0.6])  # the true bias and weights, at a signal of 1
DRAWS, LINES = 2000, 30


def sample(signal: float) -> tuple[np.ndarray, np.ndarray]:
    """Two standard normal features, (n, 2), and whether each row is of the focus class."""
    rng = np.random.default_rng(4)
    X = rng.standard_normal((ROWS[-1], 2))
    log_odds = signal * (DIRECTION[0] + X @ DIRECTION[1:])
    return X, rng.logistic(size=len(X)) < log_odds


@cache
def draw_weights(rows: int, signal: float) -> np.ndarray:
    """Draws of (b, w1, w2), where the log odds of the focus are b + w1 x1 + w2 x2: (DRAWS, 3)."""
    if rows == 0:  # each class has N(0, 1) weights, and the log odds are their difference
        focus, other = np.random.default_rng(0).standard_normal((2, DRAWS, 3))
        return focus - other
    X, y = sample(signal)
    model = tfs.VariationalClassifier(bias_scale=1, device="cpu").fit(X[:rows], y[:rows])
    p = model.sample_proba(np.eye(3)[:, 1:], DRAWS, random_state=0)  # at (0, 0), (1, 0) and (0, 1)
    b, at_x1, at_x2 = np.log(p[..., 1] / p[..., 0]).T
    return np.column_stack([b, at_x1 - b, at_x2 - b])


def boundaries(weights: np.ndarray) -> pd.DataFrame:
    """The two ends of a long stretch of each line b + w.x = 0."""
    b, w = weights[:, :1], weights[:, 1:]
    length = np.linalg.norm(w, axis=1, keepdims=True)
    nearest, along = -b * w / length**2, 6 * w[:, ::-1] * [-1, 1] / length
    ends = np.hstack([nearest - along, nearest + along])
    return pd.DataFrame(ends, columns=["x", "y", "x_end", "y_end"])


def compute(rows: int, signal: float) -> Scene:
    X, y = (part[:rows] for part in sample(signal))
    draws, truth = draw_weights(rows, signal), signal * DIRECTION
    low, median, high = np.quantile(draws, [0.025, 0.5, 0.975], axis=0)
    names = ["Bias", "Feature 1", "Feature 2"]
    seen = f"After {rows} rows" if rows else "Under the prior, with no rows"
    return Scene(
        f"{seen}, the weight on feature 1 is {draws[:, 1].mean():.2f}, with a standard deviation "
        f"of {draws[:, 1].std():.2f}. The true weight is {truth[1]:.2f}.",
        {
            "points": pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "focus": y}),
            "draws": boundaries(draws[:LINES]),
            "truth": boundaries(truth[None]),
            "weights": pd.DataFrame(
                {"weight": names, "low": low, "median": median, "high": high, "truth": truth}
            ),
        },
    )


def chart() -> alt.HConcatChart:
    x = alt.X("x:Q", title="Feature 1 (standard deviations)").scale(domain=[-3.5, 3.5], nice=False)
    y = alt.Y("y:Q", title="Feature 2 (standard deviations)").scale(domain=[-3.5, 3.5], nice=False)
    ends = x, y, alt.X2("x_end:Q"), alt.Y2("y_end:Q")
    classes = alt.Scale(domain=["Focus", "Other"], range=[ORANGE, GREY])
    plane = alt.layer(
        layer("points")
        .transform_calculate(Class="datum.focus ? 'Focus' : 'Other'")
        .mark_point(size=45, filled=True, clip=True)
        .encode(x, y, alt.Color("Class:N", scale=classes), tooltip=["Class:N", "x:Q", "y:Q"])
        .encode(shape=alt.Shape("Class:N").scale(domain=classes.domain, range=["cross", "circle"])),
        layer("draws").mark_rule(color=BLUE, opacity=0.35, clip=True).encode(*ends),
        layer("truth").mark_rule(strokeDash=[6, 4], strokeWidth=2, clip=True).encode(*ends),
    ).properties(width=320, height=320, title=f"{LINES} draws of the boundary")

    weights = layer("weights").encode(
        x=alt.X("weight:N", title=None).axis(labelAngle=0),
        tooltip=["weight:N", "low:Q", "median:Q", "high:Q", "truth:Q"],
    )
    log_odds = alt.Y("low:Q", title="Weight (log odds)").scale(domain=[-5, 5])
    intervals = alt.layer(
        weights.mark_bar(color=SKY, size=20, clip=True).encode(log_odds, y2="high:Q"),
        weights.mark_point(color="black", shape="diamond", filled=True, size=90).encode(
            y="truth:Q"
        ),
    ).properties(width=190, height=320, title="95% of the draws")
    return alt.hconcat(plane, intervals)


def prior_to_posterior() -> Explorer:
    """Add rows, and watch `VariationalClassifier`'s draws of the decision boundary tighten."""
    return Explorer(
        "Prior to posterior",
        "Each blue line is a boundary that the model finds plausible, and black marks the truth. "
        "Start with no rows, then add some, and watch the spread.",
        {"rows": Control("Rows", ROWS, 16), "signal": Control("Signal", [1, 2, 3], 2)},
        compute,
        chart(),
        chores=[lambda: draw_weights(16, 2)],  # starts TensorFlow
    )
