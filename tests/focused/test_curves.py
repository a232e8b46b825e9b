"""A number enters straight or curved, whichever has more evidence."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import tfs_toolkit as tfs
from tests.helpers import planted, select
from tfs_toolkit.tables.curves import BEND, HINGE, _interpolate, fit_curves
from tfs_toolkit.tables.table import learn_table


def bent(rows=1500, seed=0):
    """Risk is U-shaped in `u`, and straight in `line`. Returns the true risk too."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 40))).add_prefix("noise")
    X = X.assign(u=rng.normal(size=rows), line=rng.normal(size=rows))
    risk = special.expit(-2 + 1.2 * X["u"] ** 2 + 0.8 * X["line"])
    return X, rng.random(rows) < risk, risk


def curve_columns(x):
    table = learn_table(pd.DataFrame({"x": x}))
    curves = fit_curves(table, np.arange(len(x)), np.ones(len(x)), np.array([True]))
    return curves.encode(table.values[curves.feature])


def test_normal_scores_are_numpys_interpolation_with_ties_gaps_and_new_extremes():
    rng = np.random.default_rng(0)
    X = np.array([rng.normal(1e9, 1, 500), rng.poisson(1, 500), rng.normal(size=500).clip(0, 1)])
    table = learn_table(pd.DataFrame(X.T))
    _, knots, scores, _, _ = fit_curves(table, np.arange(500), np.ones(500), np.ones(3, bool))
    X = np.hstack([X, X + 0.3, knots, np.tile([np.nan, -1e300, 1e300], (3, 1))])
    expected = list(map(np.interp, X, knots, scores))
    np.testing.assert_allclose(_interpolate(X, knots, scores), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_u_shape_is_found_and_a_straight_effect_stays_straight(seed):
    X, y, _ = bent(seed=seed)
    selector = select(X, y, focus=True, max_features=2)
    assert (selector.selected_, selector.curved_) == (["u", "line"], ["u"])
    assert selector.candidates_.groupby("step")["curved"].first().tolist()[:2] == [True, False]
    assert "u" not in select(X, y, focus=True, curves=False).selected_

    fresh, _, risk = bent(seed=seed + 10)
    assert np.abs(selector.predict_proba(fresh[["line", "u"]])[:, 1] - risk).mean() < 0.04


def test_the_columns_span_the_broken_lines_in_the_exact_normal_score():
    x = np.random.default_rng(0).lognormal(size=2000)
    columns = curve_columns(x)
    z = stats.norm.ppf((stats.rankdata(x) - 0.5) / len(x))
    design = np.column_stack([np.ones(len(x)), *columns])
    for piece in (z, np.maximum(z - HINGE, 0), np.maximum(-z - HINGE, 0)):
        fitted = design @ np.linalg.lstsq(design, piece)[0]
        assert np.corrcoef(fitted, piece)[0, 1] > 0.995
    np.testing.assert_allclose(np.cov(columns), np.diag([1, BEND**2, BEND**2]), atol=0.005)


def test_tied_and_missing_values_give_tame_columns():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(1000) < 0.9, 0, rng.integers(1, 3, 1000)).astype(float)
    x[::7] = np.nan
    columns = curve_columns(x)
    assert not columns[:, ::7].any()
    assert np.abs(columns).max() < 10
    assert len(curve_columns(x.clip(max=1))) == 0  # two values make only a straight line


def test_a_curved_gain_matches_a_logistic_regression_on_the_same_columns():
    X, y, _ = bent(rows=800)
    selector = select(X[["u"]], y, focus=True, cv=None)
    assert selector.encoded_names_[:3] == ["u (rank)", "u (upper bend)", "u (lower bend)"]

    def score(columns):
        Z = np.column_stack([np.ones(len(y)), *columns]) * 2**0.5
        p = LogisticRegression(fit_intercept=False, tol=1e-9).fit(Z, y).predict_proba(Z)[:, 1]
        return np.log(np.where(y, p, 1 - p)).sum() - (1 - 1 / (1 + p * (1 - p) @ Z**2)).sum()

    assert selector.scores_[0] == pytest.approx(
        score(selector.encode(X).T[:3]) - score([]), abs=0.5
    )


def test_one_wild_value_does_not_flatten_a_good_column():
    X, y = planted()
    fresh, truth = planted(seed=1)
    clean = roc_auc_score(truth == "ill", select(X, y).predict_proba(fresh)[:, 0])
    X.loc[0, "a"] = 1e9
    selector = select(X, y)
    assert (selector.selected_, selector.curved_) == (["a", "b", "c"], ["a"])
    assert roc_auc_score(truth == "ill", selector.predict_proba(fresh)[:, 0]) > clean - 0.01


def test_a_curve_is_flat_beyond_the_training_rows():
    X, y, _ = bent()
    far = pd.DataFrame({"u": [10, 1e30], "line": 0})
    with pytest.warns(UserWarning, match="far outside"):
        p = select(X, y, focus=True).predict_proba(far)
    np.testing.assert_array_equal(p[0], p[1])


def test_a_curved_feature_keeps_its_missing_flag_in_every_view_of_the_model():
    X, y, _ = bent()
    X["u"] = X["u"].mask(y & (X.index % 3 == 0))
    selector = select(X, y, focus=True)
    assert {"u is missing", "u (rank)", "line"} <= set(selector.encoded_names_)
    assert "u" not in selector.encoded_names_
    p, (low, high) = selector.predict_proba(X)[:, 1], selector.predict_interval(X).T
    assert p[X["u"].isna()].min() > 0.8
    assert ((low < p) & (p < high)).all()
    assert selector.model_(selector.encode(X)).shape == (len(X), 2)


def test_many_classes_share_a_bounded_number_of_weights_for_detail(monkeypatch):
    data = tfs.datasets.load("satlog")

    def columns():
        selector = select(data.X, data.y, focus=data.focus, max_features=2, cv=None)
        return sum("detail" in name for name in selector.encoded_names_)

    assert columns() > 6
    monkeypatch.setattr("tfs_toolkit.focused.details._MOST_WEIGHTS", 30)
    assert columns() == 30 // 5


def test_the_preset_is_straight():
    X, y, _ = bent()
    assert tfs.TargetFocusedSelector.paper(True, max_features=3, cv=None).fit(X, y).curved_ == []
