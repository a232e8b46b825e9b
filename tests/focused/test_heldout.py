"""Are the path's figures honest, and the probabilities calibrated?"""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_curve, recall_score
from sklearn.model_selection import KFold, PredefinedSplit, StratifiedGroupKFold

import tfs_toolkit as tfs
from tests.helpers import planted, select
from tfs_toolkit.focused.decision import best_thresholds
from tfs_toolkit.focused.heldout import FIGURES
from tfs_toolkit.focused.splits import Outcome, held_out_splits


def test_the_path_has_the_promised_columns(data):
    path = select(*data).path_
    assert list(path) == [
        *("feature", "confidence", "confidence_sd", "f1", "fp_rate", "fn_rate"),
        *("general_confidence", "elbo", "cost", "chosen", "auc"),
    ]
    assert path["cost"].to_list() == [1, 2, 3]


def test_figures_equal_those_of_a_selector_that_never_saw_the_held_out_rows(monkeypatch):
    monkeypatch.setattr("tfs_toolkit.focused.path.find_details", lambda *_: {})  # as in the path
    data = tfs.datasets.load("satlog")
    test = np.arange(len(data.y)) % 3 == 0
    test[[*data.X.idxmin(), *data.X.idxmax()]] = False  # the same ranges give the same sample
    options = {"focus": data.focus, "max_features": 3}
    whole = select(data.X, data.y, cv=PredefinedSplit(np.where(test, 0, -1)), **options)
    blind = select(data.X[~test], data.y[~test], cv=None, **options)
    assert whole.selected_ == blind.selected_

    X, y = data.X[test], data.y[test].to_numpy()
    truth, called = y == data.focus, blind.predict(X) == data.focus
    draws = blind.sample_proba(X, 1000, 0)
    focus = list(blind.classes_).index(data.focus)
    spread = draws[:, truth, focus].std(axis=0).mean()
    draws[:, :, focus] = np.where(draws[:, :, focus] >= blind.threshold_, 2, -1)
    right = pd.Series((blind.classes_[draws.argmax(axis=2)] == y).mean(axis=0)).groupby(y).mean()

    row = whole.path_.iloc[-1]
    assert row["f1"] == pytest.approx(f1_score(truth, called), abs=0.01)
    assert row["fn_rate"] == pytest.approx(1 - recall_score(truth, called), abs=0.02)
    assert row["fp_rate"] == pytest.approx(called[~truth].mean(), abs=0.005)
    assert row["confidence"] == pytest.approx(right[data.focus], abs=0.02)
    assert row["general_confidence"] == pytest.approx(right.mean(), abs=0.01)
    assert row["confidence_sd"] == pytest.approx(spread, rel=0.05)


def test_the_elbo_of_each_step_is_that_of_the_classifier_alone(cancer):
    selector = select(cancer.X, cancer.y, max_features=20, cv=None, curves=False)
    for step in (1, 5, 20):
        alone = tfs.VariationalClassifier().fit(cancer.X[selector.selected_[:step]], cancer.y)
        assert selector.path_.loc[step, "elbo"] == pytest.approx(alone.elbo_, abs=0.7)


def test_without_held_out_rows_the_figures_are_empty(data):
    path = select(*data, cv=None).path_
    assert path[FIGURES].isna().all(axis=None)
    assert path[["elbo", "cost"]].notna().all(axis=None)


@pytest.mark.parametrize(("n_focus", "n_splits"), [(499, 5), (500, 1), (3, 3)])
def test_auto_holds_out_a_fifth_or_cross_validates(n_focus, n_splits):
    codes = np.repeat([0, 1], [n_focus, 1000])
    outcome = Outcome(codes, np.ones(len(codes)), None, 2, np.arange(len(codes)))
    splits = held_out_splits("auto", outcome, np.ones(len(codes), bool), np.random.default_rng(0))
    assert len(splits) == n_splits
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(len(codes)))
        assert (codes[test] == 0).sum() == pytest.approx(n_focus / min(5, n_focus), abs=1)


@pytest.fixture
def visits():
    """Eight near-identical visits for each of 60 patients, whose outcome is a coin's."""
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 8)
    X = rng.normal(size=(60, 100))[patient] + 0.05 * rng.normal(size=(480, 100))
    return X, patient % 2, patient


@pytest.mark.parametrize("cv", ["auto", 4, StratifiedGroupKFold(4)])
def test_groups_keep_a_patient_on_one_side(visits, cv):
    X, y, patient = visits
    assert select(X, y, max_features=8).path_["general_confidence"].iloc[-1] > 0.85
    path = select(X, y, groups=patient, max_features=8, cv=cv).path_
    assert path["general_confidence"].iloc[-1] < 0.65


def test_repeat_visits_are_not_counted_as_fresh_evidence(visits):
    X, y, patient = visits
    assert select(X, y, groups=patient).selected_ == []
    X[:, 7] += 2.5 * y
    assert select(X, y, groups=patient).selected_ == [7]


def test_the_column_that_names_the_groups_is_set_aside(visits):
    X, y, patient = visits
    frame = pd.DataFrame(X[:, :3]).assign(name=[f"p{k}" for k in patient], number=patient)
    selector = select(frame, y, groups=patient, max_features=5)
    assert sorted(selector.selected_) == [0, 1, 2]


def test_bad_splits_are_refused(visits):
    X, y, patient = visits
    rows = np.arange(len(y))
    for cv, groups, message in [
        (list(KFold(3, shuffle=True, random_state=0).split(X)), patient, "groups on both sides"),
        ([(rows, rows[:9])], None, "rows on both sides"),
        ([(rows[y == 0], rows[y == 1])], None, "Use a stratified splitter"),
        (iter([]), None, "gave no splits"),
        ("auto", y, "Only one group"),
    ]:
        with pytest.raises(ValueError, match=message):
            select(X, y, groups=groups, cv=cv)


def test_a_users_splits_count_rows_that_have_no_target(data):
    X, y = data
    fold = np.arange(len(y)) % 3
    known = np.arange(len(y)) % 10 > 0
    with_gaps = select(X, y.where(known), cv=PredefinedSplit(fold))
    without = select(X[known], y[known], cv=PredefinedSplit(fold[known]))
    pd.testing.assert_frame_equal(with_gaps.path_, without.path_)


@pytest.mark.parametrize("balance", ["capped", "balanced", "none"])
def test_probabilities_are_calibrated_to_the_true_shares(balance):
    X, y = planted(rows=30_000, bias=-6.5)
    seeds = range(4 if balance == "balanced" else 1)  # its final model has only a sample of rows
    selector, *others = (select(X, y, balance=balance, random_state=seed) for seed in seeds)
    X, y = planted(rows=100_000, bias=-6.5, seed=1)
    p = np.mean([fitted.predict_proba(X)[:, 0] for fitted in (selector, *others)], axis=0)
    ill = (y == "ill").to_numpy()
    assert ill.mean() < 0.05
    assert p.mean() == pytest.approx(ill.mean(), rel=0.08)
    for low, high in [(0.01, 0.1), (0.1, 0.4), (0.4, 1)]:
        band = (p > low) & (p <= high)
        assert p[band].mean() == pytest.approx(ill[band].mean(), rel=0.15)
    last = selector.path_.iloc[-1]
    assert last["f1"] == pytest.approx(f1_score(ill, selector.predict(X) == "ill"), abs=0.06)


def test_the_threshold_has_the_best_f1_and_never_splits_ties():
    rng = np.random.default_rng(0)
    p = rng.integers(1, 20, 500) / 20
    truth, weights = rng.random(500) < p**2, rng.random(500)
    [threshold] = best_thresholds(p[None], truth, weights)
    precision, recall, _ = precision_recall_curve(truth, p, sample_weight=weights)
    best = (2 * precision * recall / (precision + recall)).max()
    assert f1_score(truth, p >= threshold, sample_weight=weights) == pytest.approx(best)
    assert np.abs(p - threshold).min() == pytest.approx(0.025)


def test_a_given_threshold_is_used(data):
    X, y = data
    selector = select(X, y, threshold=0.05)
    assert ((selector.predict(X) == "ill") == (selector.predict_proba(X)[:, 0] >= 0.05)).all()
    assert selector.path_["fn_rate"].iloc[-1] < 0.05


def test_each_pick_says_how_often_the_folds_chose_it():
    X, y = planted(noise=30)
    folds = list(KFold(5).split(X))
    path = select(X, y, max_features=6, cv=folds, shortlist="all", curves=False).path_
    options = {"max_features": 6, "cv": None, "shortlist": "all", "curves": False}
    alone = [select(X.iloc[train], y[train], **options).selected_ for train, _ in folds]
    expected = [np.mean([feature in picks for picks in alone]) for feature in path["feature"]]
    assert path["chosen"].tolist() == expected
    assert expected[:3] == [1, 1, 1]
    assert min(expected) < 1
    assert select(X, y, cv=None).path_["chosen"].isna().all()
