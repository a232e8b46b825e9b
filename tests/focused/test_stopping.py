"""Counts, thresholds, budgets, panels and required features."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import notes, planted, select


def prices(X, **special):
    return pd.Series(1.0, index=X.columns).to_dict() | special


@pytest.mark.parametrize(
    ("count", "picked", "reason"),
    [(1, 1, "max_features"), (9, 9, "max_features"), (50, 9, "exhausted")],
)
def test_feature_count(data, count, picked, reason):
    selector = select(*data, max_features=count)
    assert (len(selector.selected_), len(selector.path_)) == (picked, picked)
    assert selector.stop_reason_ == reason


def test_the_search_stops_at_the_first_step_that_meets_all_thresholds(data):
    full = select(*data, max_features=5, threshold=0.4).path_  # a number, so that it cannot move
    second = full.loc[2]
    assert full.loc[1, "fp_rate"] > second["fp_rate"]
    limits = {"min_confidence": 0.01, "max_fn_rate": 0.99, "max_fp_rate": second["fp_rate"]}
    selector = select(*data, max_features=5, threshold=0.4, **limits)
    assert selector.stop_reason_ == "thresholds"
    pd.testing.assert_frame_equal(selector.path_, full.loc[:2])
    assert selector.candidates_["step"].max() == 2
    assert selector.encoded_names_ == ["a", "b"]


@pytest.mark.parametrize(
    "limit", [{"min_confidence": 0.999}, {"max_fp_rate": 0}, {"max_fn_rate": 0}]
)
def test_thresholds_out_of_reach_are_reported(data, limit):
    selector = select(*data, threshold=0.4, **limit)
    assert selector.stop_reason_ == "evidence"
    assert "not all met" in notes(selector)


def test_a_budget_passes_over_what_it_cannot_buy(data):
    X, y = data
    selector = select(X, y, costs=prices(X, a=50, b=0.1, c=0.2), budget=0.3)
    assert (selector.selected_, selector.stop_reason_) == (["b", "c"], "budget")
    np.testing.assert_allclose(selector.path_["cost"], [0.1, 0.3])
    assert select(X, y, budget=0.5).selected_ == []


def test_a_cheap_stand_in_beats_a_dear_original_even_through_the_screen():
    X, y = planted(noise=30)
    rng = np.random.default_rng(1)
    dear = {f"dear{k}": X["a"] + 0.1 * rng.normal(size=len(X)) for k in range(12)}
    X = X.assign(**dear, cheap=X["a"] + 0.8 * rng.normal(size=len(X)))
    costs = prices(X, a=20, b=20, c=20, **dict.fromkeys(dear, 20))
    assert select(X, y, costs=costs, max_features=1).selected_ == ["cheap"]
    assert select(X, y, max_features=1).selected_ != ["cheap"]


@pytest.mark.parametrize("count", ["auto", 3])
@pytest.mark.parametrize("price", [0, 1e-6])
def test_free_or_cheap_noise_does_not_lead(count, price):
    X, y = planted(noise=40)
    costs = dict.fromkeys(X, price) | {"a": 9, "b": 9, "c": 9}
    assert select(X, y, costs=costs, max_features=count).selected_ == ["a", "b", "c"]


def test_a_panel_is_paid_once_and_its_members_must_earn_a_place(data):
    X, y = data
    panels = {"blood": ["a", "c", "noise0", "noise1"]}
    selector = select(X, y, costs=prices(X, a=4, b=5, c=3), panels=panels)
    assert selector.selected_ == ["a", "c", "b"]
    assert selector.path_["cost"].to_list() == [4, 4, 9]
    assert select(X, y, costs=prices(X, a=4, b=5), panels=panels, budget=4).selected_ == ["a", "c"]


def test_a_panel_is_worth_all_that_its_members_bring():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 30))).add_prefix("x")
    blood = ["x1", "x2", "x3", "x4", "x5", "x6"]  # four help, and each less than x0 does
    y = rng.logistic(size=3000) < -1.5 + 0.9 * X["x0"] + 0.7 * X[blood[:4]].sum(axis=1)
    options = {"costs": prices(X, x0=4, x1=5), "panels": {"blood": blood}, "budget": 5}
    selector = select(X, y, **options)
    assert sorted(selector.selected_) == blood[:4]
    assert selector.path_["cost"].tolist() == [5] * 4
    opening = selector.candidates_.iloc[0]
    assert (opening["feature"], opening["cost"]) == (selector.selected_[0], 5)
    assert opening["gain"] == selector.scores_[X.columns.get_loc(opening["feature"])]
    assert select(X, y, max_features=1, **options).selected_ == ["x0"]  # no room for the others


def test_the_cheaper_of_two_copies_is_picked(data):
    X, y = data
    X = X.assign(twin=2 * X["a"])
    assert select(X, y, costs=prices(X, a=1.01)).selected_ == ["twin", "b", "c"]


def test_required_features_come_first_whatever_their_worth(data):
    selector = select(*data, required=["noise3", "c"])
    assert selector.selected_ == ["noise3", "c", "a", "b"]
    assert select(*data, required=["a", "noise3"], max_fp_rate=1).selected_ == ["a", "noise3"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"required": ["nose1"]}, "required names 'nose1'.*nearest is 'noise1'"),
        ({"required": ["a", "b"], "max_features": 1}, "2 columns are required"),
        ({"required": ["a", "b"], "budget": 1}, "cost 2, over the budget of 1"),
        ({"costs": {"a": 1}}, "no entry for 'noise0'"),
        ({"costs": [1, 2]}, "each of the 9 columns"),
        ({"costs": [1] * 8 + [-1]}, "zero or more. See 'a'"),
        ({"costs": [1] * 8 + ["dear"]}, "See 'a'"),
        ({"panels": {"blood": ["a", "z"]}}, "Panel 'blood' names 'z'"),
        ({"panels": {"x": ["a"], "y": ["b", "a"]}}, "More than one panel holds 'a'"),
        ({"min_confidence": 0.9, "cv": None}, "cv cannot be None"),
        ({"min_confidence": 90}, "'min_confidence' parameter"),
        ({"max_features": 0}, "'max_features' parameter"),
        ({"score_weights": (1, 0)}, "three numbers"),
        ({"cv": "five"}, "'cv' parameter"),
    ],
)
def test_bad_settings_name_their_cause(data, parameters, message):
    with pytest.raises(ValueError, match=message):
        select(*data, **parameters)
