"""Arrays and frames as users bring them."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tfs_toolkit as tfs
from tests.helpers import notes, planted, select
from tfs_toolkit.tables.encoding import WIDEST, fit_encoding
from tfs_toolkit.tables.table import learn_table


@pytest.fixture
def mixed():
    return mix(*planted())


def mix(X, y):
    """Make `a` gappy, `b` text and `c` boolean."""
    rng = np.random.default_rng(1)
    X["a"] = X["a"].mask(rng.random(len(X)) < 0.1)
    X["b"] = pd.qcut(X["b"], 3, labels=["low", "None", "high"]).astype(object)
    X["b"] = X["b"].mask(rng.random(len(X)) < 0.1)
    X["c"] = X["c"] > 0
    return X, y


CONTAINERS = {
    "nullable": lambda X: X.convert_dtypes(),
    "arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "category": lambda X: X.astype({"b": "category", "c": "category"}),
    "object": lambda X: X.astype(object),
    "decimal": lambda X: X.assign(a=X["a"].map(Decimal, na_action="ignore")),
    "numbers as text": lambda X: X.assign(a=X["a"].map(" {} ".format, na_action="ignore")),
    "yes and no": lambda X: X.assign(c=X["c"].map({True: "yes", False: "no"})),
    "tiny units": lambda X: X.assign(a=X["a"] * 1e-200),
    "huge units": lambda X: X.assign(a=X["a"] * 1e200),
    "far from zero": lambda X: X.assign(a=X["a"] + 1e9),
    "polars": pl.from_pandas,
    "array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_every_container_gives_the_same_result(mixed, kind):
    X, y = mixed
    other = CONTAINERS[kind](X)
    clean, selector = select(X, y), select(other, pl.Series(y) if kind == "polars" else y)
    assert clean.selected_ == ["a", "b", "c"]
    assert selector.selected_ == ([8, 7, 6] if kind in ("array", "lists") else ["a", "b", "c"])
    np.testing.assert_allclose(selector.predict_proba(other), clean.predict_proba(X), atol=0.005)


def test_single_precision_and_masked_arrays(data):
    X, y = data[0].to_numpy(), data[1]
    assert select(np.ascontiguousarray(X, np.float32), y).selected_ == [8, 7, 6]
    hidden = np.ma.masked_array(X, np.broadcast_to(np.arange(9) == 8, X.shape))
    assert 8 not in select(hidden, y, max_features=9).selected_


@pytest.mark.parametrize(
    "labels",
    [
        list(range(90, 0, -10)),
        [("lab", k) for k in range(9)],
        [1, "two", 3.5, ("x", 4), "a.b", "[0]", "=1+1", "<b>", '"q"'],
        list(pd.date_range("2020-01-01", periods=9)),
    ],
)
def test_any_column_labels_come_back_as_given(data, labels):
    X, y = data[0].set_axis(labels, axis=1), data[1]
    selector = select(X, y, required=[labels[8]], costs=dict.fromkeys(labels, 1))
    assert selector.selected_ == selector.path_["feature"].to_list() == labels[:5:-1]
    assert list(selector.get_feature_names_out()) == list(map(str, labels[6:]))
    assert (selector.predict(X.iloc[:, ::-1]) == selector.predict(X.to_numpy())).all()
    assert str(labels[8]) in selector.summary()


@pytest.mark.parametrize("labels", [(True, False), (7, -1), (1.0, 0.0), ("x", 0)])
@pytest.mark.parametrize("dtype", [None, "category", object])
def test_any_class_labels_come_back_as_given(data, labels, dtype):
    X, y = data
    y = pd.Series([labels[label == "well"] for label in y], dtype=dtype)
    selector = select(X, y)
    assert selector.focus_ == labels[0]
    assert (selector.predict(X) == y).mean() > 0.8


def test_the_callers_data_is_never_changed(mixed):
    X, y = mixed
    X["noise0"] = X["noise0"].mask(X.index < 9, 999)
    weights = np.linspace(0.5, 2, len(y))
    before = X.copy(deep=True), y.copy(), weights.copy()
    select(X, y, sample_weight=weights, missing_values=[999]).predict(X)
    pd.testing.assert_frame_equal(X, before[0])
    pd.testing.assert_series_equal(y, before[1])
    np.testing.assert_array_equal(weights, before[2])


@pytest.mark.parametrize("argument", ["y", "sample_weight", "groups"])
def test_indexes_that_differ_are_an_error(data, argument):
    X, y = data
    arguments = {"y": y, "sample_weight": X["a"] ** 2, "groups": X["b"]}
    arguments[argument] = arguments[argument][::-1]
    with pytest.raises(ValueError, match=rf"different pandas indexes.*{argument}\.loc\[X\.index\]"):
        select(X, **arguments)


def test_no_row_is_lost_to_a_column_that_is_not_in_use(data):
    X, y = data
    holes = X.assign(**{f"noise{k}": X[f"noise{k}"].mask(X.index % 6 == k) for k in range(6)})
    assert holes.dropna().empty
    np.testing.assert_allclose(select(holes, y).predict_proba(holes), select(X, y).predict_proba(X))


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, " "])
def test_rows_with_no_target_are_left_out_and_counted(data, blank):
    X, y = data
    selector = select(X, [blank] * 30 + list(y[30:]))
    assert "no target: 30" in notes(selector)
    pd.testing.assert_frame_equal(selector.path_, select(X[30:], y[30:]).path_)


def test_being_missing_can_be_the_signal(data):
    X, y = data
    asked = (y == "ill") ^ (X.index % 10 == 0)
    assert select(X.assign(ticked=np.where(asked, 1, np.nan)), y).selected_[0] == "ticked"


def test_a_category_with_hundreds_of_levels_is_one_feature():
    rng = np.random.default_rng(0)
    place = rng.zipf(1.3, 4000) % 300
    y = rng.random(4000) < np.where(place % 2, 0.5, 0.1)
    X = pd.DataFrame({"x": rng.normal(size=4000), "place": [f"p{k}" for k in place]})
    selector = select(X, y, cv=None)
    assert selector.selected_ == ["place"]
    assert selector.encode(X).shape[1] == WIDEST


def test_spellings_of_one_level_are_merged_but_genotypes_are_not():
    frame = pd.DataFrame(
        {"smoker": ["Yes", "yes", "YES ", "Yes", "None", ""], "gene": ["AA", "Aa", "aa"] * 2}
    )
    table = learn_table(frame)
    assert [column.levels for column in table.columns] == [("Yes", "None"), ("AA", "Aa", "aa")]
    np.testing.assert_array_equal(table.values, [[0, 0, 0, 0, 1, np.nan], [0, 1, 2, 0, 1, 2]])


def test_two_ways_to_type_an_accent_are_one_level():
    frame = pd.DataFrame({"pain": ["l\u00e9ger", "le\u0301ger", "fort"]})
    assert learn_table(frame).columns[0].levels == ("léger", "fort")


def test_identifiers_are_set_aside_and_distinct_measurements_are_kept(data):
    X, y = data
    order = y.sort_values().index
    X, y = X.loc[order].reset_index(drop=True), y[order].reset_index(drop=True)
    X = X.assign(
        row=X.index + 1001,
        name=[f"ID-{k}" for k in X.index],
        comment=[f"seen on ward {k // 2 * 2 if k < 50 else k}" for k in X.index],
        a=(X["a"] * 1e7).round(),
    )
    assert X["a"].is_unique
    for rows in (X.index, X.sample(frac=0.6, random_state=0).index):
        selector = select(X.loc[rows], y[rows], max_features=20)
        assert selector.selected_[0] == "a"
        assert len(selector.selected_) == 9
        assert "identifiers or free text: 'row', 'name', 'comment'" in notes(selector)
        assert "Likely leak: 'row' looks like a row number" in notes(selector)
    assert select(X, y, required="row").selected_[0] == "row"
    assert "leak" not in notes(select(data[0].assign(row=range(500)), data[1]))


@pytest.mark.parametrize("cells", [["<0.5", "pending"], ["1,234", "12%"]])
def test_a_few_words_among_numbers_are_an_error(data, cells):
    X, y = data
    X["b"] = [*cells, *X["b"].round(1)[2:]]
    with pytest.raises(ValueError, match=f"Column 'b' holds numbers.*'{cells[0]}', '{cells[1]}'"):
        select(X, y)
    assert select(X, y, missing_values={"b": cells}).selected_ == ["a", "b", "c"]


def test_numbers_with_a_very_common_word_are_still_not_categories(data):
    X, y = data
    X["b"] = X["b"].round(2).astype(object).mask(X["b"] < 0.5, "not detected")
    with pytest.raises(ValueError, match=r"Column 'b' holds numbers.*'not detected'"):
        select(X, y)


@pytest.mark.parametrize("code", [999, -99])
def test_codes_for_missing_are_pointed_out_and_can_be_declared(data, code):
    X, y = data
    coded, blank = (X.assign(a=X["a"].mask(X.index % 20 == 0, cell)) for cell in (code, np.nan))
    assert f"The value {code} piles up far from the rest in 'a'" in notes(select(coded, y))
    expected = select(blank, y).predict_proba(blank)
    for declared in ([code], {"a": code}, str(code)):
        selector = select(coded, y, missing_values=declared)
        assert not selector.notes_
        np.testing.assert_allclose(selector.predict_proba(coded), expected)


def test_one_wild_value_is_pointed_out():
    X, y = planted(rows=2000)
    X.loc[1003, "a"] = 123456.7
    assert "The value 123456.7 lies far from the rest in 'a'" in notes(select(X, y))
    assert select(X, y, missing_values={"a": 123456.7}).selected_ == ["a", "b", "c"]


def test_ordinary_counts_and_real_data_raise_no_notes(data, cancer):
    X, y = data
    rng = np.random.default_rng(0)
    X = X.assign(count=rng.poisson(2, 500), age=rng.integers(18, 90, 500), flag=X["c"] > 1)
    assert not select(X, y).notes_
    assert not select(cancer.X, cancer.y, max_features=30).notes_


def test_numbers_can_be_declared_as_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"site": rng.integers(1, 6, 600), "x": rng.normal(size=600)})
    y = rng.random(600) < np.where(X["site"] == 3, 0.7, 0.1)
    assert select(X, y, curves=False).selected_ == []
    selector = select(X, y, categorical=["site"], curves=False)
    assert selector.selected_ == ["site"]
    assert selector.predict(pd.DataFrame({"site": [3.0, 4.0]})).tolist() == [True, False]


TIMES = {
    "naive": lambda days: pd.Timestamp("2020-01-01") + days,
    "zoned": lambda days: pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + days,
    "seconds": lambda days: (pd.Timestamp("2020-01-01") + days).astype("datetime64[s]"),
    "dates": lambda days: (pd.Timestamp("2020-01-01") + days).dt.date,
    "text": lambda days: (pd.Timestamp("2020-01-01") + days).dt.strftime("%Y-%m-%d"),
    "day first": lambda days: (pd.Timestamp("2020-01-01") + days).dt.strftime("%d.%m.%Y"),
    "month first": lambda days: (pd.Timestamp("2020-01-01") + days).dt.strftime("%m/%d/%Y"),
    "month names": lambda days: (pd.Timestamp("2020-01-01") + days).dt.strftime("%d %b %Y"),
    "periods": lambda days: (pd.Timestamp("2020-01-01") + days).dt.to_period("D"),
    "arrow": lambda days: (pd.Timestamp("2020-01-01") + days).astype("timestamp[us][pyarrow]"),
    "durations": lambda days: days,
    "duration objects": lambda days: days.astype(object),
}


@pytest.mark.parametrize("kind", TIMES)
def test_dates_and_durations_are_ordered_numbers(data, kind):
    X, y = data
    X["a"] = (X["a"] * 30).round().mask(X.index < 5)
    dated = X.assign(a=TIMES[kind](pd.to_timedelta(X["a"], unit="D")))
    expected = select(X, y).predict_proba(X)
    np.testing.assert_allclose(select(dated, y).predict_proba(dated), expected, atol=1e-3)


def test_times_of_day_and_ordered_categories_keep_their_order():
    grade = pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"at": [datetime.time(6), datetime.time(18)], "grade": grade})
    values = learn_table(frame.assign(typed=["6:00", "18:00:00"])).values
    np.testing.assert_array_equal(values, [[0.25, 0.75], [2, 0], [0.25, 0.75]])


def test_ambiguous_dates_are_an_error(data):
    X, y = data
    with pytest.raises(ValueError, match=r"Column 'seen' holds dates.*'01/02/2024'"):
        select(X.assign(seen=["01/02/2024", "03/04/2024"] * 250), y)


def test_constant_and_empty_columns_score_zero_and_rank_last(data):
    X, y = data
    X = X.assign(flat=3.3, empty=np.nan, word="x", nothing=None)
    selector = select(X, y, max_features=13)
    assert len(selector.selected_) == 9
    assert not selector.scores_[9:].any()
    assert selector.ranking_[9:].min() > selector.ranking_[:9].max()
    assert selector.path_.notna().all(axis=None)
    assert "constant or empty: 'flat', 'empty', 'word', 'nothing'" in notes(selector)
    assert select(X.iloc[:, 9:], y).stop_reason_ == "exhausted"


@pytest.mark.parametrize("kind", ["number", "text", "missing", "code"])
def test_a_column_that_gives_the_target_away_is_picked_and_pointed_out(data, kind):
    X, y = data
    y = y.mask((y == "well") & (X["a"] > -0.5), "fair")
    X["leak"] = {
        "number": (y == "ill") + 0.01 * X["noise0"],
        "text": y,
        "missing": X["noise0"].where(y == "ill"),
        "code": y.map({"fair": 0, "ill": 1, "well": 2}),
    }[kind]
    selector = select(X, y, focus="ill", max_features=3)
    assert selector.selected_[0] == "leak"
    assert "Likely leak: 'leak'" in notes(selector)
    assert np.isfinite(selector.path_.iloc[:, 1:]).all(axis=None)
    assert np.isfinite(selector.predict_interval(X)).all()
    assert ((selector.predict(X) == "ill") == (y == "ill")).all()


def test_infinite_values_name_their_column(data):
    X, y = data
    selector = select(X, y)
    X.loc[3, "b"] = -np.inf
    for call in (lambda: select(X, y), lambda: selector.predict(X)):
        with pytest.raises(ValueError, match="infinite values in 'b'"):
            call()


def test_wild_new_values_give_finite_answers(data):
    X, y = data
    selector = select(X, y)
    wild = X[:2].assign(a=[1e300, -1e300])
    with pytest.warns(UserWarning, match="far outside .* in 'a'"):
        assert np.isfinite(selector.predict_proba(wild)).all()
        np.testing.assert_allclose(selector.predict_interval(wild), [[1, 1], [0, 0]], atol=1e-9)


def test_the_focus_defaults_to_the_rarest_class_and_is_named(data):
    selector = select(*data)
    count = (data[1] == "ill").sum()
    assert (selector.focus_, selector.focus_count_) == ("ill", count)
    assert f"'ill' ({count} rows)" in selector.summary()


@pytest.mark.parametrize(
    ("change", "parameters", "message"),
    [
        (lambda y: y, {"focus": "Ill"}, "labels are 'ill', 'well'. The nearest is 'ill'"),
        (lambda y: ["well"] * 500, {}, "one class only, 'well'"),
        (lambda y: ["odd"] * 2 + list(y[2:]), {}, "'odd' has too few rows: 2"),
        (lambda y: np.linspace(0, 1, 500), {}, "continuous.*fsrmrmr"),
        (lambda y: np.arange(500), {}, "500 classes.*limit is 100.*fsrmrmr"),
        (lambda y: np.random.default_rng(0).poisson(50, 500), {}, "continuous.*fsrmrmr"),
        (lambda y: 20 + np.arange(500) % 60, {}, "looks continuous.*fsrmrmr"),
        (lambda y: y.to_numpy()[1:], {}, "X has 500 rows, but y has 499"),
        (lambda y: pd.get_dummies(y), {}, "one value a row"),
        (lambda y: y, {"sample_weight": [-1] * 500}, "sample weight must be"),
        (lambda y: y, {"groups": [None] * 500}, "groups is missing in 500 rows"),
        (lambda y: y, {"categorical": ["z"]}, "categorical names 'z'"),
    ],
)
def test_bad_targets_name_their_cause(data, change, parameters, message):
    with pytest.raises(ValueError, match=message):
        select(data[0], change(data[1]), **parameters)


def test_bad_tables_name_their_cause(data):
    X, y = data
    with pytest.raises(ValueError, match="labels repeat: 'a'"):
        select(X.rename(columns={"b": "a"}), y)
    with pytest.raises(TypeError, match="Column 'b' holds lists"):
        select(X.assign(b=[[1]] * 500), y)
    with pytest.raises(TypeError, match="Sparse data"):
        select(sparse.csr_array(X), y)


def test_tables_past_the_limits_are_refused():
    with pytest.raises(ValueError, match=r"100,001 columns.*100,000"):
        select(np.zeros((6, 100_001)), [0, 1] * 3)
    with pytest.raises(ValueError, match=r"10,000,001 rows.*10,000,000"):
        select(np.zeros((10_000_001, 1), np.int8), np.arange(10_000_001) % 2)
    X = pd.DataFrame({"place": [f"p{k % 10_001}" for k in range(30_003)]})
    with pytest.raises(ValueError, match=r"10,001 levels.*10,000"):
        select(X, np.arange(len(X)) % 2)


def test_new_data_goes_by_name_and_needs_only_the_selected_columns(mixed):
    X, y = mixed
    selector = select(X, y)
    expected = selector.predict_proba(X)
    for new in (X.iloc[:, ::-1], X.assign(extra=np.inf, noise0="junk"), X[["b", "c", "a"]]):
        np.testing.assert_array_equal(selector.predict_proba(new), expected)
    np.testing.assert_allclose(selector.predict_proba(pl.from_pandas(X[["a", "b", "c"]])), expected)
    with pytest.raises(ValueError, match="lacks columns that the model uses: 'b'"):
        selector.predict(X.drop(columns="b"))


def test_fast_encoding_equals_plain_standardising_and_the_encoding_of_new_rows(mixed):
    X, _ = mixed
    table, rows = learn_table(X), np.arange(0, 500, 2)
    encoding, fast = fit_encoding(table, rows, np.ones(250), np.ones(9, bool))
    np.testing.assert_allclose(encoding.encode(table.values[:, rows]), fast, atol=1e-5)
    columns, X = dict(zip(encoding.names(), fast[1:], strict=True)), X.iloc[rows]
    high = (X["b"] == "high").astype(float).mask(X["b"].isna())
    for name, plain in {
        "a": (X["a"] - X["a"].mean()) / X["a"].std(ddof=0),
        "a is missing": X["a"].isna() - X["a"].isna().mean(),
        "b = high": high - high.mean(),
    }.items():
        np.testing.assert_allclose(columns[name], plain.fillna(0), atol=1e-5)


@pytest.mark.parametrize("seed", range(40))
def test_random_awkward_tables_give_finite_results(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([12, 40, 300]))
    y = np.concatenate([[0, 0, 0, 1], rng.integers(rng.integers(2, 6), size=n - 4)])
    makers = [
        lambda: rng.standard_cauchy(n) ** 3,
        lambda: rng.choice(list("abcde"), n),
        lambda: rng.random(n) < 0.02,
        lambda: y + 1e-9 * rng.normal(size=n),
        lambda: np.full(n, 7),
        lambda: pd.to_datetime(rng.integers(10**9, size=n), unit="s"),
    ]
    X = pd.DataFrame({j: makers[rng.integers(6)]() for j in range(rng.integers(1, 16))})
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0.3, 0.95], X.shape[1]))
    make = tfs.TargetFocusedSelector.paper if seed % 2 else tfs.TargetFocusedSelector
    weights = rng.lognormal(size=n) if seed % 3 else None
    selector = make(0, max_features=6, random_state=seed).fit(X, y, sample_weight=weights)
    assert np.isfinite(selector.path_.iloc[:, 1:]).all(axis=None)
    np.testing.assert_allclose(selector.predict_proba(X).sum(axis=1), 1)
    low, high = selector.predict_interval(X).T
    assert ((low >= 0) & (low <= high) & (high <= 1)).all()
