"""Fitted selectors that between them have every kind of column, class and form."""

from functools import cache

import numpy as np
import pandas as pd

import tfs_toolkit as tfs
from tests.helpers import planted, select, visits, ward


def awkward(rows=600):
    rng = np.random.default_rng(0)
    stages = pd.CategoricalDtype(["I", "II", "III", "IV"], ordered=True)
    X = pd.DataFrame(
        {
            "stage": pd.Series(rng.choice(stages.categories, rows), dtype=stages),
            "wait": pd.to_timedelta(rng.exponential(40, rows).round(), "min"),
            "dose": [f"{x:.1f}".replace(".", ",") for x in rng.gamma(2, size=rows)],
            "<b>sex</b>": rng.choice(["f", "</script>m", None], rows),
            "score": np.where(rng.random(rows) < 0.1, 999, rng.integers(5, size=rows)),
            "tiny": 1e9 + rng.normal(size=rows),
        }
    )
    logit = X["stage"].cat.codes ** 2 / 3 + X["wait"].dt.total_seconds() / 2400 + X["tiny"] - 1e9
    return X, pd.Series(rng.logistic(size=rows) < logit - 3 + (X["<b>sex</b>"] == "f"), name="ill")


@cache
def fitted(kind):
    """A selector, and its training rows."""
    if kind == "ward":
        X, y = ward()
        return select(X, y), X, y
    if kind == "awkward":
        X, y = awkward()
        return select(X, y, required=list(X), missing_values=[999], cv=None), X, y
    if kind == "few rows":  # where the posterior's spread moves the risk a long way
        X, y = planted(rows=40)
        return select(X, y, max_features=3, cv=None), X, y
    if kind == "six classes":
        data = tfs.datasets.load("satlog")
        X, y = data.X[::5], data.y[::5]
        return select(X, y, focus=data.focus, max_features=3, cv=None), X, y
    if kind == "measurement":
        data = tfs.datasets.load("cars")
        return tfs.RegressionSelector(required="Origin").fit(data.X, data.y), data.X, data.y
    if kind == "recalibrated":
        X, y = planted(seed=1, bias=-3)
        blurred = X.assign(a=X["a"] / 2 + X["noise0"] / 2).clip(-2.5, 2.5)
        return tfs.validate(select(*planted(), cv=None), blurred, y).recalibrated(), blurred, y
    X, y = planted()
    if kind == "groups":
        X, y, patient = visits()
        return select(X, y, groups=patient, cv=None), X, y
    if kind == "array":
        X, y = X.to_numpy(), (y == "ill").to_numpy(int)
    settings = {
        "network": {"hidden_units": (4,), "required": ["a"], "max_features": 1, "adam_steps": 50},
        "gaussian": {"likelihood": "gaussian", "threshold": "argmax"},
        "no picks": {"budget": 0},
    }
    return select(X, y, cv=None, **settings.get(kind, {})), X, y


ADDITIVE = ["ward", "awkward", "few rows", "six classes", "measurement", "recalibrated", "no picks"]
ALL = [*ADDITIVE, "groups", "array", "network", "gaussian"]
