"""Odds ratios in the features' own units."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import tfs_toolkit as tfs
from tests.helpers import notes, planted, select, ward


@pytest.fixture(scope="module")
def selector():
    return select(*ward(rows=20_000), cv=None)


@pytest.mark.parametrize(
    ("feature", "contrast", "truth"),
    [
        ("age", "per 10 more", 1.05**10),
        ("sodium", "135 against 140", 1.5**3),
        ("sodium", "145 against 140", 1.5**3),
        ("smoker", "current against never", 3),
        ("smoker", "former against never", 1),
        ("insured", "1 against 0", 0.4),
        ("admitted", "per 200 days more", 1.002**200),
        ("troponin", "missing, against a value of 1", (0.4 / 0.6) / (0.8 / 0.2)),
    ],
)
def test_known_odds_ratios_are_recovered(selector, feature, contrast, truth):
    row = selector.effects().set_index(["feature", "contrast"]).loc[feature, contrast]
    assert row["odds_ratio"] == pytest.approx(truth, rel=0.2)
    widest = 1.4 if feature == "sodium" else 1.3  # a curve's shape is in doubt too
    assert row["low"] < row["odds_ratio"] < row["high"] < widest * row["low"]


def test_an_interval_is_as_wide_as_walds_for_a_two_by_two_table():
    counts = [120, 280, 60, 540]
    X = pd.DataFrame({"exposed": np.repeat([1, 1, 0, 0], counts)})
    row = select(X, np.repeat([1, 0, 1, 0], counts), cv=None).effects().iloc[0]
    ratio, se = 120 * 540 / (280 * 60), np.sqrt(np.sum(1 / np.array(counts)))
    expected = ratio * np.exp(np.array([0, -1.96, 1.96]) * se)
    assert row[["odds_ratio", "low", "high"]].tolist() == pytest.approx(expected, rel=0.02)


def test_units_change_the_step_and_not_the_effect(data):
    X, y = data
    metres, microns = select(X, y), select(X.assign(a=X["a"] * 1e6 + 5e9), y)
    one, other = metres.effects(per={"a": 1}), microns.effects(per={"a": 1e6})
    np.testing.assert_allclose(one["odds_ratio"], other["odds_ratio"], rtol=1e-3)
    assert one.loc[0, "contrast"] == "per 1 more"
    doubled = metres.effects(per={"a": 2}).loc[0, "odds_ratio"]
    assert doubled == pytest.approx(one.loc[0, "odds_ratio"] ** 2, rel=1e-4)


def test_a_short_duration_is_told_in_a_fitting_unit(data):
    X, y = data
    waits = select(X.assign(a=pd.to_timedelta(30 + 6 * X["a"], "min")), y).effects().iloc[0]
    plain = select(X, y).effects(per={"a": 5 / 6}).iloc[0]
    assert waits["contrast"] == "per 5 minutes more"
    assert waits["odds_ratio"] == pytest.approx(plain["odds_ratio"], rel=1e-3)


def test_with_several_classes_it_is_the_focus_against_the_rest():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=6000)
    X = pd.DataFrame({"x": rng.normal(size=6000) + np.array([0, -1, 2])[y]})
    selector = select(X, y, focus=1, curves=False, cv=None)
    ends = pd.DataFrame({"x": X["x"].median() + np.array([0, 1])})
    expected = np.exp(np.diff(special.logit(selector.predict_proba(ends)[:, 1])).item())
    assert selector.effects(per={"x": 1})["odds_ratio"].item() == pytest.approx(expected, rel=0.03)


def test_a_pick_that_works_through_being_missing_is_pointed_out(selector):
    assert "mainly through being missing: 'troponin'." in notes(selector)
    X, y = planted(rows=2000)
    X["a"] = X["a"].mask(np.random.default_rng(0).random(2000) < np.where(y == "ill", 0.2, 0.1))
    assert "being missing" not in notes(select(X, y))  # it does a little, but the value does more


def test_a_level_in_few_rows_is_not_named(selector):
    assert len(selector.effects().query("feature == 'smoker'")) == 2


def test_nothing_picked_has_no_effects(data):
    assert select(*data, budget=0).effects().empty


def test_what_has_no_odds_ratio_is_refused(selector, data):
    with pytest.raises(ValueError, match="'sodium' has no one odds ratio"):
        selector.effects(per={"sodium": 1})
    with pytest.raises(ValueError, match="nearest is 'age'"):
        selector.effects(per={"agee": 1})
    with pytest.raises(ValueError, match="per must give"):
        selector.effects(per={"age": "ten"})
    with pytest.raises(ValueError, match="no odds ratios"):
        tfs.TargetFocusedSelector.paper(max_features=1).fit(*data).effects()
