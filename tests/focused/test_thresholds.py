"""The operating point: a sensitivity or a specificity that holds on new rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import tfs_toolkit as tfs
from tests.helpers import notes, planted, select


def rates(selector, X, y):
    called, ill = selector.predict(X) == "ill", y == "ill"
    return {"sensitivity": called[ill].mean(), "specificity": 1 - called[~ill].mean()}


def weak(rows, seed, noise=6):
    X, y = planted(rows, noise, seed, bias=-3)
    return X.drop(columns="a").clip(-2.5, 2.5), y


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_the_rate_holds_on_new_rows_though_the_fit_has_learned_noise(rate):
    new = weak(10_000, 99, noise=60)
    fits = [select(*weak(200, s, 60), threshold={rate: 0.8}, max_features=8) for s in range(5)]
    assert 0.78 < np.mean([rates(fit, *new)[rate] for fit in fits]) < 0.88


def test_the_sensitivity_holds_where_risks_take_few_values():
    for seed in range(4):
        X, y = weak(400, seed)
        X = (X[["b"]] > 0).astype(int)
        selector = select(X, y, threshold={"sensitivity": 0.95}, max_features=1)
        assert rates(selector, X, y)["sensitivity"] >= 0.95


def test_one_rate_is_met_by_moving_the_cut_and_the_search_does_not_stop_for_that():
    (X, y), new = weak(2000, 0), weak(10_000, 1)
    plain, bound = select(X, y), select(X, y, max_fn_rate=0.1)
    assert plain.path_["fn_rate"].iloc[-1] > 0.25 and bound.selected_ == plain.selected_
    assert 0.09 < bound.path_["fn_rate"].iloc[-1] <= 0.1 and "not all met" not in notes(bound)
    assert rates(bound, *new)["sensitivity"] == pytest.approx(0.9, abs=0.03)
    assert rates(select(X, y, max_fp_rate=0.02), *new)["specificity"] == pytest.approx(
        0.98, abs=0.01
    )
    assert select(X, y, max_fn_rate=0.1, threshold=0.5).threshold_ == 0.5


def test_two_rates_stop_the_search_at_the_first_step_where_some_cut_meets_both():
    X, y = planted(2000)
    selector = select(X, y, max_fn_rate=0.05, max_fp_rate=0.35)
    assert (selector.selected_, selector.stop_reason_) == (["a", "b"], "thresholds")
    assert (selector.path_[["fn_rate", "fp_rate"]].iloc[-1] <= [0.05, 0.35]).all()
    assert "not all met" in notes(select(X, y, max_fn_rate=0.01, max_fp_rate=0.01))


def test_evaluate_and_compare_take_it(data):
    selector = tfs.TargetFocusedSelector(threshold={"sensitivity": 0.95})
    found = tfs.evaluate(selector, *data, cv=3, repeats=1).figures
    assert found.loc["sensitivity", "estimate"] == pytest.approx(0.95, abs=0.03)
    assert len(tfs.compare(*data, methods=[], selectors=selector, max_features=1, cv=2).runs)


def test_the_summary_leads_with_auc_sensitivity_and_specificity():
    X, y = planted(3000)
    rows = np.arange(3000)
    selector = select(X, y, cv=[(rows[:2000], rows[2000:])])
    last, trained = selector.path_.iloc[-1], select(X[:2000], y[:2000], cv=None)
    expected = roc_auc_score(y[2000:] == "ill", trained.predict_proba(X[2000:])[:, 0])
    assert last["auc"] == pytest.approx(expected, abs=0.002)
    assert selector.summary().startswith(
        f"AUC {last['auc']:.3f}, sensitivity {1 - last['fn_rate']:.3f} and specificity "
        f"{1 - last['fp_rate']:.3f}"
    )


@pytest.mark.parametrize(
    "threshold",
    [{"sensitivity": 90}, {"recall": 0.9}, {"sensitivity": 0.9, "specificity": 0.9}, {}],
)
def test_a_bad_threshold_is_refused(data, threshold):
    with pytest.raises(ValueError, match="one sensitivity or one specificity"):
        select(*data, threshold=threshold)
    with pytest.raises(ValueError, match="cv cannot be None"):
        select(*data, threshold=dict(pd.Series({"sensitivity": 0.9})), cv=None)
