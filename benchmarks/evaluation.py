"""Do `evaluate`'s figures hold on new rows? Run: python -m benchmarks.evaluation [STUDIES]

Each study draws a clinic of 3,000 rows, evaluates the default selector on it, fits it to all of
them, and measures that fit on 200,000 fresh rows.
"""

import sys
import time

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import tfs_toolkit as tfs


def clinic(rows, seed):
    """60 correlated columns and a 4% outcome. Six matter: some skewed, coded or partly missing."""
    rng = np.random.default_rng(seed)
    z = 0.5 * np.repeat(rng.normal(size=(rows, 12)), 5, axis=1) + 0.87 * rng.normal(size=(rows, 60))
    risk = z[:, 0] + 0.7 * z[:, 5] + 0.6 * np.abs(z[:, 10]) + 0.9 * (z[:, 15] > 0.5)
    risk += 0.4 * z[:, 20] + 0.25 * z[:, 25]
    y = rng.random(rows) < special.expit(risk - 4.75)
    X = pd.DataFrame(z).add_prefix("x")
    X["x5"], X["x15"] = np.exp(X["x5"]), pd.cut(X["x15"], [-9, -0.5, 0.5, 9], labels=False)
    X["x15"] = X["x15"].map({0: "never", 1: "former", 2: "current"})
    X["x20"] = X["x20"].mask(rng.random(rows) < 0.2)
    return X, y


def on_fresh_rows(selector, X, y):
    """The same figures as `evaluate`'s, by scikit-learn."""
    p, called = selector.predict_proba(X)[:, 1], selector.predict(X)
    z = special.logit(p)
    slope = LogisticRegression(alpha=1e-9).fit(z[:, None], y).coef_.item()
    figures = {
        "auc": metrics.roc_auc_score(y, p),
        "average_precision": metrics.average_precision_score(y, p),
        "sensitivity": called[y].mean(),
        "specificity": 1 - called[~y].mean(),
        "ppv": y[called].mean(),
        "f1": metrics.f1_score(y, called),
        "brier": metrics.brier_score_loss(y, p),
        "calibration_slope": slope,
        "calibration_intercept": optimize.brentq(
            lambda a: special.expit(z + a).mean() - y.mean(), -9, 9
        ),
        "observed_over_expected": y.mean() / p.mean(),
    }
    return pd.Series(figures)


if __name__ == "__main__":
    fresh, studies = clinic(200_000, seed=0), []
    for seed in range(100, 100 + int(*sys.argv[1:] or [60])):
        X, y = clinic(3000, seed)
        selector = tfs.TargetFocusedSelector(True, random_state=0)
        start = time.perf_counter()
        figures = tfs.evaluate(selector, X, y, progress=False).figures
        seconds = time.perf_counter() - start
        studies.append(
            figures.assign(fresh=on_fresh_rows(selector.fit(X, y), *fresh), seconds=seconds)
        )
    found = pd.concat(studies).eval("covered = low <= fresh <= high").eval("width = high - low")
    print(found.groupby(level=0, sort=False).mean().round(3).to_string())
    print(f"Events: {fresh[1].mean():.1%}. The first call took {found['seconds'].iloc[0]:.1f} s.")
