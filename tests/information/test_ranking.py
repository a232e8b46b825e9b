"""The ranking: MATLAB's published results, a plain version, and every call form."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import tfs_toolkit as tfs
from benchmarks.quality import against_matlab


@pytest.fixture
def cars():
    data = tfs.datasets.load("cars")
    return data.X.join(data.y)


def simulated(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 10))
    return X, X[:, 3] + 2 * X[:, 6] + 0.3 * rng.normal(size=1000)


def factors(seed, rows=600, columns=40):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(rows, 6))
    X = hidden @ (rng.normal(size=(6, columns)) * (rng.random((6, columns)) < 0.25))
    X = pd.DataFrame(X + 0.5 * rng.normal(size=X.shape)).mask(rng.random(X.shape) < 0.05)
    X[3], X[5] = X[3].round().astype("category"), X[4]
    return X, hidden[:, :4].sum(axis=1)


def same(first, second):
    np.testing.assert_array_equal(first.idx, second.idx)
    np.testing.assert_allclose(first.scores, second.scores, atol=1e-7)


def test_the_simulated_example():
    assert (
        sum(tfs.fsrmrmr(*simulated(seed)).idx[:2].tolist() == [6, 3] for seed in range(100)) >= 99
    )


def test_cars_gives_displacement_then_year_then_the_large_drop(cars):
    idx, scores = tfs.fsrmrmr(cars, "MPG")
    assert idx[:2].tolist() == [2, 4]
    drops = -np.diff(scores[idx])
    assert drops[1] > 3 * np.delete(drops, 1).max()


def test_ionosphere_is_close_to_matlabs_order():
    first, agreement, _ = against_matlab(lookahead=False, noise_gate=False)
    assert first == 5
    assert agreement >= 0.75


@pytest.mark.parametrize("seed", range(5))
def test_noise_does_not_jump_the_queue(seed):
    rng = np.random.default_rng(seed)
    X, hidden = rng.normal(size=(1000, 505)), rng.normal(size=1000)
    X[:, 100:105] = hidden[:, None] + 0.5 * X[:, 100:105]
    y = hidden + 0.5 * rng.normal(size=1000)
    result = tfs.fsrmrmr(X, y)
    assert (
        sorted(result.idx[:5])
        == sorted(tfs.MRMRSelector().fit(X, y).selected_)
        == [*range(100, 105)]
    )
    assert not result.scores[result.idx[5:]].any()
    assert (np.diff(result.relevance[result.idx[5:]]) <= 0).all()
    if result.relevance[result.idx[5]] > 0:  # without the gate, this noise would be second
        assert tfs.fsrmrmr(X, y, noise_gate=False).idx[1] not in range(100, 105)


def six_steps(V, information, criterion, picked):
    """The reference page's steps 1 to 5, from the matrix of all pairs."""
    while rest := [x for x in np.flatnonzero(V) if x not in picked]:
        W = information[:, picked].mean(axis=1) if picked else 0 * V
        if criterion == "mid":
            picked = [*picked, max(rest, key=lambda x: V[x] - W[x])]
        elif fresh := [x for x in rest if W[x] == 0]:
            picked = [*picked, max(fresh, key=lambda x: V[x])]
        else:
            picked = [*picked, max(rest, key=lambda x: V[x] / W[x])]
    return picked


@pytest.mark.parametrize("criterion", ["miq", "mid"])
@pytest.mark.parametrize("seed", range(6))
def test_the_pruned_ranking_equals_one_that_computes_every_pair(seed, criterion):
    X, y = factors(seed)
    weights = np.random.default_rng(0).random(len(y)) if seed % 2 else None
    shared = {"use_missing": seed % 3 == 0}
    matrix = tfs.mutual_information_matrix(X.assign(y=y), weights=weights, **shared).to_numpy()
    V, information = matrix[:-1, -1], matrix[:-1, :-1]
    shared |= {"criterion": criterion, "noise_gate": False}

    idx, scores = tfs.fsrmrmr(X, y, weights=weights, **shared)
    plain = six_steps(V, information, criterion, [])
    assert len(plain) > 15
    assert idx[: len(plain)].tolist() == plain
    assert scores[idx[0]] == pytest.approx(V.max())
    assert (np.diff(scores[idx]) <= 0).all()
    assert ((scores > 0) == (V > 0)).all()

    top = tfs.MRMRSelector(8, **shared).fit(X, y, weights)
    np.testing.assert_allclose(top.path_["score"], scores[idx[:8]])
    path = tfs.MRMRSelector(8, required=[9, 2], **shared).fit(X, y, weights).path_
    picks = path["feature"].to_list()
    assert picks == six_steps(V, information, criterion, [9, 2])[:8]
    W = np.array([information[x, picks[:k]].sum() / max(k, 1) for k, x in enumerate(picks)])
    np.testing.assert_allclose(path[["relevance", "redundancy"]], np.c_[V[picks], W], atol=1e-12)
    expected = V[picks] - W if criterion == "mid" else np.where(W, V[picks] / (W + 1e-99), np.inf)
    np.testing.assert_allclose(path[criterion][2:], expected[2:], atol=1e-12)


def test_independent_features_score_their_relevance():
    result = tfs.fsrmrmr(*simulated(0))
    np.testing.assert_allclose(result.scores[[6, 3]], result.relevance[[6, 3]])


def test_random_state_fixes_the_order_of_zero_relevance_alone():
    first, again, other = (tfs.fsrmrmr(*simulated(0), random_state=seed).idx for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
    assert first[:2].tolist() == other[:2].tolist()


def test_a_top_k_ranking_of_a_wide_table_needs_no_square_matrix():
    rng = np.random.default_rng(0)
    y = rng.normal(size=100)
    X = y[:, None] + rng.normal(size=(100, 10_000))
    tfs.MRMRSelector(2).fit(X[:, :5], y)
    tracemalloc.start()
    selector = tfs.MRMRSelector(3, noise_gate=False).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert selector.path_["score"].all()
    assert peak < 10_000**2 / 2  # half a byte a pair


def test_the_four_call_forms_agree(cars):
    numbers = cars.drop(columns="Origin")
    X, y = numbers.drop(columns="MPG"), cars["MPG"]
    expected = tfs.fsrmrmr(X, y)
    same(tfs.fsrmrmr(numbers.iloc[:, [0, 6, 1, 2, 3, 4, 5]], "MPG"), expected)
    same(tfs.fsrmrmr(cars, "MPG ~ " + " + ".join(X)), expected)
    same(tfs.fsrmrmr(X.to_numpy(), y.to_list()), expected)


def test_indices_count_only_the_ranked_predictors_in_the_tables_order(cars):
    cars = cars.rename(columns={"Weight": "a+b (lb)", "Model_Year": "model year"})
    result = tfs.fsrmrmr(cars, "MPG~`a+b (lb)` + Acceleration+model year")
    assert result.names == ["Acceleration", "model year", "a+b (lb)"]
    assert result.idx.tolist() == [2, 1, 0]


def test_weights_by_name_or_vector_decide_whose_rows_count():
    rng = np.random.default_rng(0)
    X, heavy = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"]), np.arange(2000) < 500
    y, w = X["b"].where(heavy, X["a"]), np.where(heavy, 50, 1)
    assert tfs.fsrmrmr(X, y).idx[0] == 0
    assert tfs.fsrmrmr(X, y, weights=w).idx[0] == 1
    table = X.assign(w=w / 7, y=y)[["w", "a", "y", "b"]]
    same(tfs.fsrmrmr(table, "y", weights="w"), tfs.fsrmrmr(X, y, weights=w))
    same(tfs.fsrmrmr(X, y, weights=heavy), tfs.fsrmrmr(X[heavy], y[heavy]))


@pytest.mark.parametrize(
    "given", [[1], 1, [False, True], np.array([False, True]), ["code"], "code"]
)
def test_categorical_predictors_by_position_mask_or_name(given):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(3, size=1500), "code": rng.integers(128, size=1500)})
    y = X["code"] % 2 + 0.1 * rng.normal(size=1500)
    assert not tfs.fsrmrmr(X, y).scores.any()  # as a number, it alternates too fast to be seen
    expected = tfs.fsrmrmr(X.astype({"code": "category"}), y)
    assert expected.scores[1] > 0.5
    same(tfs.fsrmrmr(X, y, categorical_predictors=given), expected)
    same(tfs.fsrmrmr(X, y, categorical_predictors="all"), tfs.fsrmrmr(X.astype("category"), y))


def test_use_missing_finds_a_column_that_tells_by_being_missing():
    X, y = simulated(0)
    X[y > 0, 0] = np.nan
    assert tfs.fscmrmr(X, y > 0).idx[0] == 6
    assert tfs.fscmrmr(X, y > 0, use_missing=True).idx[0] == 0


def sparse_table():
    """`rare` says most about y in the 2% of rows that have it. `part` is half of `full`."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(6000, 2)), columns=["full", "rare"])
    y = rng.logistic(size=6000) < X["full"] + 2.5 * X["rare"]
    return X.assign(rare=X["rare"][:120], part=X["full"][:3000]), y


def test_a_column_counts_only_for_the_rows_that_it_fills():
    X, y = sparse_table()
    path = tfs.fscmrmr(X, y).to_frame().set_index("feature")
    assert path.index[0] == "full"
    for name, share in {"full": 1, "rare": 0.02, "part": 0.5}.items():
        expected = share * tfs.mutual_information(X[name], y)
        assert path.loc[name, "relevance"] == pytest.approx(expected)
    shared = tfs.fscmrmr(X[["full", "part"]], y).to_frame()["redundancy"].iloc[1]
    assert shared == pytest.approx(0.5 * tfs.mutual_information(X["full"], X["part"]))


def test_the_setting_nearest_matlab_scores_a_column_on_its_own_rows():
    X, y = sparse_table()
    result = tfs.fscmrmr(X, y, lookahead=False, noise_gate=False)
    assert result.idx[0] == 1
    assert result.scores[1] == tfs.mutual_information(X["rare"], y, lookahead=False)


def test_a_weak_trend_passes_the_gate_in_a_small_study():
    """Spearman's test at the same level finds a correlation of 0.3 in nine such tables of ten."""
    found = 0
    for rng in map(np.random.default_rng, range(50)):
        X = rng.normal(size=(200, 10))
        found += tfs.fsrmrmr(X, 0.3 * X[:, 0] + 0.954 * rng.normal(size=200)).scores[0] > 0
    assert found >= 38


def test_priors_reweight_the_classes_and_let_no_noise_in():
    rng = np.random.default_rng(0)
    y = np.repeat(["a", "b", "rare"], [1000, 1000, 40])
    X = rng.normal(size=(2040, 300))
    X[:, 0] += 1.2 * (y == "a")
    X[:, 1] += 5 * (y == "rare")
    assert tfs.fscmrmr(X, y).idx[0] == 0
    uniform = tfs.fscmrmr(X, y, prior="uniform")
    assert uniform.idx[0] == 1
    assert not uniform.scores[2:].any()
    same(tfs.fscmrmr(X, y, prior={"rare": 2, "a": 2, "b": 2}), uniform)
    same(tfs.fscmrmr(X, y, prior=[1000, 1000, 40]), tfs.fscmrmr(X, y))


def test_verbose_levels(cars, capsys):
    printed = []
    for level in (0, 1, 2):
        tfs.fsrmrmr(cars, "MPG", verbose=level)
        printed.append(capsys.readouterr().out)
    assert printed[0] == ""
    assert printed[1].count(" took ") == printed[2].count(" took ") == 2
    assert "Origin" not in printed[1]
    assert "Origin: 3 levels" in printed[2]


@pytest.mark.parametrize(
    ("function", "y", "options", "message"),
    [
        ("fsrmrmr", "mpg", {}, "response names 'mpg'.*nearest is 'MPG'"),
        ("fsrmrmr", "MPG ~ Wieght", {}, "formula names 'Wieght'.*nearest is 'Weight'"),
        ("fsrmrmr", "MPG ~ Weight +", {}, "Cannot read the formula"),
        ("fsrmrmr", "Origin", {}, "y holds labels.*fscmrmr"),
        ("fsrmrmr", [1.5] * 406, {}, "one value only"),
        ("fsrmrmr", [np.nan] * 406, {}, "y has no values"),
        ("fsrmrmr", [np.inf, *range(405)], {}, "infinite values in 'y'"),
        ("fsrmrmr", "MPG", {"weights": "w"}, "weights names 'w'"),
        ("fsrmrmr", "MPG", {"categorical_predictors": [7]}, "run from 0 to 6"),
        ("fsrmrmr", "MPG", {"categorical_predictors": [True]}, "needs 7 entries"),
        ("fsrmrmr", "MPG", {"criterion": "MIQ?"}, 'must be "miq" or "mid"'),
        ("fscmrmr", "MPG", {}, "continuous.*fsrmrmr"),
        ("fscmrmr", "Origin", {"prior": {"USA": 1}}, "'Europe', 'Japan', 'USA'"),
        ("fscmrmr", "Origin", {"prior": "flat"}, "prior must be"),
    ],
)
def test_bad_arguments_name_their_cause(cars, function, y, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(tfs, function)(cars, y, **options)


def test_the_selector_in_a_grid_search_and_a_pickle():
    X, y = simulated(0)
    search = GridSearchCV(
        make_pipeline(tfs.MRMRSelector(), Ridge()), {"mrmrselector__max_features": [1, 2]}
    )
    best = pickle.loads(pickle.dumps(search.fit(X, y).best_estimator_))
    np.testing.assert_array_equal(best[0].transform(X), X[:, [3, 6]])


def test_results_show_themselves_with_labels_as_text(cars):
    cars = cars.rename(columns={"Weight": "<script>w"})
    selector = tfs.MRMRSelector(3).fit(cars.drop(columns="MPG"), cars["MPG"])
    for html in (tfs.fsrmrmr(cars, "MPG")._repr_html_(), selector._repr_mimebundle_()["text/html"]):
        assert "&lt;script&gt;w" in html
        assert "<script>" not in html
        assert "<img" in html
