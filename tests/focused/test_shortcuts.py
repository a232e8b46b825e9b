"""Each of the search's shortcuts, against the slow and obvious way."""

import re

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from benchmarks.tables import survey
from tests.helpers import planted, select, ward
from tfs_toolkit.focused import screen
from tfs_toolkit.focused.estimates import NewtonStep
from tfs_toolkit.focused.splits import Outcome, training_sample
from tfs_toolkit.tables.copies import find_copies
from tfs_toolkit.tables.curves import fit_curves
from tfs_toolkit.tables.encoding import ZEROS, fit_encoding
from tfs_toolkit.tables.table import learn_table


def test_folds_side_by_side_give_the_figures_of_folds_one_at_a_time():
    """Alone, a fold centres its columns on its own rows, and ends at the top of its ELBO."""
    X, y = ward(rows=1200)
    fold = np.arange(1200) % 3
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(3)]
    options = {"max_features": 4, "threshold": 0.3}
    together = select(X, y, cv=splits, **options).path_
    alone = [select(X, y, cv=[split], **options).path_ for split in splits]
    ill = np.bincount(fold, y == "ill")
    for name, rows in [("confidence", ill), ("fn_rate", ill), ("fp_rate", 400 - ill)]:
        pooled = np.average([path[name] for path in alone], axis=0, weights=rows)
        np.testing.assert_allclose(together[name], pooled, atol=0.01)


@pytest.mark.parametrize("options", [{}, {"criterion": "f1", "balance": "balanced"}])
def test_a_fold_learns_nothing_from_the_classes_of_its_held_out_rows(options):
    """Those rows have the opposite effect, so a fold that heard them would call some rightly."""
    X, y = planted(rows=600, bias=0)
    y[:400] = np.where(y[:400] == "ill", "well", "ill")
    splits = 2 * [(np.arange(400, 600), np.arange(400))]
    path = select(X, y, cv=splits, max_features=2, threshold="argmax", **options).path_
    assert path["general_confidence"].iloc[-1] < 0.25


def test_the_lazy_screen_finds_nearly_all_that_a_full_one_does_for_less(monkeypatch):
    X, y = survey([400, 1600], columns=600)
    real, columns = NewtonStep.estimates, []
    monkeypatch.setattr(NewtonStep, "estimates", lambda *a: columns.append(len(a[1])) or real(*a))
    lazy = select(X, y, max_features=12, cv=None)
    lazy_columns, columns[:] = sum(columns), []
    monkeypatch.setattr(screen, "_FEWEST_RENEWED", 600)
    full = select(X, y, max_features=12, cv=None)
    assert lazy_columns < 0.6 * sum(columns)
    assert lazy.scores_.sum() > 0.98 * full.scores_.sum()


@pytest.mark.parametrize("max_features", ["auto", 3])
def test_a_feature_whose_gain_rises_is_found_at_once(max_features):
    """`baseline` says nothing until `after` is picked, at a step where not all are screened."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(4000, 500))).add_prefix("x")
    change, baseline = rng.normal(size=(2, 4000))
    y = rng.logistic(size=4000) < 2 * X["x0"] + 0.8 * change
    X = X.assign(after=change + 2 * baseline, baseline=baseline)
    picks = select(X, y, max_features=max_features, cv=None).selected_
    assert picks == ["x0", "after", "baseline"]


@pytest.mark.parametrize(
    ("sizes", "kept"),
    [([30_000, 150_000], [25_000, 100_000]), ([100, *[3000] * 6], [100, *[1000] * 6])],
)
def test_a_capped_sample_is_bounded_in_rows_and_in_classes(sizes, kept):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    outcome = Outcome(codes, np.ones(len(codes)), None, len(sizes), np.arange(len(codes)))
    sample = training_sample(outcome, np.arange(len(codes)), "capped", np.random.default_rng(0))
    assert np.bincount(codes[sample.rows]).tolist() == kept
    np.testing.assert_allclose(sample.share_ratio * kept, sizes)


def test_blocks_and_single_columns_agree_with_the_whole_encoding():
    table = learn_table(ward(rows=300)[0].drop(columns="patient"))
    sample, usable = (table, np.arange(200), np.ones(200)), np.ones(6, bool)
    encoding, trained = fit_encoding(*sample, usable, fit_curves(*sample, usable), for_search=True)
    whole = encoding.encode(table.values)
    np.testing.assert_allclose(trained[:ZEROS], whole[:, :200], atol=1e-6)
    assert not trained[ZEROS].any()
    for j in range(6):
        for curved in [False, True][: 1 + (encoding.curve_of[j] >= 0)]:
            columns = np.array([0, *encoding.block(j, curved)])
            names = [encoding.names()[c - 1] for c in columns[1:]]
            own = [name for name in encoding.names() if name.startswith(table.labels[j])]
            assert names == [n for n in own if "missing" in n or n.endswith(")") == curved]
            some = encoding.encode_some(table, np.arange(200, 300), columns)
            np.testing.assert_allclose(some, whole[columns, 200:], atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_copies_are_those_that_comparing_all_pairs_finds(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 40))
    X[:, :10] = rng.random((500, 10)) < 0.01  # alike in any few rows
    twins = np.round(X[:, ::2] * rng.choice([-88.4, 18, 1000], 20) + 5, 2)
    X = rng.permutation(
        np.hstack([X, twins, X[:, 10:20] + 0.05 * rng.normal(size=(500, 10))]), axis=1
    )
    X = X[:, X.std(axis=0) > 0]
    expected = (np.abs(np.corrcoef(X.T)) > 0.99999).argmax(axis=1)
    found = find_copies(learn_table(pd.DataFrame(X)), np.arange(X.shape[1]), np.arange(500))
    np.testing.assert_array_equal(found, expected)


def test_a_long_step_moves_the_progress_bar(data, capsys, monkeypatch):
    monkeypatch.setattr("tfs_toolkit.progress.DELAY", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("tfs_toolkit.bayes.device.Device.cells", 1)
    tfs.TargetFocusedSelector(max_features=1, shortlist="all", optimizer="adam").fit(*data)
    assert re.search(r"Selecting: 0\.[1-9] of 1 features", capsys.readouterr().err)
