"""The ELBO, in a model small enough for every term to be exact.

w ~ N(0, 1),    y_i ~ N(w, 1)  (eq. 5 with a bias alone),    q(w) = N(mean, spread^2)

ELBO = E_q[log p(y | w)] - KL(q || prior) = log p(y) - KL(q || posterior)    (eq. 1-2)
"""

import altair as alt
import numpy as np
import pandas as pd

from tfs_toolkit.charts.style import BLUE, GREEN, GREY, ORANGE, RED
from tfs_toolkit.widgets.machinery.controls import Control
from tfs_toolkit.widgets.machinery.explorer import Explorer, Scene, layer

Y = np.array([0.9, 1.3, 1.8])
PRIOR = (0.0, 1.0)  # a Gaussian is a mean and a standard deviation
POSTERIOR = (Y.sum() / (len(Y) + 1), (len(Y) + 1) ** -0.5)


def log_normal(x: np.ndarray, mean: np.ndarray | float, sd: float) -> np.ndarray:
    return -(((x - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))


def log_likelihood(w: np.ndarray | float) -> np.ndarray:
    """log p(y | w), for any shape of w."""
    return np.sum([log_normal(y, w, 1) for y in Y], axis=0)


def kl(q: tuple[float, float], p: tuple[float, float]) -> float:
    """KL(q || p), for two Gaussians."""
    shift, ratio = (q[0] - p[0]) / p[1], q[1] / p[1]
    return (shift**2 + ratio**2 - 1) / 2 - np.log(ratio)


def density(name: str, mean: float, sd: float) -> pd.DataFrame:
    w = mean + sd * np.linspace(-4, 4, 33)
    return pd.DataFrame({name: np.exp(log_normal(w, mean, sd)).round(3), "w": w})


def compute(mean: float, spread: float) -> Scene:
    q = (mean, spread)
    fit = float(log_likelihood(mean)) - len(Y) * spread**2 / 2
    penalty, gap = kl(q, PRIOR), kl(q, POSTERIOR)
    bound = fit - penalty
    terms = pd.DataFrame(
        [
            ("Fit", fit, 0, fit),
            ("KL", penalty, fit, bound),
            ("ELBO", bound, 0, bound),
            ("Gap", gap, bound, bound + gap),
            ("Evidence", bound + gap, 0, bound + gap),
        ],
        columns=["term", "nats", "start", "end"],
    )
    curves = {"Prior": PRIOR, "Posterior": POSTERIOR, "q": q}
    return Scene(
        f"The ELBO is the fit, {fit:.2f}, less the KL, {penalty:.2f}. "
        f"That is {bound:.2f}: {gap:.2f} nats short of the log evidence.",
        {
            "terms": terms,
            "observed": pd.DataFrame({"w": Y}),
            **{name: density(name, *curve) for name, curve in curves.items()},
        },
    )


def chart() -> alt.HConcatChart:
    colours = {"Prior": GREY, "Posterior": ORANGE, "q": BLUE}
    curves = [
        layer(name)
        .transform_fold([name], as_=["curve", "density"])
        .mark_line(clip=True, interpolate="monotone", strokeWidth=5 if name == "Posterior" else 2)
        .encode(
            x=alt.X("w:Q", title="Weight w").scale(domain=[-2.5, 3.5], nice=False),
            y=alt.Y("density:Q", title="Density").scale(domain=[0, 2]),
            color=alt.Color("curve:N", title=None)
            .scale(domain=list(colours), range=list(colours.values()))
            .legend(orient="top-left"),
            tooltip=["curve:N", "w:Q", "density:Q"],
        )
        for name in colours
    ]
    order = ["Fit", "KL", "ELBO", "Gap", "Evidence"]
    terms = layer("terms").encode(
        x=alt.X("term:N", title=None).scale(domain=order).axis(labelAngle=0),
        tooltip=["term:N", "nats:Q"],
    )
    bars = terms.mark_bar().encode(
        y=alt.Y("start:Q", title="Log probability (nats)").scale(domain=[-12, 0]),
        y2="end:Q",
        fill=alt.Fill("term:N", legend=None).scale(
            domain=order, range=[GREEN, GREY, BLUE, RED, ORANGE]
        ),
    )
    figures = (
        terms.transform_calculate(foot="min(datum.start, datum.end)")
        .mark_text(dy=9)
        .encode(y="foot:Q", text=alt.Text("nats:Q", format=".2f"))
    )
    observed = layer("observed").mark_circle(color="black", y="height", size=50).encode(x="w:Q")
    left = alt.layer(*curves, observed).properties(
        width=300, height=280, title="Beliefs about the weight"
    )
    return left | (bars + figures).properties(width=280, height=280, title="The terms of the bound")


def elbo() -> Explorer:
    """Move q's mean and spread, and see the fit term, the KL term and the gap to the evidence."""
    return Explorer(
        "The ELBO",
        "The fit term pulls q towards the three observations (dots), and the KL term towards "
        "the prior. The log evidence never moves. Can you close the gap?",
        {
            "mean": Control("Mean of q", (np.arange(-2, 11) / 5).tolist(), 0.0),
            "spread": Control("Spread of q (sd)", (np.arange(2, 14) / 10).tolist(), 0.8),
        },
        compute,
        chart(),
    )
