"""Rows that are not one independent case each: groups, weights and counts."""

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from benchmarks.ranking_studies import DESIGNS, picks, study
from tests.helpers import notes, planted


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_is_picked_at_chance_and_a_feature_within_groups_is_found(design):
    assert sum(bool(picks(*study(seed, *DESIGNS[design]))) for seed in range(40)) <= 4
    assert all(0 in picks(*study(seed, *DESIGNS[design], real=0)) for seed in range(5))


@pytest.mark.parametrize(
    ("design", "real"),
    [
        ("100 patients x 10 visits", 1),
        ("40 hospitals x 50", 1),
        ("12 hospitals x 20 to 1,000", 0.5),
    ],
)
def test_a_feature_that_differs_between_groups_is_found(design, real):
    assert sum(0 in picks(*study(seed, *DESIGNS[design], real)) for seed in range(20)) >= 16


def test_repeated_visits_give_the_result_of_one_row_a_patient():
    X, y = planted(rows=200)
    patient = np.repeat(np.arange(200), 7)
    once = tfs.MRMRSelector().fit(X, y)
    visits = tfs.MRMRSelector().fit(X.iloc[patient], y.iloc[patient], groups=patient)
    pd.testing.assert_frame_equal(visits.path_, once.path_)


def test_groups_of_one_row_change_nothing():
    X, y = planted()
    grouped = tfs.MRMRSelector().fit(X, y, groups=np.arange(len(y)))
    pd.testing.assert_frame_equal(grouped.path_, tfs.MRMRSelector().fit(X, y).path_)


def test_cases_that_come_back_often_do_not_make_noise_certain():
    patient = np.repeat(np.arange(400), np.where(np.arange(400) < 15, 20, 1))
    tables = (np.random.default_rng(seed).normal(size=(400, 20)) for seed in range(40))
    assert sum(bool(picks(X[patient], patient < 15, patient)) for X in tables) <= 4


def test_noise_that_drifts_along_with_the_target_is_seldom_picked():
    """Each patient has a wave of their own in each column, so their means are all alike."""
    patient, time, found = np.repeat(np.arange(100), 10), np.tile(np.arange(10), 100)[:, None], 0
    for rng in map(np.random.default_rng, range(40)):
        a, b = rng.normal(size=(2, 100, 11))[:, patient]
        table = a * np.cos(0.6 * time) + b * np.sin(0.6 * time) + rng.normal(size=a.shape) / 2
        found += bool(picks(table[:, 1:], table[:, 0], patient))
    assert found <= 6


def test_awkward_columns_and_many_classes_go_with_groups():
    rng, ward = np.random.default_rng(0), np.repeat(np.arange(10), 90)
    y = rng.integers(3, size=900)
    X = pd.DataFrame({"sign": pd.Categorical((y + (rng.random(900) < 0.3)) % 3)})
    X = X.assign(flat=1, empty=np.nan, once=pd.Series(rng.normal(size=900))[::90], odd=ward % 2)
    for use_missing in (False, True):
        selector = tfs.MRMRSelector(use_missing=use_missing).fit(X, y, groups=ward)
        assert selector.selected_ == ["sign"]
    assert picks(X, y, np.zeros(900)) == ["sign"]


def test_whole_survey_weights_are_relative_and_a_note_says_so():
    y, found = np.arange(600) < 150, 0
    for rng in map(np.random.default_rng, range(40)):
        selector = tfs.MRMRSelector().fit(
            rng.normal(size=(600, 30)), y, rng.choice([1, 5, 25], 600)
        )
        found += bool(selector.selected_)
    assert found <= 4
    assert "give them as counts" in notes(selector)


def test_a_frequency_table_gives_the_result_of_its_rows():
    X, y = planted(rows=3000, noise=1)
    rows = (X > 0).assign(y=y)
    table = rows.value_counts().reset_index()
    counted = tfs.MRMRSelector().fit(table[X.columns], table["y"], counts=table["count"])
    assert counted.selected_ == ["a", "b", "c"]
    pd.testing.assert_frame_equal(counted.path_, tfs.MRMRSelector().fit(X > 0, y).path_)
