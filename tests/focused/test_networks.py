"""The search, with hidden layers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import tfs_toolkit as tfs
from benchmarks.tables import interacting
from tests.helpers import notes, select, ward
from tfs_toolkit.focused import estimates, trials

NETWORK = {"hidden_units": (16,), "cv": None}
QUICK = {"hidden_units": (8,), "adam_steps": 150, "shortlist": 2}


@pytest.mark.parametrize("seed", range(5))
def test_a_pure_interaction_is_found_among_noise_where_a_line_misses_it(seed):
    X, y, _ = interacting(noise=200, seed=seed)
    selector = select(X, y, **NETWORK)
    linear = select(X, y, cv=None).selected_
    assert (selector.selected_[:2], selector.stop_reason_) == (["a", "partner"], "evidence")
    assert set(selector.selected_[2:]) <= set(linear)  # noise that is lucky under any model
    assert "partner" not in linear


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_picked_from_noise(seed):
    X, y, _ = interacting(rows=300, noise=1000, seed=seed)
    selector = select(X.drop(columns=["a", "partner"]), y, **NETWORK)
    assert (selector.selected_, selector.stop_reason_) == ([], "evidence")
    assert selector.predict_proba(X)[0, 0] == pytest.approx((y == "ill").mean(), abs=0.02)


def test_many_classes_neither_bury_the_focus_features_nor_let_noise_in():
    rng = np.random.default_rng(0)
    y = rng.integers(20, size=2000)
    X = rng.normal(size=(2000, 200))
    X[:, :40] += 0.9 * (y[:, None] == np.arange(40) // 2)
    assert sorted(select(X, y, focus=1, curves=False, **NETWORK).selected_) == [2, 3]


def test_a_lucky_optimum_is_not_credited_to_noise(monkeypatch):
    """The baseline is made to train badly, so every candidate's network beats it."""
    fit_all = trials._fit_all

    def unlucky(search, *arguments):
        scores, posterior_at = fit_all(search, *arguments)
        scores.fit[:, 0] -= 100 * bool(search.problem.inference.hidden_units)
        return scores, posterior_at

    monkeypatch.setattr(trials, "_fit_all", unlucky)
    X, y, _ = interacting(noise=3)
    assert select(X, y, cv=None, **QUICK).selected_ == ["a", "partner"]


def test_the_screen_of_products_matches_a_loop():
    rng = np.random.default_rng(0)
    X, r, h = rng.lognormal(size=(5, 200)), rng.normal(size=200), rng.random(200)
    centred = X - np.average(X, axis=1, weights=h)[:, None]
    products = centred[:, None] * centred[:2]  # (columns, picks, rows)
    expected = ((products @ r) ** 2 / (2 * (1 + products**2 @ h))).max(axis=1)
    np.testing.assert_allclose(
        estimates.product_gain(X, X[None, :2], r[None, None], h[None, None])[0], expected
    )


def test_a_rare_class_is_calibrated_in_the_path_and_in_the_final_model():
    X, y, p = interacting(rows=60_000, noise=3, bias=-5)
    selector = select(X[:30_000], y[:30_000], hidden_units=(16,), threshold=0.3, max_features=2)
    assert selector.selected_ == ["a", "partner"]
    new, p, ill = X[30_000:], p[30_000:], y[30_000:] == "ill"
    ours = selector.predict_proba(new)[:, 0]
    for low, high in [(0, 0.02), (0.02, 0.2), (0.2, 1)]:
        band = (low <= ours) & (ours < high)
        assert ours[band].mean() == pytest.approx(p[band].mean(), rel=0.2)
    assert selector.path_["fp_rate"].iloc[-1] == pytest.approx((p[~ill] > 0.3).mean(), rel=0.3)

    low, high = selector.predict_interval(new[:2000]).T
    assert np.mean((low <= p[:2000]) & (p[:2000] <= high)) >= 0.85


def test_a_category_with_missing_cells_can_be_the_partner_among_three_classes():
    X, y, _ = interacting(rows=2000, noise=30)
    bands = pd.qcut(X["partner"], 3, labels=["low", "middle", "high"]).astype(str)
    X["partner"] = bands.mask(X.index % 10 == 0)
    y = y.mask((y == "well") & (X.index % 2 == 0), "other")
    assert select(X, y, focus="ill", **NETWORK).selected_ == ["a", "partner"]


def test_costs_weights_and_groups_reach_the_networks():
    X, y, _ = interacting(rows=600, noise=3)
    options = {**QUICK, "cv": None, "max_features": 2}

    def evidence(*data, **more):
        return select(*data, **options, **more).candidates_["evidence"].iloc[0]

    once, thrice = evidence(X, y), np.arange(1800) // 3
    assert evidence(X, y, counts=np.full(600, 3)) > 2.5 * once
    assert evidence(X, y, 1 + 20 * (X.index % 4 == 0)) < 0.6 * once
    repeated = X.take(thrice).reset_index(drop=True), y.take(thrice).to_numpy()
    assert evidence(*repeated, groups=thrice) < 1.3 * once
    costs = dict.fromkeys(X, 1) | {"partner": 9}
    assert select(X, y, cv=None, costs=costs, budget=5, **QUICK).selected_ == ["a"]


def test_the_preset_takes_hidden_layers():
    X, y, _ = interacting(rows=3000, noise=3)
    options = {"max_features": 2, "criterion": "f1", "score_weights": (1, 0, 0), "cv": None}
    selector = tfs.TargetFocusedSelector.paper("ill", hidden_units=(8,), random_state=0, **options)
    assert selector.fit(X, y).selected_ == ["a", "partner"]


def test_a_result_pickles_repeats_explains_and_reports(tmp_path):
    X, y = ward(rows=3000)
    picks = ["age", "smoker", "troponin"]
    selector = select(X, y, required=picks, max_features=3, **QUICK)
    assert selector.path_.drop(columns="chosen").notna().all(axis=None)
    assert "through being missing: 'troponin'" in notes(selector)
    effects = selector.effects().set_index("contrast")
    assert 2 < effects["odds_ratio"]["current against never"] < 4  # it is 3
    assert effects.query("feature == 'age'")["odds_ratio"].is_monotonic_increasing
    with pytest.raises(ValueError, match="hidden layers"):
        selector.effects(per={"age": 10})
    for kind in ("path", "cost", "step", "effects", "curves"):
        assert selector.chart(kind).to_dict()
    tfs.write_report(tmp_path / "report.html", selector)
    assert "can miss an interaction" in (tmp_path / "report.html").read_text("utf-8")

    copy = pickle.loads(pickle.dumps(selector))
    np.testing.assert_array_equal(copy.predict_interval(X[:9]), selector.predict_interval(X[:9]))
    pd.testing.assert_frame_equal(clone(selector).fit(X, y).path_, selector.path_)


def test_evaluate_and_compare_take_a_network():
    X, y, _ = interacting(noise=3)
    selector = tfs.TargetFocusedSelector("ill", max_features=2, cv=None, **QUICK)
    quiet = {"progress": False, "random_state": 0}
    picks = tfs.evaluate(selector, X, y, cv=2, repeats=1, **quiet).picks
    assert picks.to_dict() == {"a": 1, "partner": 1}
    options = {"methods": [], "selectors": {"network": selector}, "max_features": 2, "cv": 2}
    runs = tfs.compare(X, y, focus="ill", **options, **quiet).runs
    assert {name for added in runs["added"] for name in added} == {"a", "partner"}
