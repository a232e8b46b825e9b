"""Small, clustered, weighted and rare studies: a slice of `benchmarks.simulations`, and oracles."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, stats

import tfs_toolkit as tfs
from benchmarks.budgets import shortfall
from benchmarks.designs import DESIGNS
from benchmarks.simulations import simulate
from tests.helpers import notes, planted, select, visits, ward
from tfs_toolkit.focused import stopping

FALSE, FOUND, RISKS = "Tables with a false pick", "Signals found", "Risks in their interval"
ODDS, RATIO = "Odds ratios in theirs", "Odds ratio over the truth"


@pytest.mark.parametrize(
    ("design", "tables", "bounds"),
    [
        ("Noise, 100 x 30", 40, {FALSE: (0, 0.1)}),
        ("Noise, 200 x 30, correlated at 0.7", 40, {FALSE: (0, 0.1)}),
        ("3 signals, 300 x 300", 15, {"False picks": (0, 1), FOUND: (0.9, 1)}),
        ("7 faint signals, 200 x 10", 15, {FOUND: (0.6, 1)}),
        ("Survey weights, noise", 40, {FALSE: (0, 0.1)}),
        ("Weighted cases and controls", 20, {FOUND: (0.9, 1), ODDS: (0.85, 1)}),
        ("12 unequal hospitals, noise", 20, {FALSE: (0, 0.1), RISKS: (0.9, 1)}),
        ("6 hospitals, 1 signal within", 20, {FALSE: (0, 0.1), FOUND: (0.9, 1)}),
        ("12 hospitals, one of their traits required", 30, {RISKS: (0.9, 1)}),
        ("The same, with the signal required", 100, {ODDS: (0.9, 1), RISKS: (0.9, 1)}),
        ("10 events in 5,000", 40, {RATIO: (0.75, 1.25), "Events predicted over seen": (0.9, 1.1)}),
        ("A threshold, 5,000 rows", 15, {RISKS: (0.85, 1), ODDS: (0.85, 1)}),
        ("A V, 5,000 rows", 50, {RISKS: (0.85, 1), ODDS: (0.85, 1)}),
        ("A U, 5,000 rows", 15, {RISKS: (0.85, 1), ODDS: (0.85, 1)}),
        ("Hidden layers, a bowl, 5,000 rows", 1, {RISKS: (0.85, 1)}),
    ],
)
def test_a_design_meets_its_targets(design, tables, bounds):
    figures = simulate(DESIGNS[design], tables)
    for name, (least, most) in bounds.items():
        assert least <= figures[name] <= most, name


def test_the_learned_bar_is_the_posterior_odds_by_quadrature():
    faint = np.array([3.0, 1.0, 0.5, -0.2, -0.6, -0.7, -0.7, -0.8])
    evidence = np.array([faint, np.full(8, -50)])

    def posterior(p):
        return stats.beta(1, 1 + 8 / stopping.EXPECTED).pdf(p) * np.prod(
            1 - p + p * np.exp(faint[1:])
        )

    real, noise = (
        integrate.quad(lambda p, k=k: abs(k - p) * posterior(p), 0, 1)[0] for k in (0, 1)
    )
    assert stopping.learned_bar(evidence, np.empty((2, 0))) == pytest.approx(
        np.log(noise / real), abs=0.05
    )


def test_a_strong_trait_of_a_few_hospitals_is_still_found():
    rng, hospital = np.random.default_rng(0), np.repeat(np.arange(30), 100)
    X = rng.normal(size=(30, 10))[hospital]
    y = rng.logistic(size=3000) < X[:, 4] + 0.3 * rng.normal(size=30)[hospital] - 1
    assert select(X, y, groups=hospital, cv=None).selected_ == [4]


@pytest.mark.parametrize(("groups", "each", "kind"), [(300, 8, "robust"), (25, 60, "bias_reduced")])
def test_grouped_intervals_are_those_of_a_gee(groups, each, kind):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(groups), each)
    X = pd.DataFrame({"trait": rng.normal(size=groups)[group], "dose": rng.normal(size=len(group))})
    y = rng.logistic(size=len(X)) < X @ [0.6, 0.4] + 1.5 * rng.normal(size=groups)[group] - 1
    gee = sm.GEE(y * 1, sm.add_constant(X), group, family=sm.families.Binomial()).fit(cov_type=kind)
    reach = stats.t(groups - 1).ppf(0.975) * gee.bse["trait"]

    def ours(**rows):
        selector = select(X, y, focus=True, required=list(X), curves=False, cv=None, **rows)
        return np.log(selector.effects(per={"trait": 1}).loc[0, ["low", "high"]].astype(float))

    expected = gee.params["trait"] + np.array([-reach, reach])
    np.testing.assert_allclose(ours(groups=group), expected, atol=0.06 * reach)
    assert np.ptp(ours()) < 0.7 * np.ptp(expected)  # which is why groups matter


def test_a_frequency_table_gives_its_rows_result_in_evaluate_too():
    X, y = ward(rows=1500)
    rows = X[["smoker", "insured"]].assign(old=X["age"] > 60, y=y)[2:]
    table = rows.value_counts().reset_index()
    as_rows = {"X": rows.drop(columns="y"), "y": rows["y"]}
    as_counts = {"X": table[list(as_rows["X"])], "y": table["y"], "counts": table["count"]}
    one, other = select(**as_rows), select(**as_counts)
    assert len(one.selected_) == 3
    pd.testing.assert_frame_equal(one.path_, other.path_)
    pd.testing.assert_frame_equal(one.effects(), other.effects(), rtol=1e-4)
    one, other = (tfs.evaluate(one, **data, cv=3, repeats=1) for data in (as_rows, as_counts))
    assert one.rows == other.rows == 1498
    pd.testing.assert_frame_equal(one.figures, other.figures, rtol=1e-4)


@pytest.mark.parametrize(
    ("counts", "cv", "message"),
    [
        (1.5, None, "whole numbers.*sample_weight"),
        (-1, None, "whole numbers"),
        (np.nan, None, "whole numbers"),
        (0, None, "zero throughout"),
        (1e30, None, "With its counts, X has .* rows"),
        (2, [(np.arange(400), np.arange(400, 500))], "counts repeats them"),
    ],
)
def test_bad_counts_name_their_cause(data, counts, cv, message):
    with pytest.raises(ValueError, match=message):
        select(*data, counts=np.full(500, counts), cv=cv)


def test_the_scale_of_weights_changes_nothing_and_zero_is_absence():
    X, y = planted(noise=30)
    weights = np.random.default_rng(0).choice([0, 1, 2, 5], len(y))
    whole, small = (select(X, y, sample_weight=w) for w in (weights, weights / weights.sum()))
    fewer = select(X[weights > 0], y[weights > 0], sample_weight=900 * weights[weights > 0])
    assert whole.selected_ == small.selected_ == fewer.selected_ == ["a", "b", "c"]
    for other in (small, fewer):
        np.testing.assert_allclose(whole.predict_interval(X), other.predict_interval(X), atol=1e-4)
    assert "read as relative" in notes(whole)


def satlog():
    data = tfs.datasets.load("satlog")
    return data.X, data.y, None


@pytest.mark.parametrize(
    ("study", "settings"),
    [
        (satlog, {}),
        (visits, {}),
        (lambda: (*ward(rows=12_000), None), {}),
        (lambda: (*planted(), None), {"balance": "balanced", "criterion": "f1", "max_features": 6}),
    ],
)
def test_by_default_any_order_of_the_rows_gives_the_same_path(study, settings):
    X, y, groups = study()

    def path(rows):
        selector = tfs.TargetFocusedSelector(**settings)
        return selector.fit(
            X.iloc[rows], y.iloc[rows], groups=groups if groups is None else groups[rows]
        ).path_

    shuffled = np.random.default_rng(0).permutation(len(y))
    pd.testing.assert_frame_equal(path(np.arange(len(y))), path(shuffled), rtol=1e-4)


@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize("share", [0.08, 0.02])
def test_a_pick_that_is_mostly_zero_has_a_row_and_a_curve(share, curves):
    rng = np.random.default_rng(1)
    dose = np.where(rng.random(8000) < share, rng.gamma(2, 10, 8000), 0)
    selector = select(
        pd.DataFrame({"dose": dose}), rng.logistic(size=8000) < 1.5 * (dose > 0) - 2, curves=curves
    )
    effects = selector.effects()
    assert (effects["low"] > 1).all()
    if curves:
        assert effects["contrast"].str.endswith("against 0").all()
        assert effects["odds_ratio"].median() == pytest.approx(np.exp(1.5), rel=0.3)
    drawn = selector._effects.curves(0.95)["value"]
    assert (drawn.min(), drawn.max() > 40) == (0, True)


def test_a_budget_is_spent_nearly_as_well_as_by_trying_every_set():
    ours, single, by_gain = np.array([shortfall(seed) for seed in range(20)]).T
    assert ours.max() < 0.02
    assert min(single.max(), by_gain.max()) > 0.05  # so the tables are not all easy


def test_a_cheap_question_does_not_shut_out_a_dear_panel():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 4)), columns=["question", "sodium", "urea", "iron"])
    y = rng.logistic(size=2000) < X @ [1, 0.9, 0.9, 0.9] - 1
    costs, blood = dict.fromkeys(X, 9) | {"question": 1}, list(X)[1:]
    assert sorted(select(X, y, costs=costs, panels={"blood": blood}, budget=9).selected_) == sorted(
        blood
    )
    assert select(X, y, costs=costs, panels={"blood": blood}, budget=10).selected_[0] == "question"
