"""Awkward tables, through the ranker."""

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.helpers import notes, planted
from tests.tables.test_inputs import CONTAINERS, TIMES, mix


def rank(X, y, count="auto", **parameters):
    return tfs.MRMRSelector(count, **parameters).fit(X, y)


@pytest.fixture
def data():
    return planted(rows=3000)


@pytest.mark.parametrize("kind", CONTAINERS)
def test_every_container_gives_the_same_result(data, kind):
    X, y = mix(*data)
    clean, other = rank(X, y), rank(CONTAINERS[kind](X), y)
    assert clean.selected_ == ["a", "b", "c"]
    assert other.selected_ == ([8, 7, 6] if kind in ("array", "lists") else ["a", "b", "c"])
    np.testing.assert_allclose(other.scores_, clean.scores_)


@pytest.mark.parametrize("kind", TIMES)
def test_dates_and_durations_are_ordered_numbers(data, kind):
    X, y = data
    X["a"] = (X["a"] * 30).round()
    dated = X.assign(a=TIMES[kind](pd.to_timedelta(X["a"], unit="D")))
    np.testing.assert_allclose(rank(dated, y).scores_, rank(X, y).scores_)


def test_useless_columns_score_zero_and_come_last(data):
    X, y = data
    X = X.assign(flat=1.5, empty=np.nan, name=[f"ID-{k}" for k in X.index]).iloc[:, ::-1]
    result = tfs.fscmrmr(X, y)
    assert result.idx[-3:].tolist() == [0, 1, 2]
    assert np.isfinite(result.scores).all()
    assert not result.scores[:3].any()
    assert [len(rank(X, y, count).selected_) for count in (1, 12, 99)] == [1, 9, 9]


def test_a_table_of_ranks_is_ranked_as_its_values_were(data):
    X, y = data
    result = tfs.fscmrmr(X.rank().assign(row=X.index), y)
    np.testing.assert_array_equal(result.scores, [*tfs.fscmrmr(X, y).scores, 0])
    assert result.notes == ["Set aside as identifiers or free text: 'row'."]
    assert tfs.fscmrmr(X.assign(a=X["a"].rank()), y, required="a").scores[8] > 0


def test_pure_noise_picks_nothing_and_says_so():
    rng = np.random.default_rng(0)
    for y in (np.arange(200) % 2, rng.normal(size=200)):
        selector = rank(rng.normal(size=(200, 5000)), y)
        assert selector.selected_ == []
        assert "No column shows a dependence" in notes(selector)


@pytest.mark.parametrize("rows", [200, 3000])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_leaks_are_pointed_out(task, rows):
    X, y = planted(rows=rows)
    y = (y == "ill") if task == "classification" else X["a"] + X["b"]
    assert "leak" not in notes(rank(X, y))
    selector = rank(X.assign(leak=3 * y + 0.001 * X["c"]), y)
    assert selector.selected_[0] == "leak"
    assert "Likely leak: 'leak'" in notes(selector)

    order = y.sort_values().index
    selector = rank(X.loc[order].assign(row=range(rows)), y[order], 20)
    assert "row" not in selector.selected_
    assert "Likely leak: 'row' looks like a row number" in notes(selector)


@pytest.mark.parametrize("factor", [1, 2.5, -1])
def test_among_copies_the_first_column_wins(factor):
    for seed in range(10):
        X, y = planted(rows=1500, seed=seed)
        assert rank(X.assign(copy=factor * X["a"]), y, 3).selected_ == ["a", "b", "c"]


def test_codes_are_pointed_out_and_can_be_declared(data):
    X, y = data
    coded, blank = (X.assign(a=X["a"].mask(X.index % 9 == 0, cell)) for cell in (999, np.nan))
    assert "999 piles up" in notes(rank(coded, y))
    np.testing.assert_array_equal(
        rank(coded, y, missing_values=999).scores_, rank(blank, y).scores_
    )


def test_the_table_code_refuses_what_it_refuses_for_the_other_selector(data):
    X, y = data
    for table, target, message in [
        (X, y[::-1], "different pandas indexes"),
        (X.assign(a=np.inf), y, "infinite values in 'a'"),
        (X.assign(a=["<0.5", *X["a"][1:]]), y, "Column 'a' holds numbers"),
        (X, ["ill"] * len(X), "one class only"),
    ]:
        with pytest.raises(ValueError, match=message):
            rank(table, target)


def test_new_data_goes_by_name_and_the_callers_is_unchanged(data):
    X, y = data
    before = X.copy()
    selector = rank(X, y.where(X.index > 9)).set_output(transform="pandas")
    assert "no target: 10" in notes(selector)
    pd.testing.assert_frame_equal(X, before)
    pd.testing.assert_frame_equal(selector.transform(X[["a", "c", "b"]]), X[["c", "b", "a"]])
