"""`RegressionSelector`, and the tools that take a measurement."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit, cross_val_score

import tfs_toolkit as tfs
from tests.helpers import planted
from tfs_toolkit.bayes import layers


def measured(rows=400, noise=20, seed=0, sd=5.0):
    X, _ = planted(rows, noise, seed)
    errors = sd * np.random.default_rng(seed + 50).normal(size=rows)
    return X, (120 + 9 * X["a"] + 4 * X["b"] - 2 * X["c"] + errors).rename("pressure")


def fit(X, y, groups=None, sample_weight=None, **settings):
    selector = tfs.RegressionSelector(**{"progress": False, "cv": None, **settings})
    return selector.fit(X, y, sample_weight, groups)


def test_the_weights_noise_and_elbo_are_those_of_least_squares():
    X, y = measured()
    selector = fit(X, y, curves=False)
    ols = sm.OLS(y, sm.add_constant(X[["a", "b", "c"]])).fit()
    assert selector.selected_ == ["a", "b", "c"]
    prior = np.diag(np.append(0, X[["a", "b", "c"]].var(ddof=0))) / (0.5 * y.std(ddof=0)) ** 2
    shrunk = np.linalg.solve(np.eye(4) + ols.cov_params() @ prior, ols.params)
    effects = selector.effects(per=dict.fromkeys("abc", 1))
    np.testing.assert_allclose(effects["difference"], shrunk[1:], atol=0.001)
    np.testing.assert_allclose(effects[["low", "high"]], ols.conf_int()[1:], atol=0.08)
    np.testing.assert_allclose(selector.predict(X), ols.model.exog @ shrunk, atol=0.01)
    assert selector.noise_ == pytest.approx(np.sqrt(ols.scale), rel=0.01)

    Z = sm.add_constant(stats.zscore(X[["a", "b", "c"]])) * y.std(ddof=0)
    marginal = stats.multivariate_normal(cov=Z @ Z.T + selector.noise_**2 * np.eye(400))
    assert selector.path_["elbo"].iloc[-1] == pytest.approx(marginal.logpdf(y - y.mean()), abs=0.3)


@pytest.mark.parametrize("sd", [0.02, 10])
def test_the_noise_is_estimated_and_intervals_hold_new_outcomes(sd):
    selector, (X, y) = fit(*measured(1000, sd=sd)), measured(4000, seed=1, sd=sd)
    low, high = selector.predict_interval(X.clip(-3, 3), 0.9).T
    assert selector.selected_ == ["a", "b", "c"]
    assert selector.noise_ == pytest.approx(sd, rel=0.1)
    assert y.between(low, high).mean() == pytest.approx(0.9, abs=0.03)


def test_a_faint_effect_is_found_beside_a_huge_one_and_an_exact_fit_ends():
    X, y = measured()
    assert fit(X, y + 100 * X["noise0"]).selected_ == ["noise0", "a", "b", "c"]
    exact = fit(X, 2 * X["a"])
    assert exact.selected_ == ["a"] and "Likely leak: 'a'" in exact.summary()


def test_the_outcomes_unit_and_the_rows_order_change_nothing():
    X, y = measured()
    first, second = fit(X, y, cv="auto"), fit(X[::-1], 1e-6 * y[::-1] - 4, cv="auto")
    np.testing.assert_allclose(first.path_["r2"], second.path_["r2"], atol=1e-4)
    np.testing.assert_allclose(first.predict(X), (second.predict(X) + 4) * 1e6, rtol=1e-5)


@pytest.mark.parametrize("kind", ["normal", "skewed", "uneven", "visits"])
def test_noise_is_seldom_picked(kind):
    picks = 0
    for seed in range(12):
        rng, patient = (
            np.random.default_rng(seed),
            np.arange(300) // (10 if kind == "visits" else 1),
        )
        X, y = rng.normal(size=(300, 40))[patient], rng.normal(size=300)[patient]
        y = {"skewed": np.exp(y), "uneven": y * np.exp(X[:, 0] / 2)}.get(kind, y)
        groups = patient if kind == "visits" else None
        picks += bool(fit(X, y + 0.3 * rng.normal(size=300), groups).selected_)
    assert picks <= 2


def test_weights_say_which_rows_matter():
    X, y = measured(2000)
    y = y + np.where(X.index % 2, 6, 0) * X["a"]
    effects = fit(X, y, sample_weight=np.where(X.index % 2, 5, 1)).effects({"a": 1})
    assert effects["difference"][0] == pytest.approx(14, abs=0.5)


def test_predictions_come_through_the_layers(monkeypatch):
    X, y = measured()
    selector = fit(X, y)
    before, draw = selector.predict(X), layers.draw_logits
    monkeypatch.setattr(layers, "draw_logits", lambda *arguments: draw(*arguments) + 1)
    np.testing.assert_allclose(selector.predict(X) - before, 0.5 * y.std(ddof=0))


def test_on_a_real_table_it_matches_lasso_with_fewer_features_and_is_reported(tmp_path):
    cars = tfs.datasets.load("cars")
    X, y = cars.X[cars.y.notna()], cars.y.dropna()
    fold = PredefinedSplit(np.arange(len(y)) % 5)
    selector = tfs.RegressionSelector().fit(X, y)
    result = tfs.evaluate(selector, X, y, cv=fold, by="Origin")
    Z = pd.get_dummies(X, dtype=float)
    lasso = cross_val_score(LassoCV(), ((Z - Z.mean()) / Z.std()).fillna(0), y, cv=fold).mean()
    assert result.figures.loc["r2", "estimate"] > lasso and result.sizes.max() < X.shape[1]
    assert selector.path_["r2"].iloc[-1] == pytest.approx(
        result.figures["estimate"]["r2"], abs=0.02
    )
    tfs.write_report(tmp_path / "report.html", selector, result)
    page = (tmp_path / "report.html").read_text()
    assert (
        "R squared" in page
        and "Weight (pounds)" in page
        and "odds" not in re.sub('src="[^"]*"', "", page)
    )


def test_a_ranking_for_a_measurement_can_be_evaluated_and_compared():
    X, y = measured(noise=4)
    result = tfs.evaluate(tfs.MRMRSelector(3), X, y, cv=3, repeats=1)
    assert result.figures.loc["rmse", "estimate"] == pytest.approx(5, abs=0.6)
    methods = ["default", "mi", "mrmr_miq", "lasso", "fastcan"]
    compared = tfs.compare(X, y, methods=methods, max_features=3, cv=2)
    assert (compared.table().loc[1] > 0.5).all() and compared.table(judge="trees").loc[
        3
    ].min() > 0.6
    assert compared.table("rmse").loc[3, "default"] == pytest.approx(5, abs=0.6)
    assert "R squared" in compared._repr_html_() and tfs.widgets.comparison(compared).scene()
    with pytest.raises(ValueError, match="no method 'paper' for a measurement"):
        tfs.compare(X, y, methods="paper")


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b"] * 10, "must hold numbers"),
        ([1.5] * 20, "one value"),
        ([np.inf] * 20, "infinite"),
    ],
)
def test_a_bad_outcome_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        fit(measured(20)[0], y)
