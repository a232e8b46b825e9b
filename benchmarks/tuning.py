"""The tasks that defaults are chosen on, under three settings. Run: python -m benchmarks.tuning

None is one of the five that are reported. The first eight need NHANES.
"""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold

import tfs_toolkit as tfs
from benchmarks.tables import survey

# An answer, or the first of several that is yes, and the prefixes of columns that restate it.
ANSWERS = {
    "asthma": (["MCQ010"], ()),
    "arthritis": (["MCQ160A"], ()),
    "kidney": (["KIQ022"], ()),
    "anaemia": (["MCQ053"], ()),
    "lungs": (["MCQ160G", "MCQ160K", "MCQ010"], ()),
    "gout": (["MCQ160N", "KIQ026", "MCQ160L"], ()),
}
# A measurement, the clinical threshold at which it is high, and the columns that restate it.
LEVELS = {
    "albuminuria": ("URDACT", 30, ("URXUM",)),
    "triglycerides": ("LBXTR", 200, ("LBDTRSI", "LBXSTR", "LBDSTRSI", "LBDLDL")),
}


def nhanes(name):
    data = tfs.datasets.load("nhanes_heart")
    if name in ANSWERS:
        columns, leaks = ANSWERS[name]
        X = data.X[data.X[columns[0]].notna()]
        yes = [X[column].astype(str).str.casefold() == "yes" for column in columns]
        y = np.select(yes, range(len(columns)), len(columns))
    else:
        column, high, leaks = LEVELS[name]
        X, columns = data.X[data.X[column].notna()], [column]
        y = np.where(X[column] >= high, 0, 1)
    kept = [column for column in X if not column.startswith((*columns, *leaks))]
    panels = {name: [c for c in members if c in kept] for name, members in data.panels.items()}
    return X[kept], y, 0, {"costs": data.costs[kept], "panels": panels}


def bent(rows, seed):
    """Skewed, correlated columns with straight, levelling and U-shaped effects, among noise."""
    rng = np.random.default_rng(seed)
    z = 0.6 * rng.normal(size=(rows, 10))[:, rng.integers(10, size=60)]
    z += 0.8 * rng.normal(size=z.shape)
    effects = [z[:, 0], np.tanh(2 * z[:, 1]), np.abs(z[:, 2]), z[:, 3].clip(0), z[:, 4:10].mean(1)]
    y = np.where(sum(effects) + rng.logistic(size=rows) > 3.5, 0, 1)
    return pd.DataFrame(np.where(np.arange(60) % 2, z, np.exp(z))), y, 0, {}


def load(name):
    """X, y, the focus, and any costs and panels."""
    if name in ANSWERS or name in LEVELS:
        return nhanes(name)
    if name == "ionosphere":
        data = tfs.datasets.load(name)
        return data.X, data.y, data.focus, {}
    if name == "digits":
        return *load_digits(return_X_y=True, as_frame=True), 8, {}
    if name == "straight":
        return *survey([150, 100, 1750], columns=100), 0, {}
    return bent({"bent_small": 600, "bent_large": 6000}[name], seed=0)


NAMES = [*ANSWERS, *LEVELS, "ionosphere", "digits", "straight", "bent_small", "bent_large"]


def average_precision(name, **options):
    """On the test rows of five folds, with 10 features."""
    X, y, focus, _ = load(name)
    y, scores = np.asarray(y), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        selector = tfs.TargetFocusedSelector(focus, max_features=10, cv=None, random_state=0)
        selector.set_params(progress=False, **options).fit(X.iloc[train], y[train])
        p = selector.predict_proba(X.iloc[test])[:, list(selector.classes_).index(focus)]
        scores.append(average_precision_score(y[test] == focus, p))
    return np.mean(scores)


if __name__ == "__main__":
    settings = {"curves=False": {"curves": False}, "default": {}, "shortlist=8": {"shortlist": 8}}
    found = {n: {k: average_precision(n, **own) for k, own in settings.items()} for n in NAMES}
    table = pd.DataFrame(found).T
    print(table.round(3).to_string(), table.mean().round(3).to_string(), sep="\n")
