"""Hidden layers: what they find, what they add on real data, and their speed.

Run: python -m benchmarks.networks [found] [satlog] [speed]
"""

import itertools
import sys

import numpy as np
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import StratifiedShuffleSplit

import tfs_toolkit as tfs
from benchmarks.tables import interacting, load
from benchmarks.tfp_loop import CandidateModel
from benchmarks.timing import markdown, seconds
from tfs_toolkit.focused.search import MINIBATCH

MODELS = {"Linear": (), "`hidden_units=(16,)`": (16,)}
SEEDS, FEATURES = 20, 10


def selector(focus, hidden_units, seed=0, **options):
    settings = {"cv": None, "progress": False, "random_state": seed, **options}
    return tfs.TargetFocusedSelector(focus, hidden_units=hidden_units, **settings)


def found(hidden_units):
    """On 1,000 rows with 200 noise columns, under max_features="auto"."""
    partner, noisy, null, held = np.zeros((4, SEEDS))
    for seed in range(SEEDS):
        X, y, p = interacting(rows=2000, noise=200, seed=seed)
        fitted = selector("ill", hidden_units, seed).fit(X[:1000], y[:1000])
        partner[seed] = "partner" in fitted.selected_
        noisy[seed] = bool(set(fitted.selected_) - {"a", "partner"})
        low, high = fitted.predict_interval(X[1000:]).T
        held[seed] = np.mean((low <= p[1000:]) & (p[1000:] <= high))
        fitted.fit(X[:1000].drop(columns=["a", "partner"]), y[:1000])
        null[seed] = bool(fitted.selected_)
    return {
        "Tables where the partner is picked": f"{partner.sum():.0f} of {SEEDS}",
        "Tables where noise is picked too": f"{noisy.sum():.0f} of {SEEDS}",
        "Tables of noise alone where any is picked": f"{null.sum():.0f} of {SEEDS}",
        "New rows whose 95% interval holds the true P(focus)": f"{held.mean():.0%}",
    }


def satlog(hidden_units):
    """On the test rows of five 70:30 splits: the mean, and the sd."""
    X, y, focus = load("satlog")
    rows = {}
    for size in (5, 10, "auto"):
        figures = []
        for train, test in StratifiedShuffleSplit(5, test_size=0.3, random_state=0).split(X, y):
            fitted = selector(focus, hidden_units, max_features=size)
            fitted.fit(X.iloc[train], y.iloc[train])
            new, truth = X.iloc[test], y.iloc[test] == focus
            p = fitted.predict_proba(new)[:, list(fitted.classes_).index(focus)]
            f1 = f1_score(truth, fitted.predict(new) == focus)
            figures.append((f1, average_precision_score(truth, p), len(fitted.selected_)))
        mean, sd = np.mean(figures, axis=0), np.std(figures, axis=0, ddof=1)
        for k, name in enumerate(["F1", "Average precision"]):
            rows[f"{name}, `max_features={size!r}`"] = f"{mean[k]:.3f} ({sd[k]:.3f})"
    return {**rows, "Features that `'auto'` picks": f"{mean[2]:.1f}"}


def speed(name):
    """The whole fit, against the training alone of one compiled model for each candidate.

    The peer takes as many steps on minibatches as large, with the fastest of its layers and with
    or without XLA. It is timed at the middle step's width. Neither side tries curves.
    """
    X, y, focus = load(name)
    options = {"max_features": FEATURES, "curves": False}
    ours = seconds(selector(focus, (16,), **options).fit, X, y, warm=True)
    compiled = seconds(selector(focus, (16,), xla=True, **options).fit, X, y, warm=True)
    rng, classes = np.random.default_rng(0), y.nunique()
    data = rng.normal(size=(5000, FEATURES // 2)), np.eye(classes)[rng.integers(classes, size=5000)]
    network = {"hidden_units": (16,), "minibatch": MINIBATCH}
    models = (
        CandidateModel(FEATURES // 2, classes, xla=xla, local=local, **network)
        for xla, local in itertools.product((False, True), repeat=2)
    )
    one = min(seconds(model.fit, *data, repeats=5, warm=True) for model in models)
    peer = one * sum(X.shape[1] - step for step in range(FEATURES))
    few, many = (  # one step, with 9 candidates and with 29
        seconds(
            selector(focus, (16,), max_features=1, curves=False, shortlist=size).fit,
            X,
            y,
            repeats=3,
        )
        for size in (9, 29)
    )
    each = (many - few) / 20
    return {
        "`hidden_units=(16,)`": f"{ours:.1f} s",
        "TFP loop": f"~{peer:.0f} s ({peer / ours:.1f}x)",
        "With `xla=True`, once compiled": f"{compiled:.1f} s ({peer / compiled:.1f}x)",
        "One more candidate in our shortlist": f"{1000 * each:.0f} ms",
        "One candidate in the TFP loop": f"{1000 * one:.0f} ms ({one / each:.1f}x)",
    }


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["found", "satlog", "speed"]
    for part in (found, satlog):
        if part.__name__ in wanted:
            print(markdown({name: part(units) for name, units in MODELS.items()}), end="\n\n")
    if "speed" in wanted:
        names = ["breast_cancer", "satlog", "diabetes_shape", "heart_shape"]
        print(markdown({name: speed(name) for name in names}))
