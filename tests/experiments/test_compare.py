"""`compare`: fair to every method, and right in its sums."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import (
    RFE,
    SelectFromModel,
    SelectKBest,
    SequentialFeatureSelector,
    chi2,
)
from sklearn.linear_model import LogisticRegression, MultiTaskLasso
from sklearn.metrics import average_precision_score, f1_score, recall_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures

import tfs_toolkit as tfs
from tests.charts.test_path import AWKWARD, drawn
from tests.helpers import planted, select
from tfs_toolkit.experiments import baselines
from tfs_toolkit.experiments.comparison import METRICS, Comparison
from tfs_toolkit.experiments.experiment import set_up
from tfs_toolkit.experiments.methods import METHODS
from tfs_toolkit.experiments.training import Training

QUICK = [name for name in METHODS if name != "extra_trees"]


def compare(X, y, **options):
    return tfs.compare(X, y, **{"max_features": 3, "cv": 2, "judges": "bayes", **options})


def picked(result, method, split=0):
    runs = result.runs.query("method == @method and split == @split and judge == 'bayes'")
    return runs["added"].explode().tolist()


@pytest.fixture(scope="module")
def mixed():
    X, y = planted(rows=1200)
    X["b"] = pd.qcut(X["b"], 4, labels=list("wxyz")).astype(str)
    X["a"] = X["a"].mask(X.index % 10 == 0)
    return X.assign(name=[f"person {i}" for i in X.index], same=1), y


@pytest.fixture(scope="module")
def result(mixed):
    return compare(*mixed, judges=["bayes", "trees", "paper"], max_features=5, cv=3)


def test_every_method_finds_the_planted_features_in_a_mixed_table(result):
    assert result.methods == list(METHODS)
    shares = result.picks(2).loc[["a", "b"]]
    assert (shares.drop(columns="paper") == 1).all(axis=None)
    assert shares["paper"].sum() >= 1  # after its first pick, the preset is drawn to noise
    assert not {"name", "same"} & set(result.picks().index)
    assert "'name'" in result.summary()


def test_every_figure_is_there_for_every_size(result):
    runs = result.runs.set_index("judge")
    assert len(runs.loc["bayes"]) == 3 * len(METHODS) * 5
    assert runs.loc[["bayes", "paper"], list(METRICS)].notna().all(axis=None)
    assert runs.loc["trees", "features"].unique().tolist() == [1, 2, 3, 5]
    assert result.table("average_precision", "trees").loc[3, "default"] > 0.7


def test_the_same_picks_get_the_same_figures_whoever_made_them(result):
    first = result.runs.query("features == 1").explode("added").query("added == 'a'")
    assert first.groupby(["judge", "split"]).size().min() >= 7
    assert (first.groupby(["judge", "split"])[list(METRICS)].nunique() <= 1).all(axis=None)


def test_the_judge_agrees_with_a_selector_fitted_and_scored_by_hand(monkeypatch):
    monkeypatch.setattr("tfs_toolkit.focused.path.find_details", lambda *_: {})  # as in the judge
    X, y = planted(rows=1500)
    X["a"] = np.exp(2 * X["a"])
    train, test = np.arange(1000), np.arange(1000, 1500)
    result = compare(X, y, methods="lasso", cv=[(train, test)])
    picks, truth = picked(result, "lasso"), y[test] == "ill"
    for row in result.runs.itertuples():
        known = picks[: row.features]
        model = select(X.iloc[train][known], y[train], required=known, cv=None)
        p, called = model.predict_proba(X.iloc[test])[:, 0], model.predict(X.iloc[test]) == "ill"
        assert row.average_precision == pytest.approx(average_precision_score(truth, p), abs=0.002)
        assert row.f1 == pytest.approx(f1_score(truth, called), abs=0.015)
        assert row.fn_rate == pytest.approx(1 - recall_score(truth, called), abs=0.03)
        assert row.fp_rate == pytest.approx(called[~truth].mean(), abs=0.02)


def test_no_pick_depends_on_the_test_rows():
    X, y = planted(rows=400, noise=20)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    options = {"cv": [(np.arange(300), np.arange(300, 400))], "max_features": 8, "focus": "ill"}
    options["selectors"] = SelectKBest()
    before = compare(X, y, **options)
    X.iloc[300:], y.iloc[300:] = 100 * X.iloc[300:].to_numpy()[:, ::-1], y.iloc[:100].to_numpy()
    after = compare(X, y, **options)
    assert before.runs["added"].tolist() == after.runs["added"].tolist()
    assert before.table().min(axis=None) > after.table().max(axis=None)


def test_on_pure_noise_every_method_is_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 300)), np.arange(400) % 4 == 0
    result = compare(X, y, methods=QUICK, max_features=8, judges=["bayes", "trees"])
    for judge in result.judges:
        assert result.table(judge=judge).mean().between(0.2, 0.33).all()


def test_groups_stay_on_one_side():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(120), 8)
    X, y = rng.normal(size=(120, 4))[patient], (np.arange(120) % 3 == 0)[patient]
    options = {"methods": "lasso", "judges": "trees"}
    assert compare(X, y, **options).table().loc[3, "lasso"] > 0.8
    assert compare(X, y, groups=patient, **options).table().loc[3, "lasso"] < 0.5


def test_a_forest_grown_in_parts_ranks_as_the_whole_one(data, monkeypatch):
    experiment = set_up(*data, None, cv=2, repeats=1, random_state=0)
    training = Training(experiment.X, experiment.y, experiment.outcome, "ill", {}, 9, seed=3)
    X, codes, _ = rows = training.matrix(training.balanced_rows, flags=False)
    whole = ExtraTreesClassifier(20, random_state=3).fit(X, codes)
    monkeypatch.setattr(baselines, "_LEAVES_AT_ONCE", 3 * len(X))
    assert baselines.extra_trees(training, 20) == rows.by_total(whole.feature_importances_)


def test_a_seed_repeats_and_worker_processes_agree(data):
    options = {
        "methods": ["default", "mi"],
        "selectors": SelectFromModel(RandomForestClassifier(5)),
    }
    serial = compare(*data, **options)
    pd.testing.assert_frame_equal(
        serial.runs, compare(*data, n_jobs=2, **options).runs, check_exact=True
    )
    assert not serial.runs.equals(compare(*data, random_state=1, **options).runs)


def test_costs_price_the_picks_and_guide_only_a_selector_that_is_given_them(data):
    X, y = data
    prices = {"costs": dict.fromkeys(X, 1) | {"a": 50}, "panels": {"blood": ["b", "c"]}}
    thrifty = tfs.TargetFocusedSelector(budget=1, **prices)
    result = compare(X, y, methods="default", selectors={"thrifty": thrifty}, **prices)
    assert result.table("cost")["default"].tolist() == [50, 51, 51]
    assert picked(result, "thrifty") == ["b", "c"]
    assert not hasattr(thrifty, "selected_")


@pytest.mark.parametrize(
    ("selector", "sizes"),
    [
        (SelectKBest(k=1), [1, 2, 3]),
        (make_pipeline(MinMaxScaler(), SelectKBest(chi2, k=1)), [1, 2, 3]),
        (SelectFromModel(LogisticRegression()), [1, 2, 3]),
        (SelectFromModel(RandomForestClassifier(20)), [1, 2, 3]),
        (RFE(LogisticRegression(), n_features_to_select=2), [2, 3]),
        (SequentialFeatureSelector(LogisticRegression(), n_features_to_select=2, cv=2), [2]),
        (tfs.MRMRSelector(), [1, 2, 3]),
    ],
)
def test_any_selector_is_judged_at_the_sizes_for_which_it_names_a_set(selector, sizes):
    result = compare(*planted(rows=1500), methods=[], selectors={"mine": selector})
    assert result.table().index.tolist() == sizes
    assert set(picked(result, "mine")[:2]) == {"a", "b"}
    assert "mine" in result.summary()


def test_a_method_that_picks_nothing_is_named(data):
    broke = {"broke": tfs.TargetFocusedSelector(budget=0)}
    assert "broke picked nothing in 2" in compare(*data, methods="mi", selectors=broke).summary()
    with pytest.raises(ValueError, match="No method picked"):
        compare(*data, methods=[], selectors=broke)


def test_a_leak_is_pointed_out(data):
    X, y = data
    result = compare(X.assign(treated=y == "ill"), y, methods=QUICK)
    assert "Likely leak: 'treated'" in result.summary()
    assert (result.table().loc[1] == 1).all()


@pytest.mark.parametrize("seed", range(8))
def test_small_awkward_tables_give_finite_figures(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(24, 80)
    x = rng.normal(size=n)
    columns = {
        0: x,
        ("a", 1): 2 * x,
        "level": rng.choice(["p", "q", "r", None], n),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
        "sparse": np.where(rng.random(n) < 0.1, 1.0, np.nan),
        "wild": x**9 * 1e20,
        "flag": rng.random(n) < 0.05,
    }
    X = pd.DataFrame(dict(list(columns.items())[: 1 + seed]))
    y = np.r_[[0] * 8, [1] * 8, [2], rng.integers(2, size=n - 17)]
    judges = ["bayes", "trees", "paper"]
    result = compare(X, y, focus=0, methods=QUICK, max_features=20, judges=judges)
    assert result.methods == QUICK
    assert np.isfinite(result.runs[["average_precision", "f1", "fp_rate"]]).all(axis=None)


def by_hand():
    """Three splits. "ours" is 0.1, 0.2 and 0.3 ahead with one feature, and level with two."""
    scores = {
        ("ours", 1): [0.5, 0.7, 0.9],
        ("ours", 2): [0.6, 0.8, 1.0],
        ("theirs", 1): [0.4, 0.5, 0.6],
        ("theirs", 2): [0.6, 0.8, 1.0],
    }
    rows = [
        {"split": split, "judge": "bayes", "method": method, "features": k}
        | dict.fromkeys(METRICS, score)
        for (method, k), values in scores.items()
        for split, score in enumerate(values)
    ]
    return Comparison(pd.DataFrame(rows), "ill", 0.25, [])


def test_differences_are_paired_by_split():
    one = by_hand().differences(features=1).loc["theirs"]
    assert (one["mean"], one["se"]) == pytest.approx((0.2, 0.1 / 3**0.5))
    assert one["high"] - one["mean"] == pytest.approx(4.303 * 0.1 * (1 / 3 + 1 / 3) ** 0.5, 1e-3)
    assert by_hand().differences().loc["theirs", "mean"] == pytest.approx(0.1)
    assert by_hand().differences(method="theirs").loc["ours", "mean"] == pytest.approx(-0.1)
    fewer = by_hand().differences(features=1, rival_features=2).loc["theirs"]
    assert (fewer["mean"], fewer["se"]) == pytest.approx((-0.1, 0))
    row = by_hand().to_frame().query("method == 'ours' and features == 1 and metric == 'f1'")
    assert row[["mean", "se", "splits"]].squeeze().tolist() == pytest.approx([0.7, 0.2 / 3**0.5, 3])


def test_a_split_that_stops_early_keeps_its_last_figures():
    runs = by_hand().runs.query("not (method == 'ours' and features == 2 and split == 0)")
    stopped = Comparison(runs, "ill", 0.25, [])
    assert stopped.table().loc[2, "ours"] == pytest.approx((0.5 + 0.8 + 1.0) / 3)
    assert (stopped.to_frame()["splits"] == 3).all()


def test_names_are_shown_as_typed_and_never_run(data, tmp_path):
    X, y = data
    result = compare(
        X, y.replace("ill", AWKWARD), methods="mi", selectors={AWKWARD: SelectKBest(k=1)}
    )
    words = list(drawn(result.chart("f1"), tmp_path).itertext())
    assert {AWKWARD, f"Finding {AWKWARD}", "mi", "F1"} <= set(words)
    assert "<script>alert" not in result.chart().to_html() + result._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["laso"]}, "no method 'laso'.*nearest is 'lasso'"),
        ({"methods": [SelectKBest()]}, "Pass SelectKBest in selectors"),
        ({"methods": []}, "nothing to compare"),
        ({"selectors": LogisticRegression()}, "'LogisticRegression' is not a selector"),
        ({"selectors": [SelectKBest(), SelectKBest()]}, "Name selectors in a dict"),
        (
            {"selectors": make_pipeline(PolynomialFeatures(include_bias=False), SelectKBest())},
            "keep the columns",
        ),
        ({"selectors": RFE(LogisticRegression(), n_features_to_select=5)}, "picks 5 features"),
        ({"judges": "forest"}, "judges must be"),
        ({"cv": None}, "cv must be"),
        ({"cv": StratifiedKFold(), "repeats": 2}, "repeats goes with"),
        ({"cv": KFold(400)}, "test rows lack the focus"),
        ({"max_features": 0}, "'max_features' parameter"),
        ({"focus": "il"}, "nearest is 'ill'"),
        ({"costs": {"a": 1}}, "no entry for"),
    ],
)
def test_bad_arguments_name_their_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        compare(*data, **{"methods": "mi", **options})


def test_bad_questions_name_their_cause(result):
    with pytest.raises(ValueError, match="metric must be one of"):
        result.table("auc")
    with pytest.raises(ValueError, match="needs a posterior"):
        result.chart("confidence", "trees")
    with pytest.raises(ValueError, match="no figures for 4 features"):
        result.differences(features=4, judge="trees")


@pytest.mark.parametrize("rows", [8, 300])
def test_a_condensed_regression_has_the_same_lasso_weights(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(1, 2, size=(rows, 12))
    X[:, 5] = 0
    Y = X[:, :2] + rng.normal(size=(rows, 2))
    plain = MultiTaskLasso(0.3, tol=1e-9).fit(X, Y)
    short = MultiTaskLasso(0.3, tol=1e-9, fit_intercept=False).fit(*baselines.condensed(X, Y))
    assert len(baselines.condensed(X, Y)[0]) == min(rows, 14)
    np.testing.assert_allclose(short.coef_, plain.coef_, atol=1e-7)
