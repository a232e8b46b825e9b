"""Where "auto" cuts a ranking."""

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs


def auto(X, y, **settings):
    return tfs.MRMRSelector(**settings).fit(X, y).selected_


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("causes", [1, 3])
def test_one_of_each_set_of_near_copies_is_kept(causes, classes):
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(3000, causes))
    X = hidden.repeat(20, axis=1) + 0.03 * rng.normal(size=(3000, 20 * causes))
    y = 2 * hidden.sum(axis=1) + rng.logistic(size=3000)
    assert sorted(j // 20 for j in auto(X, y > 0 if classes else y)) == [*range(causes)]


def test_rough_measurements_of_one_cause_each_add_something():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=3000)
    assert len(auto(hidden[:, None] + 1.5 * rng.normal(size=(3000, 6)), hidden)) == 6


def test_many_small_causes_are_all_kept():
    X = np.random.default_rng(0).normal(size=(5000, 40))
    assert sorted(auto(X, X[:, :20].sum(axis=1))) == [*range(20)]


def test_a_season_and_a_change_of_spread_are_kept_though_no_curve_fits_them():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(3000, 6))
    y = 4 * X[:, 0] + np.sin(24 * np.pi * X[:, 1]) + 2 * X[:, 2] * rng.normal(size=3000)
    assert sorted(auto(X, y)) == [0, 1, 2]


def test_a_curve_is_kept_beside_a_feature_that_it_resembles():
    rng = np.random.default_rng(0)
    a, e, noise = rng.normal(size=(3, 3000))
    b = 0.9 * a + 0.44 * e
    assert sorted(auto(np.c_[a, b], 3 * a + 2 * np.cos(2 * b) + noise)) == [0, 1]


def test_a_category_is_kept_and_its_coarser_copy_is_not():
    rng = np.random.default_rng(0)
    town = rng.integers(12, size=2000)
    X = pd.DataFrame({"county": town // 3, "town": town}).astype("category")
    assert auto(X, town + rng.normal(size=2000)) == ["town"]


def test_a_long_table_keeps_what_tells_of_a_rare_class():
    rng = np.random.default_rng(0)
    y = np.arange(60_000) % 200 == 1
    X = rng.normal(size=(60_000, 2)) + y[:, None] * [1.5, 1]
    assert auto(np.c_[X, X + 0.01 * rng.normal(size=X.shape)], y) in (
        [0, 1],
        [0, 3],
        [2, 1],
        [2, 3],
    )


def test_required_features_stay_and_what_repeats_them_does_not():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 4))
    X[:, 3] = X[:, 1] + 0.01 * X[:, 3]
    assert auto(X, X[:, 1] + X[:, 2] + rng.normal(size=1000), required=[0, 3]) == [0, 3, 2]


def test_satlog_is_cut_to_the_head_of_its_ranking_in_any_row_order():
    data = tfs.datasets.load("satlog")
    kept, order = auto(data.X, data.y), np.random.default_rng(0).permutation(len(data.y))
    assert 6 <= len(kept) <= 18
    assert kept == auto(data.X, data.y, max_features=len(kept))
    assert kept == auto(data.X.iloc[order], data.y.iloc[order])
