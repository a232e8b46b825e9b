"""`substitutes`, against planted stand-ins and against real refits."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import tfs_toolkit as tfs
from tests.helpers import planted, select


def with_stand_ins():
    (X, y), rng = planted(2000), np.random.default_rng(1)
    noisy = {f"a + {size}": X["a"] + size * rng.normal(size=2000) for size in (0.15, 0.4, 3)}
    return X.assign(**noisy, b_in_inches=X["b"] / 2.54), y


def test_stand_ins_come_in_order_with_their_price_and_a_pick_may_have_none():
    X, y = with_stand_ins()
    costs = dict.fromkeys(X, 1) | {"a": 5, "a + 0.4": 2, "b_in_inches": 3}
    selector = select(
        X, y, required=["a", "b", "c"], costs=costs, panels={"p": ["c", "a + 0.15"]}, max_features=3
    )
    found = selector.substitutes().fillna({"substitute": ""}).set_index(["feature", "substitute"])
    assert found["cost"].to_dict() == {
        ("a", "a + 0.15"): -5,  # its panel is bought already
        ("a", "a + 0.4"): -3,
        ("b", "b_in_inches"): 2,
        ("c", ""): -1,
    }
    assert found["kept"].tolist()[2:] == pytest.approx([1, 0], abs=0.02)
    assert (found["overlap"].dropna() > 0.95).all()
    assert "a + 3" in selector.substitutes(least=0.01)["substitute"].tolist()
    with pytest.raises(ValueError, match="from 0 to 1"):
        selector.substitutes(50)


def test_a_stand_in_that_works_through_who_was_asked_is_marked():
    X, y = with_stand_ins()
    X["asked if c is high"] = X["noise0"].where(X["c"] > 0)
    found = select(X, y, required=["a", "b", "c"], max_features=3).substitutes()
    assert found.loc[found["by_absence"], "substitute"].tolist() == ["asked if c is high"]


def test_the_losses_are_those_of_refitting():
    X, y = with_stand_ins()
    selector = select(X, y, required=["a", "b", "c"], max_features=3, curves=False, cv=None)

    def nats(columns):
        p = LogisticRegression(alpha=1e-9).fit(X[columns], y).predict_proba(X[columns])
        return log_loss(y, p, normalize=False)

    for row in selector.substitutes().dropna(subset="substitute").itertuples():
        swapped = [row.substitute if name == row.feature else name for name in "abc"]
        assert row.loss == pytest.approx(nats(swapped) - nats([*"abc"]), rel=0.05, abs=0.3)


def test_with_six_classes_the_losses_are_those_of_the_searchs_own_refits():
    data = tfs.datasets.load("satlog")
    settings = {"focus": data.focus, "max_features": 3, "cv": None, "curves": False}
    selector = select(data.X, data.y, **settings)
    for row in selector.substitutes(0).groupby("feature").head(1).itertuples():
        swapped = [row.substitute if name == row.feature else name for name in selector.selected_]
        refit = select(data.X, data.y, required=swapped, **settings)
        assert row.loss == pytest.approx(selector.scores_.sum() - refit.scores_.sum(), abs=3)


def test_a_class_between_two_others_and_a_measurement_have_substitutes_too():
    X, _ = with_stand_ins()
    y = X["a"] + 0.3 * np.random.default_rng(2).normal(size=2000)
    between = select(X, np.digitize(y, [-0.4, 0.4]), focus=1, max_features=1, curves=False)
    for selector in (between, tfs.RegressionSelector(1).fit(X, y)):
        assert selector.substitutes(0.2)["substitute"].tolist() == ["a + 0.15", "a + 0.4"]
    assert select(X, y > 0, budget=0).substitutes().empty
