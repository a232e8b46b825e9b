"""The preset, against Algorithm 1 written out plainly."""

import numpy as np
import pytest

import tfs_toolkit as tfs
from tfs_toolkit.focused import search
from tfs_toolkit.focused.splits import Outcome, training_sample


def min_max(scores):
    return (scores - scores.min()) / np.ptp(scores) if np.ptp(scores) else 0 * scores


def test_each_step_scores_candidates_by_equations_5_to_12(cancer, monkeypatch):
    seen = {}
    for name in ("stratified_splits", "training_sample"):

        def spy(*arguments, name=name, real=getattr(search, name)):  # noqa: B008
            seen[name] = real(*arguments)
            return seen[name]

        monkeypatch.setattr(search, name, spy)
    selector = tfs.TargetFocusedSelector.paper(max_features=4, cv=None, random_state=0)
    selector.fit(cancer.X.to_numpy(), cancer.y)

    train, validation = seen["training_sample"].rows, seen["stratified_splits"][0][1]
    is_focus = (cancer.y == "malignant").to_numpy()
    assert is_focus[train].mean() == 0.5
    assert is_focus[validation].mean() == pytest.approx(is_focus.mean(), abs=0.01)
    assert not set(train) & set(validation)

    X, rng = cancer.X.to_numpy(), np.random.default_rng(0)
    Z = np.column_stack([(X - X[train].mean(0)) / X[train].std(0), np.ones(len(X))])
    U = (X[train] - X[train].min(0)) / np.ptp(X[train], axis=0)
    U /= np.linalg.norm(U, axis=0)
    Y = np.column_stack([is_focus, ~is_focus])[train]

    def confidence(features):
        A = Z[train][:, [-1, *features]]
        precision = A.T @ A + np.eye(A.shape[1])
        mean, sd = np.linalg.solve(precision, A.T @ Y), np.diag(precision)[:, None] ** -0.5
        W = mean + sd * rng.normal(size=(5000, *mean.shape))
        logits = Z[validation[is_focus[validation]]][:, [-1, *features]] @ W  # eq. 6
        return (logits.argmax(axis=2) == 0).mean()  # eq. 7-9

    for step, contest in selector.candidates_.groupby("step"):
        picked, candidates = selector.selected_[: step - 1], contest["feature"].to_list()
        assert len(candidates) == 31 - step
        cov = (1 - np.abs(np.corrcoef(X[train].T)))[candidates][:, picked].sum(axis=1)  # eq. 10
        cos = (1 - U.T @ U)[candidates][:, picked].sum(axis=1)  # eq. 11
        found = np.array([confidence([*picked, j]) for j in candidates])
        value = 0.4 * found + 0.3 * min_max(cov) + 0.3 * min_max(cos)  # eq. 12
        ours = contest["value"].to_numpy()  # less a constant: 0.4 x the confidence so far
        np.testing.assert_allclose(ours - ours.mean(), value - value.mean(), atol=0.01)
        assert candidates[0] == selector.selected_[step - 1]


def test_the_preset_decides_by_argmax_and_takes_overrides(cancer):
    selector = tfs.TargetFocusedSelector.paper("malignant", max_features=3, n_draws=50)
    selector.fit(cancer.X, cancer.y)
    assert (len(selector.selected_), selector.n_draws, selector.threshold_) == (3, 50, None)
    likeliest = selector.classes_[selector.predict_proba(cancer.X).argmax(axis=1)]
    assert (selector.predict(cancer.X) == likeliest).all()


@pytest.mark.parametrize(
    ("balance", "rows", "totals"),
    [
        ("capped", [600, 2400, 50], [600, 2400, 50]),
        ("balanced", [600, 600, 50], [600, 600, 600]),
        ("none", [600, 9000, 50], [600, 9000, 50]),
    ],
)
def test_training_samples(balance, rows, totals):
    codes = np.repeat([0, 1, 2], [600, 9000, 50])
    outcome = Outcome(codes, np.ones(len(codes)), None, 3, np.arange(len(codes)))
    sample = training_sample(outcome, np.arange(len(codes)), balance, np.random.default_rng(0))
    assert np.bincount(codes[sample.rows]).tolist() == rows
    np.testing.assert_allclose(np.bincount(codes[sample.rows], sample.weights), totals)
    np.testing.assert_allclose(sample.share_ratio * totals, [600, 9000, 50])
