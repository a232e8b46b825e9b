"""False picks, coverage and calibration of the default, where the truth is known.

Run: python -m benchmarks.simulations [words from the designs' names]
"""

import sys
import warnings

import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from benchmarks.designs import DESIGNS
from benchmarks.timing import markdown

FORMATS = {
    "Tables with a false pick": "{:.0%}",
    "False picks": "{:.2f}",
    "Signals found": "{:.0%}",
    "Risks in their interval": "{:.0%}",
    "Odds ratios in theirs": "{:.0%}",
    "Odds ratio over the truth": "{:.2f}",
    "Events predicted over seen": "{:.2f}",
}


def one_table(study):
    """The figures of `FORMATS`, with NaN for those that this study cannot give."""
    selector = tfs.TargetFocusedSelector(1, cv=None, progress=False, **study.settings)
    picks = selector.fit(study.X, study.y, **study.rows).selected_
    real = list(study.X.filter(regex="^x"))
    false = len(set(picks) - {*real, *study.settings.get("required", [])})
    found = np.isin(real, picks).mean() if real else np.nan
    with warnings.catch_warnings(action="ignore"):  # new hospitals lie outside the range of a few
        low, high = selector.predict_interval(study.new).T
    held = np.mean((low <= study.risk) & (study.risk <= high))

    holds = ratio = np.nan
    if study.log_odds_ratio and "x0" in picks and "x0" not in selector.curved_:
        effect = selector.effects(per={"x0": 1}).set_index("feature").loc["x0"]
        truth = np.exp(study.log_odds_ratio)
        holds, ratio = effect["low"] < truth < effect["high"], effect["odds_ratio"] / truth
    if study.shape and selector.curved_:
        effects = selector.effects()
        at, against = effects["contrast"].str.split(" against ", expand=True).astype(float).values.T
        truth = np.exp(study.shape(at) - study.shape(against))
        holds = np.mean((effects["low"] < truth) & (truth < effects["high"]))
        ratio = effects["odds_ratio"].iloc[-1] / truth[-1]
    weights = study.rows.get("sample_weight", np.ones(len(study.y)))
    events = weights @ selector.predict_proba(study.X)[:, 1] / (weights @ study.y)
    return [false > 0, false, found, held, holds, ratio, events]


def simulate(design, tables):
    """Means over some tables, but for the odds ratio's median."""
    rows = [one_table(design(np.random.default_rng(seed))) for seed in range(tables)]
    frame = pd.DataFrame(rows, columns=list(FORMATS), dtype=float)
    figures = frame.mean()
    ratios = frame["Odds ratio over the truth"].dropna()
    figures["Odds ratio over the truth"] = ratios.median() if len(ratios) else np.nan
    return figures


if __name__ == "__main__":
    names = [name for name in DESIGNS if any(word in name for word in sys.argv[1:] or [""])]
    found = {name: simulate(DESIGNS[name], 10 if "Hidden" in name else 100) for name in names}
    table = pd.DataFrame(found).T
    cells = {
        name: table[name].map(form.format, "ignore").fillna("").to_dict()
        for name, form in FORMATS.items()
    }
    print(markdown(cells))
