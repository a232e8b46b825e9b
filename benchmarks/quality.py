"""Test F1 with five features, and what the screen loses. Run: python -m benchmarks.quality"""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedShuffleSplit

import tfs_toolkit as tfs
from benchmarks.tables import load


def f1_on_test_rows(name, make=tfs.TargetFocusedSelector):
    """The focus class's F1 on each of ten 70:30 splits."""
    X, y, focus = load(name)
    scores = []
    for train, test in StratifiedShuffleSplit(10, test_size=0.3, random_state=0).split(X, y):
        selector = make(focus, max_features=5, cv=None, progress=False, random_state=0)
        called = selector.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test])
        scores.append(f1_score(y.iloc[test] == focus, called == focus))
    return np.array(scores)


def screening_regret(name, steps=20):
    """How many nats each screened pick is behind the best of all, and the whole path's gain."""
    X, y, focus = load(name)
    options = {"cv": None, "progress": False, "random_state": 0}
    picks = tfs.TargetFocusedSelector(focus, max_features=steps, **options).fit(X, y)
    regret = []
    for k, pick in enumerate(picks.selected_):
        exhaustive = tfs.TargetFocusedSelector(
            focus, max_features=k + 1, required=picks.selected_[:k], shortlist="all", **options
        )
        gains = exhaustive.fit(X, y).candidates_.query(f"step == {k + 1}").set_index("feature")
        regret.append(gains["gain"].max() - gains.loc[pick, "gain"])
    return np.array(regret), picks.scores_.sum()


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
