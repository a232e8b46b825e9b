"""On any table, each selector gives a finite result or one of our own errors.

Set TFS_SEEDS to try more tables than the usual few.
"""

import os
import re
import traceback
import tracemalloc
from contextlib import nullcontext
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tfs_toolkit as tfs
from tests.helpers import select
from tests.random_tables import random_table
from tfs_toolkit.tables.rows import labelled_rows

SEEDS = int(os.environ.get("TFS_SEEDS", 40))
# Nothing else is wrong with these tables, so any other refusal is a fault.
CAUSES = (
    "one class only|no labels|no values|one value only|too few rows|Only one (row|group) is left"
    "|Every sample weight is zero|holds numbers, but|holds dates, but|past the limit of 1e"
)


def fitted(selector, X, *arguments):
    """Whether the fit gave a result. If not, it must have said why."""
    before = pd.DataFrame(X, copy=True)
    try:
        selector.fit(X, *arguments)
    except ValueError as error:
        raised_in = Path(traceback.extract_tb(error.__traceback__)[-1].filename)
        if "tfs_toolkit" not in raised_in.parts[-3:-1] or not re.search(CAUSES, str(error)):
            raise
        return False
    assert pd.DataFrame(X).equals(before)
    assert len(set(selector.selected_)) == len(selector.selected_) == selector.get_support().sum()
    with nullcontext() if selector.selected_ else pytest.warns(UserWarning, match="No features"):
        assert selector.transform(X).shape == (len(X), len(selector.selected_))
    assert np.isfinite(selector.scores_).all()
    assert selector.summary()
    return True


def focused(seed):
    X, y, weights, groups = random_table(seed)
    options = {"max_features": 4 if seed % 4 else "auto", "progress": False, "random_state": seed}
    make = tfs.TargetFocusedSelector if seed % 3 else tfs.TargetFocusedSelector.paper
    if not fitted(selector := make(**options), X, y, weights, groups):
        return False
    assert np.isfinite(selector.path_.iloc[:, 1:].to_numpy(float)).all()
    X = X[labelled_rows(X, y, weights).kept]  # the training rows themselves raise no warning
    np.testing.assert_allclose(selector.predict_proba(X).sum(axis=1), 1)
    assert pd.Series(selector.predict(X)).isin(selector.classes_).all()
    low, high = selector.predict_interval(X).T
    assert ((low >= 0) & (low <= high) & (high <= 1)).all()
    if seed % 3:
        assert selector.effects().notna().all(axis=None)
    return True


def mrmr(seed):
    X, y, weights, _ = random_table(seed)
    options = {"use_missing": seed % 2 == 0, "criterion": "miq" if seed % 3 else "mid"}
    if seed % 5 == 0:  # a measurement
        y = pd.Series(pd.factorize(y)[0] + np.random.default_rng(seed).random(len(y)), y.index)
    if not fitted(
        selector := tfs.MRMRSelector(8 if seed % 4 else "auto", **options), X, y, weights
    ):
        return False
    assert (selector.relevance_ >= 0).all()
    assert selector.path_[selector.path_["score"] > 0].iloc[:, 1:].notna().all(axis=None)
    return True


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_focused_selector(seed):
    focused(seed)


@pytest.mark.parametrize("seed", range(3 * SEEDS))
def test_mrmr(seed):
    mrmr(seed)


def test_classes_from_an_arrow_dictionary_are_those_that_occur(data):
    X, y = data
    coded = pa.array(["unused", *y]).dictionary_encode()[1:]
    selector = select(X, pd.Series(pd.arrays.ArrowExtensionArray(coded)))
    assert (selector.classes_.tolist(), selector.focus_) == (["ill", "well"], "ill")


def test_classes_with_no_order_are_refused(data):
    with pytest.raises(ValueError, match="labels that have no order"):
        select(data[0], [date(2020, 1, 1), 2.5] * 250)


def test_numbers_at_the_end_of_their_type_work_or_are_refused(data):
    X, y = data[0].pipe(np.tanh), data[1]
    selector = select((X * 3e38).astype(np.float32), y)
    assert selector.selected_ == ["a", "b", "c"]
    assert selector.effects().notna().all(axis=None)
    coded = X.assign(a=X["a"].mask(X.index < 9, 2.0**1023))  # how Stata stores "missing"
    with pytest.raises(ValueError, match=r"past the limit of 1e\+305 in 'a'"):
        select(coded, y)
    assert select(coded, y, missing_values=[2.0**1023]).selected_ == ["a", "b", "c"]


@pytest.mark.parametrize("check", [focused, mrmr])
def test_most_tables_give_a_result(check):
    assert sum(map(check, range(16))) >= 10


def test_numbers_that_are_all_but_zero(data):
    X, y = data
    assert select(X.assign(a=X["a"] * 1e-320), y).selected_ == ["a", "b", "c"]


def test_thousands_of_copies_take_little_memory():
    x = np.arange(12.0) ** 2
    tracemalloc.start()
    selector = select(np.tile(x, (3000, 1)).T, x > 30, max_features=1, cv=None, curves=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.selected_ == [0]
    assert peak < 2e8
