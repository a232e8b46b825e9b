"""`validate`: the right figures for a frozen model, with intervals that hold."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import LinearSVC

import tfs_toolkit as tfs
from tests.helpers import NAME, planted, select, ward
from tfs_toolkit.metrics import Risks, Weighting
from tfs_toolkit.validation import scoring


@pytest.fixture(scope="module")
def model():
    return select(*planted(), cv=None)


def elsewhere(rows=3000, seed=1):
    """Where the illness is rarer, and `a` is measured with noise."""
    X, y = planted(rows, seed=seed, bias=-2.5)
    rng = np.random.default_rng(seed + 100)
    X["a"] = (0.8 * X["a"] + 0.6 * rng.normal(size=rows)).clip(-3, 3)
    return X.assign(sex=rng.choice(["f", "m"], rows)), y


def width(figures, name):
    return figures.loc[name, "high"] - figures.loc[name, "low"]


@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_and_curves_are_those_of_statsmodels_and_scikit_learn(model, weighted):
    X, y = elsewhere()
    w = np.random.default_rng(0).exponential(size=len(y)) if weighted else np.ones(len(y))
    result = tfs.validate(model, X, y, sample_weight=w if weighted else None)
    p, ill, called = (
        model.predict_proba(X)[:, 0],
        (y == "ill").to_numpy(),
        model.predict(X) == "ill",
    )
    binomial = {"family": sm.families.Binomial(), "var_weights": w}
    expected = {
        "auc": metrics.roc_auc_score(ill, p, sample_weight=w),
        "sensitivity": metrics.recall_score(ill, called, sample_weight=w),
        "observed_over_expected": (w @ ill) / (w @ p),
        "calibration_slope": sm.GLM(ill, sm.add_constant(logit(p)), **binomial).fit().params[1],
        "calibration_intercept": sm.GLM(ill, w**0, offset=logit(p), **binomial).fit().params[0],
    }
    assert result.figures["estimate"][list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    assert result.figures.loc["calibration_slope", "high"] < 0.9  # a refit would have hidden that
    for point in result.roc[::20].itertuples():
        called = p >= point.threshold
        assert point.sensitivity == pytest.approx(np.average(called[ill], weights=w[ill]))
        assert point.specificity == pytest.approx(np.average(~called[~ill], weights=w[~ill]))
        assert point.ppv == pytest.approx(np.average(ill[called], weights=w[called]))


def test_the_intervals_are_statsmodels_with_and_without_groups(model):
    X, y = elsewhere(4000)
    z, ill = sm.add_constant(logit(model.predict_proba(X)[:, 0])), (y == "ill").to_numpy()
    low, high = sm.GLM(ill, z, sm.families.Binomial()).fit(cov_type="HC0").conf_int()[1]
    rows = np.repeat(np.arange(4000), 4)
    for result in (
        tfs.validate(model, X, y),
        tfs.validate(model, X.take(rows), y.take(rows), groups=rows),
    ):
        found = result.figures.loc["calibration_slope", ["low", "high"]].tolist()
        assert found == pytest.approx([low, high], abs=0.1 * (high - low))
    counted = tfs.validate(model, X, y, counts=np.full(4000, 4))
    assert width(counted.figures, "calibration_slope") == pytest.approx((high - low) / 2, rel=0.15)


def test_the_decision_curve_is_that_of_dcurves():
    """`benchmarks.oracles` prints these from dcurves 1.1.1, which needs an older pandas."""
    expected = pd.read_csv(io.StringIO(DCURVES))
    rng = np.random.default_rng(0)
    p = rng.beta(1, 3, 500).round(2)  # so some risks lie right on a threshold
    y = rng.random(500) < p
    found = Risks(y, p, p > 0.5).decision(np.ones(500)).merge(expected[["threshold"]])
    pd.testing.assert_frame_equal(found, expected, atol=1e-9)


DCURVES = """\
threshold,net_benefit,treat_all
0.0100000000,0.2809898990,0.2808080808
0.0500000000,0.2558947368,0.2505263158
0.1000000000,0.2200000000,0.2088888889
0.2000000000,0.1460000000,0.1100000000
0.3500000000,0.0889230769,-0.0953846154
0.5000000000,0.0360000000,-0.4240000000
0.7500000000,-0.0100000000,-1.8480000000
"""


def test_the_fast_draws_are_the_slow_bootstrap():
    rng = np.random.default_rng(0)
    p = expit(rng.normal(-3, 1.5, 3000))
    risks = Risks(rng.random(3000) < p, p, p > 0.1)
    bootstrap = Weighting.bootstrap(np.ones(3000), np.arange(3000), rng).draws(slice(100))
    slow, fast = risks.figures(bootstrap), risks.draws(bootstrap)
    assert (np.abs(fast - slow).std(axis=0) < 0.1 * slow.std(axis=0)).all()


def test_the_intervals_hold_the_truth_in_95_percent_of_cohorts():
    def cohort(rows, seed):
        rng = np.random.default_rng(seed)
        p = expit(rng.normal(-2.5, 1.3, rows))
        return Risks(rng.random(rows) < expit(0.8 * logit(p) - 0.3), p, p > 0.1), rng

    truth = cohort(500_000, 1000)[0].figures(Weighting.plain(np.ones(500_000)))[0]
    held = []
    for seed in range(60):
        risks, rng = cohort(1500, seed)
        bootstrap = Weighting.bootstrap(np.ones(1500), np.arange(1500), rng)
        found = scoring.with_intervals(*scoring.Scored([risks], bootstrap).estimate_and_draws())
        held.append((found["low"] <= truth) & (truth <= found["high"]))
    assert np.mean(held) == pytest.approx(0.95, abs=0.03) and np.mean(held, axis=0).min() > 0.85


def test_a_subgroup_gets_what_its_rows_alone_would(model):
    X, y = elsewhere()
    X.loc[:1, "sex"], X.loc[2:9, "sex"] = "Quillfeather", None
    y = y.mask(X.index == 20)
    band = pd.cut(X["b"].mask(y == "ill", 0), [-9, -2.5, 9])
    result = tfs.validate(model, X, y, by={"sex": X["sex"], "band": band})
    alone = tfs.validate(model, X[X["sex"] == "f"], y[X["sex"] == "f"])
    pd.testing.assert_series_equal(
        result.subgroups.loc["sex: f", "estimate"], alone.figures["estimate"]
    )
    pd.testing.assert_frame_equal(result.subgroup("sex: f").decision, alone.decision)
    assert result.subgroup("sex: (missing)").rows == 8
    no_events = result.subgroup("band: (-9.0, -2.5]")
    assert no_events.events == 0 and no_events.figures.loc["auc"].isna().all()
    assert "Quillfeather" not in result.summary() and "under 5 rows" in result.summary()
    assert "<img" in result._repr_html_() + tfs.charts.image(result.chart("subgroups"))
    with pytest.raises(ValueError, match=r"pandas\.cut"):
        tfs.validate(model, X, y, by="a")


def test_the_two_cohorts_are_described_side_by_side():
    (X, y), (new_X, new_y) = ward(800), ward(400, seed=1)
    model = select(X, y, required=["age", "smoker", "insured", "troponin"], cv=None)
    table = tfs.validate(model, new_X, new_y).participants.set_index(["feature", "value"])
    for name, rows in {"training": X, "these rows": new_X}.items():
        low, median, high = rows["age"].quantile([0.25, 0.5, 0.75], "nearest")
        assert table.loc[("age", "median (quartiles)"), name] == f"{median:g} ({low:g} to {high:g})"
        for line, counted in {
            ("smoker", "current"): rows["smoker"] == "current",
            ("smoker", "any other"): rows["smoker"].str.contains(NAME),
            ("insured", "1"): rows["insured"],
            ("troponin", "missing"): rows["troponin"].isna(),
        }.items():
            assert table.loc[line, name] == f"{counted.sum()} ({counted.mean():.1%})"
    assert ("age", "missing") not in table.index and NAME not in table.to_csv()


def test_a_site_that_is_one_group_still_gets_an_interval(model):
    X, y = elsewhere()
    site = X.index % 4
    result = tfs.validate(model, X, y, groups=site, by=site)
    assert width(result.subgroups.loc["subgroup: 0"], "auc") > 0.04
    assert "only 4 groups" in result.summary()


def test_rivals_of_every_kind_are_paired_with_the_model(model):
    (X, y), (old_X, old_y) = elsewhere(), planted()
    p, ill = model.predict_proba(X)[:, 0], y == "ill"
    against = {
        "logistic": LogisticRegression().fit(old_X[["a", "b"]], old_y),
        "svm": LinearSVC().fit(old_X[["b", "a"]], old_y),
        "itself": model,
        "risks": p,
        "points": 10 * X["a"],
        "rule": X["a"] > 1,
        "column": "a",
        "card": model.points(),
    }
    result = tfs.validate(model, X, y, against=against)
    gaps, rivals = result.differences, result.rivals["estimate"]
    assert (gaps.loc["itself"] == 0).all(axis=None) and (gaps.loc["risks", "auc"] == 0).all()
    assert (
        rivals["points", "auc"]
        == rivals["column", "auc"]
        == pytest.approx(metrics.roc_auc_score(ill, X["a"]))
    )
    assert rivals["svm", "auc"] == pytest.approx(rivals["logistic", "auc"], abs=0.005)
    assert rivals["rule", "sensitivity"] == pytest.approx((X["a"] > 1)[ill].mean())
    assert rivals["points"].dropna().index.tolist() == ["auc", "average_precision"]
    assert gaps.loc[("logistic", "auc"), "low"] > 0
    assert width(gaps.loc["card"], "auc") < width(result.figures, "auc") / 2  # since it is paired
    assert "Against svm" in result.summary() and "<img" in result._repr_html_()


def test_recalibration_mends_the_risks_and_keeps_the_calls(model, tmp_path):
    (X, y), later = elsewhere(), elsewhere(20_000, seed=2)
    result = tfs.validate(model, X, y)
    mended = tfs.load_model(result.recalibrated().save(tmp_path / "model.json"))
    names = ["calibration_slope", "calibration_intercept", "observed_over_expected"]
    again = tfs.validate(mended, X, y)
    assert again.figures["estimate"][names].tolist() == pytest.approx([1, 0, 1], abs=1e-4)
    assert again.apparent and not result.apparent and tfs.validate(model, *planted()).apparent
    assert tfs.validate(mended, *later).figures["estimate"][names].tolist() == pytest.approx(
        [1, 0, 1], abs=0.15
    )
    np.testing.assert_array_equal(mended.predict(X), model.predict(X))
    slope = result.figures.loc["calibration_slope", "estimate"]
    np.testing.assert_allclose(
        mended.effects()["odds_ratio"], model.effects()["odds_ratio"] ** slope, rtol=1e-5
    )
    low, high = mended.predict_interval(X).T
    assert (low < mended.predict_proba(X)[:, 0]).all() and (
        mended.predict_proba(X)[:, 0] < high
    ).all()

    shifted = tfs.validate(result.recalibrated(slope=False), X, y).figures["estimate"]
    assert shifted[names].tolist() == pytest.approx([slope, 0, 1], abs=1e-4)
    fixed = select(*planted(), threshold=0.2, cv=None)  # a risk means the same in any cohort
    assert tfs.validate(fixed, X, y).recalibrated().threshold_ == 0.2


@pytest.mark.parametrize("digits", [8, 1, 0])
def test_training_rows_among_new_ones_are_noticed_and_chance_matches_are_not(digits):
    X, y = planted(1500)
    X = X.round(digits)
    model = select(X[:300], y[:300], cv=None)
    assert not tfs.validate(model, X[300:], y[300:]).apparent
    if digits:  # whole numbers repeat too often to tell
        assert "flatter it" in tfs.validate(model, X, y).summary()


def test_a_measurement_is_validated_and_recalibrated():
    X, _ = planted(2000)
    y = 50 + 3 * X["a"] + X["noise0"] ** 2 + np.random.default_rng(1).normal(size=2000)
    model, rival = tfs.RegressionSelector().fit(X[:1000], y[:1000]), LinearRegression().fit(X, y)
    X, y = X[1000:], y[1000:] + 2
    result = tfs.validate(model, X, y, against=rival, by=X["b"] > 0)
    assert result.figures.loc["r2", "estimate"] == pytest.approx(model.score(X, y))
    assert result.figures.loc["calibration_intercept"].tolist() == pytest.approx([2] * 3, abs=0.15)
    assert result.differences.loc[("LinearRegression", "rmse"), "high"] < 0
    mended = result.recalibrated()
    assert (y - mended.predict(X)).mean() == pytest.approx(0, abs=1e-9)
    assert mended.noise_ == pytest.approx(model.noise_) and "<img" in result._repr_html_()


def test_another_files_spelling_of_the_labels_and_order_of_the_rows_change_nothing():
    (X, y), (new_X, new_y) = planted(), elsewhere(500)
    model, ill = select(X, y == "ill", cv=None), new_y == "ill"
    expected = tfs.validate(model, new_X, ill).figures
    for labels in (ill.astype(int), ill.astype(float), ill.map({True: "TRUE", False: "false"})):
        found = tfs.validate(model, new_X[model.selected_][::-1], labels[::-1]).figures
        pd.testing.assert_frame_equal(found, expected)
    assert "Check the units" in tfs.validate(model, new_X.assign(a=new_X["a"] * 99), ill).summary()


def test_bad_input_names_its_cause(model):
    X, y = elsewhere(200)
    for arguments, options, message in [
        ((model, X.drop(columns="a"), y), {}, "lacks columns that the model uses: 'a'"),
        ((model, X, y.replace("ill", "sick")), {}, "does not know: 'sick'.*'ill', 'well'"),
        ((model, X[y == "well"], y[y == "well"]), {}, "no rows of the focus class"),
        ((LogisticRegression(), X, y), {}, "as against"),
        ((model, X, y), {"against": X["a"].mask(X.index < 3)}, "no number for 3 rows"),
        ((model, X, y), {"against": X["a"][::-1]}, "different pandas indexes"),
        (
            (model, X, y),
            {"against": LogisticRegression().fit(X[["a"]], y == "ill")},
            "no class 'ill'",
        ),
        ((model, X, y), {"by": "sx"}, "nearest is 'sex'"),
    ]:
        with pytest.raises(ValueError, match=message):
            tfs.validate(*arguments, **options)
    with pytest.raises(NotFittedError):
        tfs.validate(model, X, y, against=LogisticRegression())
