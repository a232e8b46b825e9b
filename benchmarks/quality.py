"""How right both methods are. Run: python -m benchmarks.quality"""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedShuffleSplit

import tfs_toolkit as tfs
from benchmarks.tables import load

# From MATLAB Answers 1663319, counted from 1. The other six columns score zero.
MATLAB_IONOSPHERE = "5 4 1 7 24 29 12 3 34 33 15 21 9 32 31 27 25 8 13 19 30 6 23 10 11 17 16 14"


def f1_on_test_rows(name, make=tfs.TargetFocusedSelector):
    """The focus class's F1 on each of ten 70:30 splits."""
    X, y, focus = load(name)
    scores = []
    for train, test in StratifiedShuffleSplit(10, test_size=0.3, random_state=0).split(X, y):
        selector = make(focus, max_features=5, cv=None, progress=False, random_state=0)
        called = selector.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test])
        scores.append(f1_score(y.iloc[test] == focus, called == focus))
    return np.array(scores)


def screening_regret(name, steps=20, **settings):
    """How many nats each screened pick is behind the best of all, and the whole path's gain."""
    X, y, focus = load(name)
    options = {"cv": None, "progress": False, "random_state": 0}
    picks = tfs.TargetFocusedSelector(focus, max_features=steps, **options, **settings).fit(X, y)
    regret = []
    for k, pick in enumerate(picks.selected_):
        exhaustive = tfs.TargetFocusedSelector(
            focus, max_features=k + 1, required=picks.selected_[:k], shortlist="all", **options
        )
        gains = exhaustive.fit(X, y).candidates_.query(f"step == {k + 1}").set_index("feature")
        regret.append(gains["gain"].max() - gains.loc[pick, "gain"])
    return np.array(regret), picks.scores_.sum()


def against_matlab(**options):
    """On ionosphere: our first column, from 1, and Spearman's rho with MATLAB's order.

    Rho is over all 34 columns, and then over the 28 that MATLAB scores. Zero scores tie.
    """
    data = tfs.datasets.load("ionosphere")
    idx, scores = tfs.fscmrmr(data.X, data.y, **options)
    theirs = np.zeros(34)
    theirs[np.array(MATLAB_IONOSPHERE.split(), int) - 1] = np.arange(28, 0, -1)
    ours = np.where(scores > 0, 34 - np.argsort(idx), 0)
    scored = theirs > 0
    return idx[0] + 1, spearmanr(ours, theirs)[0], spearmanr(ours[scored], theirs[scored])[0]


def gaussian_error(rho):
    """The estimate minus the truth, in nats, as a mean of ten samples of 25,000."""
    samples = (np.random.default_rng(seed).normal(size=(2, 25_000)) for seed in range(10))
    found = [tfs.mutual_information(x, rho * x + np.sqrt(1 - rho**2) * e) for x, e in samples]
    return np.mean(found) + np.log(1 - rho**2) / 2


if __name__ == "__main__":
    rows = {}
    for name in ("breast_cancer", "satlog"):
        default, paper = (
            f1_on_test_rows(name),
            f1_on_test_rows(name, tfs.TargetFocusedSelector.paper),
        )
        regret, total = screening_regret(name)
        rows[name] = {
            "F1, default": f"{default.mean():.3f} (sd {default.std(ddof=1):.3f})",
            "F1, paper": f"{paper.mean():.3f} (sd {paper.std(ddof=1):.3f})",
            "steps where the screen's pick is the best": f"{(regret == 0).sum()} of {len(regret)}",
            "largest shortfall, nats": f"{regret.max():.1f} of {total:.0f}",
        }
    print(pd.DataFrame(rows).to_string())
    for options in ({}, {"lookahead": False, "noise_gate": False}):
        print("Ionosphere", options, np.round(against_matlab(**options), 2))
    print("MI error at 0, 0.1, ... 0.9:", np.round([gaussian_error(k / 10) for k in range(10)], 4))
