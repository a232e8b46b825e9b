"""Does the search pick the right features?"""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

import tfs_toolkit as tfs
from benchmarks.quality import f1_on_test_rows, screening_regret
from benchmarks.tfp_loop import CandidateModel
from tests.helpers import indicators, notes, planted, select


@pytest.mark.parametrize("seed", range(5))
def test_auto_finds_the_planted_features_and_stops(seed):
    selector = select(*planted(rows=800, noise=40, seed=seed))
    assert selector.selected_ == ["a", "b", "c"]
    assert selector.stop_reason_ == "evidence"


@pytest.mark.parametrize(("name", "least"), [("breast_cancer", 0.94), ("satlog", 0.52)])
def test_f1_on_test_rows_with_five_features(name, least):
    assert f1_on_test_rows(name).mean() >= least


@pytest.mark.parametrize("name", ["breast_cancer", "satlog"])
def test_a_shortlist_of_eight_is_within_half_a_percent_of_exhaustive_refitting(name):
    regret, total = screening_regret(name, steps=10, shortlist=8)
    assert regret.max() <= 0.005 * total


def test_the_pick_and_its_gain_match_a_loop_over_logistic_regressions(cancer):
    selector = select(cancer.X, cancer.y, max_features=4, shortlist="all", cv=None, curves=False)
    Z = ((cancer.X - cancer.X.mean()) / cancer.X.std(ddof=0)).assign(bias=1)
    is_focus = cancer.y == "malignant"

    def score(columns):
        X = Z[["bias", *columns]].to_numpy()
        # Two classes with N(0, 1) weights have a difference that is N(0, 2).
        X = X * 2**0.5
        model = LogisticRegression(fit_intercept=False, tol=1e-9).fit(X, is_focus)
        p = model.predict_proba(X)[:, 1]
        freedom = (1 - 1 / (1 + p * (1 - p) @ X**2)).sum()
        return np.log(np.where(is_focus, p, 1 - p)).sum() - freedom

    for step, contest in selector.candidates_.groupby("step"):
        before = selector.selected_[: step - 1]
        plain = [score([*before, name]) - score(before) for name in contest["feature"]]
        assert len(plain) == 31 - step
        assert np.argmax(plain) == 0
        np.testing.assert_allclose(contest["gain"], plain, atol=0.5)


@pytest.mark.parametrize("strength", [0, 0.3, 1])
def test_evidence_is_close_to_the_exact_bayes_factor(strength):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1))
    y = rng.logistic(size=300) < strength * X[:, 0] - 1
    evidence = select(X, y, max_features=1, cv=None, curves=False).candidates_["evidence"].item()

    grid, sign = np.linspace(-3, 3, 151), np.where(y, 1, -1)
    faint, strong = (stats.norm(scale=scale * 2**0.5).pdf(grid) for scale in (0.15, 1))
    log_prior = np.log((0.9 * faint + 0.1 * strong) * (grid[1] - grid[0]))
    logits = grid[:, None, None] + grid[:, None] * stats.zscore(X[:, 0])  # (bias, slope, rows)
    joint = special.log_expit(sign * logits).sum(axis=2)
    exact = special.logsumexp(joint + log_prior) - special.logsumexp(joint[:, 75])
    assert evidence == pytest.approx(exact, abs=0.2)


def test_the_picks_match_one_tfp_model_for_each_candidate():
    X, y = planted(noise=2)
    Z, Y = (X - X.mean()) / X.std(), indicators(y, ["ill", "well"])
    picked = []
    for width in (1, 2, 3):
        model, scores = CandidateModel(width, 2), {}
        for name in X.columns.difference(picked):
            columns = Z[[*picked, name]].to_numpy()
            scores[name] = (
                Y * special.log_softmax(model.fit(columns, Y).mean_logits(columns), 1)
            ).sum()
        picked.append(max(scores, key=scores.get))
    assert select(X, y, max_features=3).selected_ == picked


@pytest.mark.parametrize("n_classes", [4, 30])
def test_the_focus_decides_whose_features_are_picked(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=100 * n_classes)
    X = rng.normal(size=(len(y), 2 * n_classes + 10))
    X[:, : 2 * n_classes] += 1.2 * (y[:, None] == np.arange(2 * n_classes) // 2)
    for focus in (0, 1, n_classes - 1):
        selector = select(X, y, focus=focus, cv=None)
        assert sorted(selector.selected_[:2]) == [2 * focus, 2 * focus + 1]
        first = selector.candidates_.groupby("step").first()
        assert first.query("evidence > 2")["feature"].max() < 2 * n_classes
        assert sum(pick >= 2 * n_classes for pick in selector.selected_) <= 1


def test_a_class_in_the_middle_is_found_among_many_columns():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [400, 150, 400])
    X = rng.normal(size=(len(y), 100))
    X[:, 57] += 3 * y
    assert select(X, y, focus=1).selected_ == [57]


def test_pure_noise_gives_figures_at_chance_and_auto_picks_nothing():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5000)), np.arange(200) % 2
    path = select(X, y, max_features=8).path_
    assert abs((1 - path["fn_rate"] - path["fp_rate"]).mean()) < 0.12
    assert path["general_confidence"].between(0.4, 0.6).all()

    selector = select(X, np.arange(200) % 5 == 0)
    assert (selector.selected_, selector.stop_reason_) == ([], "evidence")
    assert "Nothing was picked" in notes(selector)
    assert selector.path_.empty
    assert not selector.predict(X).any()
    np.testing.assert_allclose(selector.predict_proba(X)[:, 1], 0.2, atol=0.01)


@pytest.mark.parametrize("shortlist", [2, 8, "all"])
def test_copies_wait_and_ties_go_by_column_order(data, shortlist):
    X, y = data
    copies = {f"a{k}": (-3.7) ** k * X["a"] + 1000 * k for k in range(12)}
    X = pd.concat([pd.DataFrame({"negated": -X["a"]}), X, pd.DataFrame(copies)], axis=1)
    picks = select(X, y, max_features=10, shortlist=shortlist).selected_
    assert picks[:3] == ["negated", "b", "c"]
    assert all(name.startswith("noise") for name in picks[3:9])
    assert picks[9] == "a"


def test_a_renamed_category_is_a_copy(data):
    X, y = data
    bands = pd.qcut(X.pop("a"), 4, labels=False)
    X = X.assign(
        first=bands.map(dict(enumerate("wxyz"))), second=bands.map(dict(enumerate("dcab")))
    )
    picks = select(X, y, max_features=9).selected_
    assert picks[0] == "first"
    assert "second" not in picks


def test_a_wide_useless_category_does_not_beat_a_weak_real_feature():
    X, y = planted(rows=600)
    rng = np.random.default_rng(1)
    X = X.assign(**{f"place{k}": rng.integers(120, size=600).astype(str) + "x" for k in range(10)})
    assert select(X, y).selected_ == ["a", "b", "c"]


@pytest.mark.parametrize("make", [tfs.TargetFocusedSelector, tfs.TargetFocusedSelector.paper])
def test_adam_trains_tfp_layers_and_picks_what_the_fast_optimiser_picks(make, monkeypatch):
    data = planted(rows=3000)  # enough validation rows for recall to tell b from noise
    options = {"max_features": 2, "score_weights": (1, 0, 0), "cv": 2, "random_state": 0}
    options["threshold"] = 0.5  # a fitted one can jump along F1's plateau
    fast = make(**options).fit(*data)
    for name in ("find_mode", "maximise_elbo"):
        monkeypatch.delattr(f"tfs_toolkit.bayes.newton.{name}")
    adam = make(optimizer="adam", **options).fit(*data)
    assert adam.selected_ == fast.selected_ == ["a", "b"]
    np.testing.assert_allclose(adam.path_["elbo"], fast.path_["elbo"], atol=1.5)
    np.testing.assert_allclose(adam.path_["confidence"], fast.path_["confidence"], atol=0.05)


@pytest.mark.parametrize("likelihood", ["categorical", "gaussian"])
@pytest.mark.parametrize("balance", ["capped", "balanced", "none"])
@pytest.mark.parametrize("criterion", ["log_score", "recall", "precision", "f1"])
def test_every_mix_of_settings_finds_the_strongest_feature(likelihood, balance, criterion):
    X, y = planted(rows=1500, noise=10)
    options = {"likelihood": likelihood, "balance": balance, "criterion": criterion}
    selector = select(X, y, max_features=2, cv=2, **options)
    assert selector.selected_[0] == "a"
    assert selector.path_.notna().all(axis=None)
