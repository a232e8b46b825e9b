"""Two unbiased estimates of the gradient of the fit term, E_q[f(w)] with f(w) = log p(y | w).

The model is that of `elbo.py`. With w = mean + spread * e, and e ~ N(0, 1):

    reparameterised (eq. 3):    f'(w) * dw/dparameter
    score function:             f(w) * d log q(w) / dparameter
"""

from functools import cache

import altair as alt
import numpy as np
import pandas as pd

from tfs_toolkit.charts.style import BLUE, ORANGE
from tfs_toolkit.widgets.lessons.elbo import Y, log_likelihood
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

MEAN = 0.0  # of q
DRAWS = [1, 2, 4, 8, 16, 32, 64, 128]
REPEATS, SHOWN = 2000, 60
COLOURS = {"Reparameterised": BLUE, "Score function": ORANGE}


@cache
def estimates(parameter: str, spread: float) -> dict[str, np.ndarray]:
    """Each estimator's mean over its first 1, 2, 4, ... draws: (REPEATS, len(DRAWS))."""
    e = np.random.default_rng(0).standard_normal((REPEATS, DRAWS[-1]))
    w = MEAN + spread * e
    f, slope = log_likelihood(w), Y.sum() - len(Y) * w
    dw, dlog_q = (1, e / spread) if parameter == "mean" else (e, (e**2 - 1) / spread)
    one_draw = zip(COLOURS, (slope * dw, f * dlog_q), strict=True)
    return {name: g.cumsum(axis=1)[:, np.subtract(DRAWS, 1)] / DRAWS for name, g in one_draw}


def compute(draws: int, spread: float, parameter: str) -> Scene:
    found, column = estimates(parameter, spread), DRAWS.index(draws)
    exact = Y.sum() - len(Y) * MEAN if parameter == "mean" else -len(Y) * spread
    noise = pd.DataFrame({name: g.std(axis=0, ddof=1) for name, g in found.items()})
    quiet, loud = noise.iloc[column]
    widest = np.array([g[:SHOWN, 0] for g in found.values()])  # keeps the axis still
    return Scene(
        f"Both aim at the exact gradient, {exact:.2f}. Their noise is {quiet:.2f} and {loud:.2f}, "
        f"so the score function needs about {(loud / quiet) ** 2:,.0f} times the draws.",
        {
            "estimates": pd.DataFrame({name: g[:SHOWN, column] for name, g in found.items()}),
            "exact": pd.DataFrame({"exact": [exact], "low": widest.min(), "high": widest.max()}),
            "noise": noise.assign(count=DRAWS),
        },
    )


def chart() -> alt.HConcatChart:
    names: list = list(COLOURS)
    scale = alt.Scale(domain=names, range=list(COLOURS.values()))
    colour = alt.Color("estimator:N", title=None, scale=scale).legend(orient="bottom")
    strips = alt.layer(
        layer("exact").mark_rule(opacity=0).encode(y="low:Q", y2="high:Q"),
        layer("estimates")
        .transform_fold(names, as_=["estimator", "estimate"])
        .mark_tick(size=60, opacity=0.5)
        .encode(
            x=alt.X("estimator:N", title=None).axis(labelAngle=0),
            y=alt.Y("estimate:Q", title="Gradient (nats for each unit)"),
            color=colour,
            tooltip=["estimator:N", "estimate:Q"],
        ),
        layer("exact").mark_rule(strokeDash=[6, 4]).encode(y="exact:Q", tooltip="exact:Q"),
    ).properties(width=250, height=280, title=f"{SHOWN} estimates, and the exact gradient")

    noise = (
        layer("noise")
        .transform_fold(names, as_=["estimator", "sd"])
        .encode(
            x=alt.X("count:Q", title="Draws in one estimate")
            .scale(type="log", base=2, padding=12, nice=False)
            .axis(values=DRAWS),
            y=alt.Y("sd:Q", title="Noise (sd of the estimate)")
            .scale(type="log", domain=[0.01, 100])
            .axis(values=[0.01, 0.1, 1, 10, 100], format="~g"),
            color=colour,
            tooltip=["estimator:N", alt.Tooltip("count:Q", title="draws"), "sd:Q"],
        )
    )
    chosen = noise.transform_filter("datum.count == draws").mark_circle(size=150, opacity=1)
    lines = noise.mark_line(point=True) + chosen
    return strips | lines.properties(width=310, height=280, title=f"Over {REPEATS:,} repeats")


def reparameterisation() -> Explorer:
    """Gradient noise against the number of draws, beside the score-function estimator."""
    return Explorer(
        "Reparameterisation",
        "Each coloured tick is one estimate, and the dashes mark the truth. Watch the noise as "
        "you add draws. Then narrow q, as training does.",
        {
            "draws": Control("Draws", DRAWS, 4),
            "spread": Control("Spread of q (sd)", [0.2, 0.4, 0.6, 0.8, 1.0], 0.6),
            "parameter": Control("Gradient in q's", ["mean", "spread"], "mean"),
        },
        compute,
        chart(),
    )
