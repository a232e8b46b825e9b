"""`evaluate`: right sums, no optimism, and intervals that own up to what is unknown."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, ShuffleSplit, TimeSeriesSplit

import tfs_toolkit as tfs
from benchmarks.evaluation import clinic, on_fresh_rows
from tests.helpers import planted, select
from tfs_toolkit.metrics import Risks, Weighting
from tfs_toolkit.validation import scoring


def evaluate(X, y, selector=None, **options):
    selector = selector or tfs.TargetFocusedSelector()
    return tfs.evaluate(selector, X, y, **{"cv": 4, "repeats": 2, "progress": False, **options})


def with_intervals(risks, rng):
    bootstrap = Weighting.bootstrap(np.ones(len(risks.y)), np.arange(len(risks.y)), rng)
    return scoring.with_intervals(*scoring.Scored([risks], bootstrap).estimate_and_draws())


def width(result, figure):
    return result.figures.loc[figure, "high"] - result.figures.loc[figure, "low"]


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_are_scikit_learns_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(-1, 1 + seed, 400).round(1)
    y, p, w = rng.logistic(size=400) < 0.6 * z, special.expit(z), rng.exponential(size=400)
    called = p > 0.3
    expected = [
        metrics.roc_auc_score(y, p, sample_weight=w),
        metrics.average_precision_score(y, p, sample_weight=w),
        metrics.recall_score(y, called, sample_weight=w),
        metrics.recall_score(~y, ~called, sample_weight=w),
        metrics.precision_score(y, called, sample_weight=w),
        metrics.f1_score(y, called, sample_weight=w),
        metrics.brier_score_loss(y, p, sample_weight=w),
        LogisticRegression(alpha=1e-9, tol=1e-9).fit(z[:, None], y, w).coef_.item(),
    ]
    [found] = Risks(y, p, called).figures(Weighting.plain(w))
    np.testing.assert_allclose(found[:8], expected, atol=1e-5)


def test_a_perfect_record_on_few_events_gets_jeffreys_interval():
    y = np.arange(200) < 20
    found = with_intervals(Risks(y, np.where(y, 0.9, 0.1), y), np.random.default_rng(0))
    assert found.loc["sensitivity"].tolist() == pytest.approx(
        [1, stats.beta(20.5, 0.5).ppf(0.025), 1], abs=0.02
    )
    assert found.loc["auc", "low"] < 0.97
    assert found.loc["calibration_slope"].isna().all()


def test_the_intervals_allow_for_the_threshold_moving_from_fit_to_fit():
    rng = np.random.default_rng(0)
    p = rng.random(20_000)
    found = with_intervals(Risks(rng.random(20_000) < p, p, p > 0.6, True, (0.5, 0.6, 0.7)), rng)
    exact = [1 - (1 - threshold) ** 2 for threshold in (0.6, 0.5, 0.7)]
    assert found.loc["specificity"].tolist() == pytest.approx(exact, abs=0.015)


def test_at_3000_rows_and_4_percent_the_figures_agree_with_a_large_fresh_sample():
    X, y = clinic(3000, seed=1)
    selector = tfs.TargetFocusedSelector(True, random_state=0).fit(X, y)
    result = tfs.evaluate(selector, X, y, progress=False)
    fresh = on_fresh_rows(selector, *clinic(100_000, seed=0))
    assert fresh.between(result.figures["low"], result.figures["high"]).all()
    assert width(result, "auc") < 0.12
    assert (result.rows, result.events, len(result.sizes)) == (3000, y.sum(), 50)
    assert result.confusion[["tp", "fn"]].sum() == pytest.approx(y.sum())
    assert result.picks["x0"] == 1
    bins = result.calibration
    assert bins["rows"] @ bins["observed"] == pytest.approx(y.sum())
    assert bins["predicted"].is_monotonic_increasing


@pytest.mark.parametrize(
    "selector", [tfs.TargetFocusedSelector(max_features=5), tfs.MRMRSelector(5)]
)
def test_picks_from_pure_noise_are_shown_up(selector):
    rng = np.random.default_rng(0)
    result = evaluate(rng.normal(size=(200, 1000)), np.arange(200) % 3 == 0, selector)
    auc, slope = (result.figures.loc[name] for name in ("auc", "calibration_slope"))
    assert auc["low"] < 0.5 < auc["high"]
    assert slope["low"] < 0 < slope["high"] < 1
    assert result.picks.median() < 0.3


def test_picking_nothing_is_exactly_chance():
    result = evaluate(*planted(rows=203), tfs.TargetFocusedSelector(budget=0))
    assert result.picks.empty
    assert result.figures.loc["auc", "estimate"] == pytest.approx(0.5)
    assert result.figures.loc[["ppv", "calibration_slope"]].isna().all(axis=None)
    assert "none" in result.summary()
    assert "<img" in result._repr_html_()


def test_repeated_rows_of_a_patient_count_once():
    X, y = planted(rows=200)
    patient = np.repeat(np.arange(200), 9)
    once, grouped, naive = (
        evaluate(X, y),
        evaluate(X.to_numpy()[patient], y.to_numpy()[patient], groups=patient),
        evaluate(X.to_numpy()[patient], y.to_numpy()[patient]),
    )
    assert width(grouped, "auc") == pytest.approx(width(once, "auc"), rel=0.35)
    assert width(naive, "auc") < width(once, "auc") / 2


def test_few_independent_units_are_pointed_out(data):
    assert "only 3 groups" in evaluate(*data, groups=np.arange(500) % 3).summary()
    with pytest.raises(ValueError, match="outside the focus class: 1"):
        evaluate(data[0], np.arange(500) > 0, focus=True)


def test_weights_reach_the_figures(data):
    X, y = data
    plain, heavy = evaluate(X, y), evaluate(X, y, sample_weight=np.where(y == "ill", 1, 9))
    assert (
        heavy.figures.loc["average_precision", "high"]
        < plain.figures.loc["average_precision", "low"]
    )


def test_stopping_is_part_of_what_is_validated(data):
    assert set(evaluate(*data, tfs.TargetFocusedSelector(min_confidence=0.1)).sizes) == {1}
    assert set(evaluate(*data, tfs.TargetFocusedSelector(budget=2)).sizes) == {2}
    assert set(evaluate(*data, tfs.MRMRSelector(1)).picks.index) == {"a"}
    one_split = tfs.TargetFocusedSelector(cv=ShuffleSplit(1, random_state=0))
    assert set(evaluate(*data, one_split).sizes) <= {2, 3}


def test_rows_without_a_target_and_leaks_are_reported_and_the_selector_is_untouched(data):
    X, y = data
    selector = tfs.TargetFocusedSelector(focus="well")
    result = evaluate(X.assign(treated=y == "ill"), y.mask(y.index < 7), selector)
    assert (result.focus, result.rows) == ("well", 493)
    assert "no target: 7" in result.summary()
    assert "Likely leak: 'treated'" in result.summary()
    assert selector.get_params() == tfs.TargetFocusedSelector(focus="well").get_params()
    assert not hasattr(selector, "selected_")


def test_a_splitter_holds_out_whole_sites_and_its_training_rows_are_obeyed():
    X, y = planted(1200)
    site = pd.Series(X.index // 400, name="site")
    X["a"] *= np.where(site == 2, -1, 1)  # one site records it the other way round
    held_out = evaluate(X, y, cv=LeaveOneGroupOut(), repeats=None, groups=site, by=site)
    assert held_out.subgroups.loc[("site: 2", "auc"), "high"] < 0.5
    assert len(held_out.sizes) == 3 and "LeaveOneGroupOut" in held_out.summary()

    rows = np.arange(1200)
    forward = evaluate(X, y, cv=[(rows[:400], rows[400:800])], repeats=None)
    frozen = tfs.validate(select(X[:400], y[:400]), X[400:800], y[400:800])
    pd.testing.assert_series_equal(forward.figures["estimate"], frozen.figures["estimate"])
    pd.testing.assert_frame_equal(forward.decision, frozen.decision)
    assert evaluate(X, y, cv=TimeSeriesSplit(2), repeats=None).rows == 800
    overlapping = evaluate(X, y, cv=ShuffleSplit(3, test_size=0.5, random_state=0), repeats=None)
    assert overlapping.confusion.sum() == 600


def test_a_seed_repeats(data):
    pd.testing.assert_frame_equal(evaluate(*data).figures, evaluate(*data).figures)
    assert not evaluate(*data).figures.equals(evaluate(*data, random_state=1).figures)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selector": LogisticRegression()}, "takes a TargetFocusedSelector"),
        ({"selector": tfs.TargetFocusedSelector(cv=[([0], [1])])}, "cv lists rows"),
        ({"cv": 1}, "'cv' parameter"),
        ({"cv": ShuffleSplit(2)}, "repeats goes with a number"),
        ({"focus": "il"}, "nearest is 'ill'"),
    ],
)
def test_bad_arguments_name_their_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(*data, **options)
