"""On any table that can be fitted, every finished form works or gives one of our own reasons."""

import re

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.random_tables import random_table
from tests.test_properties import SEEDS, fitted
from tfs_toolkit.models import equation
from tfs_toolkit.tables.rows import labelled_rows

REASONS = "must name the levels|No card of points follows|a measurement has none|too small"


def logits_by_the_terms(model, X):
    values, blank = model._reference.read(model._frame(X))
    logits = 0
    for term in equation.terms(model._effects):
        x = values[term.feature].astype(float) if term.feature >= 0 else np.zeros(values.shape[1])
        meets = {
            "always": np.ones(len(x), bool),
            "between": ~np.isnan(x) & ~(x < term.low) & ~(x >= term.high),
            "level": x == term.level,
            "missing": np.isnan(x),
        }.get(term.when, np.zeros(len(x), bool))
        d = np.where(meets & (term.when == "between"), x - term.origin, 0)
        logits = logits + meets * (term.coefficients[:, :1] + term.coefficients[:, 1:2] * d)
    return logits, model._model.posterior.mean @ model._model.encoding.encode(values, blank)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_model_is_saved_printed_and_validated(seed, tmp_path):
    X, y, weights, groups = random_table(seed)
    settings = {"max_features": 4, "progress": False}
    selector = tfs.TargetFocusedSelector(**settings, threshold={"sensitivity": 0.8})
    if seed % 3 == 0:
        y = pd.Series(pd.factorize(y)[0] + np.random.default_rng(seed).random(len(y)), y.index)
        selector = tfs.RegressionSelector(**settings)
    if not fitted(selector, X, y, weights, groups):
        return
    model = tfs.load_model(selector.save(tmp_path / "model.json"))
    own = X[labelled_rows(X, y, weights).kept]
    np.testing.assert_array_equal(model.predict(own), selector.predict(own))
    np.testing.assert_array_equal(model.predict_interval(own), selector.predict_interval(own))
    assert np.isfinite(selector.substitutes(0)["loss"].to_numpy(float)).all()
    found = tfs.validate(model, X, y, sample_weight=weights, groups=groups)
    assert found.apparent and np.isfinite(found.figures.iloc[0]).all() and found.summary()

    try:
        np.testing.assert_allclose(
            *logits_by_the_terms(model, own), atol=0.01
        )  # at 1e15, corners are rounded
        assert np.isfinite(model.equation().filter(regex="score|slope|var")).all(axis=None)
        tfs.write_calculator(tmp_path / "risk.html", model)
        assert model.points().summary() and np.isfinite(model.points().risk(own)).all()
    except ValueError as error:
        assert re.search(REASONS, str(error)), error
