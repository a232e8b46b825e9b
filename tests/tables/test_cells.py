"""Spellings, missing codes, dates, percentages and prices, and targets."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline

import tfs_toolkit as tfs
from tests.helpers import notes, planted, select
from tfs_toolkit.tables import numbers
from tfs_toolkit.tables.table import learn_table, read_like

BOTH = [lambda **options: tfs.TargetFocusedSelector(cv=None, **options), tfs.MRMRSelector]


def learnt(cells, **options):
    return learn_table(pd.DataFrame({"x": cells}), **options)


@pytest.mark.parametrize("odd", [[], ["no call"], ["?", "Failed", "failed"]])
@pytest.mark.parametrize(
    "levels",
    [
        ["AA", "Aa", "aa"],
        ["A/A", "A/a", "a/a"],
        ["AABB", "AaBb", "aabb", "Aabb"],
        ["AB", "Ab", "aB", "ab"],
        ["CDE", "Cde", "cDe", "cde"],
        ["mM", "MM", "mm"],
        ["S", "s"],
        ["CDE", "Cde", "cde"],
        ["Wt/Wt", "Wt/wt", "wt/wt"],
    ],
)
def test_case_that_is_the_data_is_kept_whatever_else_the_column_holds(levels, odd):
    cells = levels * 10 + odd
    assert set(learnt(cells).columns[0].levels) >= set(levels)
    content = pd.DataFrame({"gene": cells, "x": 1}).to_csv(index=False).encode()
    assert tfs.read_table(content)["gene"].tolist()[: len(levels)] == levels


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes", "yes", "YES ", "yES"],
        ["No", "no"],
        ["M", "m"],
        ["Heart failure", "heart  failure", "Heart Failure", "HEART\u00a0FAILURE"],
        ["Type II", "type II"],
    ],
)
def test_one_word_is_one_level_even_alone_in_its_column(cells):
    assert learnt([cells[0], *cells]).columns[0].levels == (cells[0],)


def test_a_merge_is_noted_and_a_new_genotype_is_no_old_one(data):
    X, y = data
    X["b"] = np.where(X["b"] > 0, np.resize(["High", "high"], 500), "low")
    assert "taken for one level in 'b'" in notes(select(X, y))
    columns = learnt(["AA", "Aa", "Absent"]).columns
    new = read_like(pd.DataFrame({"x": ["aa", "ABSENT"]}), columns).values[0]
    np.testing.assert_array_equal(new, [np.nan, 2])


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (["Unknown", "UNKNOWN ", "yes"], "unknown"),
        (["999.0", " 999", "1"], 999),
        ([999, 999.0, 1], "999"),
        (["999%", "999 %", "1%"], 999),
        (["-99,0", "-99", "0,5"], -99),
        (np.float32([99.9, 99.9, 1]), 99.9),
        (pd.array([-1, -1, 1], "Int64"), "-1"),
        (pd.Categorical(["Refused", "refused", "no"]), "REFUSED"),
        (pd.to_datetime(["1900-01-01", "1900-01-01", "2020-01-01"]), "1900-01-01"),
    ],
)
def test_a_missing_code_matches_however_it_is_written(cells, code):
    assert np.isnan(learnt(cells, missing_values=[code]).values[0]).tolist() == [True, True, False]


def test_a_code_of_zero_is_not_false():
    assert learnt([True, False], missing_values=[0]).values.tolist() == [[1, 0]]


@pytest.mark.parametrize("make", BOTH)
def test_a_code_that_matches_nothing_is_reported(data, make):
    X, y = data
    X.loc[:9, "a"] = 999
    assert "No cell holds the missing code 99, 'n.a.'" in notes(
        make(missing_values=[999, 99, "n.a."]).fit(X, y)
    )
    assert "No cell of 'b' holds the missing code 999" in notes(
        make(missing_values={"b": 999}).fit(X, y)
    )
    assert "No cell" not in notes(make(missing_values=[999, np.nan]).fit(X, y))


DAYS = pd.Series(pd.date_range("2022-11-05", periods=150, freq="3D"))


@pytest.mark.parametrize(
    "form",
    [
        *("%d %b %Y", "%d %B %Y", "%d%b%Y", "%d%b%y", "%d-%b-%y", "%b %d, %Y", "%B %d %Y"),
        *("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%y-%m-%d", "%Y/%m/%d", "%Y-%b-%d", "%a, %d %b %Y"),
        *("%d%b%Y:%H:%M:%S", "%m/%d/%y %I:%M %p", "%d. %m. %Y"),
    ],
)
@pytest.mark.parametrize("case", [str, str.upper])
def test_dates_as_people_write_them(form, case):
    days = DAYS + pd.Timedelta(hours=15, minutes=30) * int("%M" in form)
    table = learnt(days.dt.strftime(form).map(case))
    np.testing.assert_allclose(table.values, learnt(days).values)
    first = pd.DataFrame({"x": [case(days[0].strftime(form))]})  # alone, it might be ambiguous
    assert read_like(first, table.columns).values[0, 0] == table.values[0, 0]


def test_forms_that_leave_no_doubt_may_be_mixed():
    typed = ["2024-01-31", "1st Sept 2024", "May 2nd, 2024", "Mar-24", "06/2024", "13/05/2024"]
    true = ["2024-01-31", "2024-09-01", "2024-05-02", "2024-03-01", "2024-06-01", "2024-05-13"]
    np.testing.assert_array_equal(learnt(typed).values, learnt(true).values)


@pytest.mark.parametrize(("first", "last"), [("1938", "2006"), ("1922", "1975")])
def test_two_digit_years_of_birth_keep_their_order(first, last):
    births = pd.Series(pd.date_range(first, last, freq="97D"))
    X = pd.DataFrame({"born": births.dt.strftime("%d/%m/%y")})
    np.testing.assert_array_equal(learn_table(X).values, learnt(births).values)
    assert "Two-digit years were read as" in tfs.fscmrmr(X, births > "1970").summary()


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["01/02/24", "03/04/24"], "01/02/24"),
        (["23-05-09", "23-06-14", "23-07-21"], "23-05-09"),
        (["13/05/2024", "14/05/2024", "05/13/2024"], "05/13/2024"),
        (["13/05/2024", "01/05/2024", "31/02/2024"], "31/02/2024"),
    ],
)
def test_dates_in_doubt_are_named(cells, named):
    with pytest.raises(ValueError, match=f"unreadable or ambiguous: '{named}'"):
        learnt(cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.5%", "-3 %", "0"], [12.5, -3, 0]),
        (["12,5 %", "0,25 %"], [12.5, 0.25]),
        (["$1,200.50", "-$5", "($7.25)", "$-2", "3"], [1200.5, -5, -7.25, -2, 3]),
        (["$1,200", "$950"], [1200, 950]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["1.200 €", "950 €"], [1200, 950]),
        (["1,200 USD", "3 USD"], [1200, 3]),
        (["£3", "£1,234,567"], [3, 1234567]),
        (["CHF 1'200.50", "CHF 3"], [1200.5, 3]),
    ],
)
def test_percentages_and_prices_are_numbers(cells, values):
    assert learnt(cells).values[0].tolist() == values
    content = pd.DataFrame({"x": cells, "y": "a"}).to_csv(index=False).encode()
    assert tfs.read_table(content)["x"].tolist() == values


@pytest.mark.parametrize(
    "cells", [["12%", "15%", "0.2"], ["$5", "$6", "€7"], ["1", "2", "1,3"], ["€3", "€1.200"]]
)
def test_a_number_on_another_scale_is_named(cells):
    with pytest.raises(ValueError, match=f"cannot be read as one: '{cells[-1]}'"):
        learnt(cells)


@pytest.mark.parametrize("make", BOTH)
@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_nullable_columns_pass_down_a_pipeline(data, make, backend):
    X, y = data
    X = X.assign(b=X["b"] > 0, c=X["c"].round()).convert_dtypes(dtype_backend=backend)
    X.iloc[::9] = pd.NA
    pipeline = make_pipeline(make(), SimpleImputer(), LogisticRegression()).fit(X, y)
    assert get_scorer("roc_auc")(pipeline, X, y) > 0.8
    X["b"] = X["b"].astype("string")
    imputed = make_pipeline(make(), SimpleImputer(strategy="most_frequent")).fit_transform(X, y)
    assert not pd.isna(imputed).any()


@pytest.mark.parametrize("make", BOTH)
def test_an_empty_selection_warns(data, make):
    X, y = data[0].iloc[:, :3], data[1]
    with pytest.warns(UserWarning, match="No features were selected"):
        assert make().fit_transform(X, y).shape == (500, 0)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("labels", [["well", "ill"], [1, 0]])
def test_classes_are_sorted_whatever_a_categoricals_order(data, labels, ordered):
    X, y = data
    y = pd.Series(pd.Categorical.from_codes((y == "ill") * 1, labels, ordered))
    for model in (select(X, y), tfs.VariationalClassifier().fit(X, y)):
        assert model.classes_.tolist() == sorted(labels)
        assert get_scorer("roc_auc")(model, X, y) > 0.9


@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        (["ill", "well", "999"], [999]),
        ([1, 0, 999], "999"),
        ([1, 0, "."], ["."]),
        (["ill", "well", "Unknown"], {"status": "unknown"}),
    ],
)
def test_missing_codes_apply_to_the_target(data, labels, codes):
    X, y = data
    y = pd.Series([labels[2 if i < 20 else k] for i, k in enumerate(y == "well")], name="status")
    selector = select(X, y, missing_values=codes)
    pd.testing.assert_frame_equal(selector.path_, select(X[20:], y[20:]).path_)
    assert selector.score(X, y) == selector.score(X[20:], y[20:]) > 0.8
    assert notes(selector) == "Rows left out because they have no target: 20."
    assert "no target: 20" in tfs.fscmrmr(X, y, missing_values=codes).summary()
    for judged in (selector, tfs.MRMRSelector(missing_values=codes)):
        assert tfs.evaluate(judged, X, y, cv=2, repeats=1).rows == 480
    options = {"methods": "default", "judges": "bayes", "max_features": 1, "cv": 2}
    assert tfs.compare(X, y, missing_values=codes, **options).focus == labels[0]


def test_a_coded_measurement_is_left_out_too(data):
    X, _ = data
    y = X["a"].round(1).mask(X.index < 20, -99)
    coded, clean = tfs.fsrmrmr(X, y, missing_values=[-99]), tfs.fsrmrmr(X[20:], y[20:])
    np.testing.assert_array_equal(coded.scores, clean.scores)


def test_a_code_that_is_also_a_class_says_so(data):
    with pytest.raises(ValueError, match="once 0 in missing_values is left out"):
        select(data[0], (data[1] == "ill") * 1, missing_values=[0])


def test_a_few_fractional_labels_are_classes(data):
    X, y = data
    halves = y.map({"ill": 1.5, "well": 0.5})
    assert select(X, halves).score(X, halves) > 0.8
    assert tfs.evaluate(tfs.MRMRSelector(), X, halves, cv=2, repeats=1).focus == 1.5
    assert select(X, halves.mask(X["b"] < -1, 0), focus=1.5).classes_.tolist() == [0, 0.5, 1.5]


@pytest.mark.parametrize("slip", ["ill.", "Pending", 11])
def test_a_class_of_one_row_is_pointed_out(slip):
    X, y = planted()
    y = pd.Series([slip, *y[1:]])
    for found in (select(X, y, focus="ill").notes_, tfs.fscmrmr(X, y).notes):
        assert found == [f"A class with only one row may be a slip: {slip!r}."]


def test_the_short_cut_for_usual_numbers_changes_nothing(monkeypatch):
    texts = ["0", "-12", "007", "1.5", "-0.25", "1234.50", "1.2345", "12345678901234567890"]
    quick = [numbers.parse_number(text)[:2] for text in texts]
    monkeypatch.setattr(numbers, "_USUAL", re.compile("never"))
    np.testing.assert_array_equal(quick, [numbers.parse_number(text)[:2] for text in texts])
