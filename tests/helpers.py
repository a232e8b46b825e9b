"""Small tables with planted answers."""

import numpy as np
import pandas as pd

import tfs_toolkit as tfs


def planted(rows=500, noise=6, seed=0, bias=-1.5):
    """`ill` depends on a, b and c, in that order of strength. The rest is noise."""
    rng = np.random.default_rng(seed)
    names = [*(f"noise{j}" for j in range(noise)), "c", "b", "a"]
    X = pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)
    logit = bias + 2.6 * X["a"] + 1.7 * X["b"] - 1.0 * X["c"]
    return X, pd.Series(np.where(rng.logistic(size=rows) < logit, "ill", "well"))


def select(X, y, sample_weight=None, groups=None, **parameters):
    selector = tfs.TargetFocusedSelector(**{"random_state": 0, "progress": False, **parameters})
    return selector.fit(X, y, sample_weight=sample_weight, groups=groups)


def notes(selector):
    return " ".join(selector.notes_)


def indicators(y, classes):
    return (np.asarray(y)[:, None] == classes).astype(np.float32)
