import io
import pickle
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tfs_toolkit.charts.information import matrix_chart, redundancy_chart

HOSTILE = "</script><b>$x$ & 'y'"


def words(chart):
    """The text in the chart as it is drawn."""
    chart.save(svg := io.StringIO(), format="svg")
    return [unescape(text) for text in re.findall(r">([^<>]+)</text>", svg.getvalue())]


def tables(chart):
    return [pd.DataFrame(rows) for rows in chart.to_dict()["datasets"].values()]


def pair(n):
    x, noise = np.random.default_rng(0).normal(size=(2, n))
    return x, np.sin(2 * x) + 0.3 * noise


def test_relevance_is_drawn_against_redundancy():
    cars = tfs.datasets.load("cars")
    result = tfs.fsrmrmr(cars.X, cars.y)
    [data] = tables(chart := result.chart("redundancy"))
    figures = ["relevance", "redundancy"]
    np.testing.assert_allclose(data[figures], result.to_frame()[figures], atol=1e-4)
    assert {"1. Displacement", "2. Model_Year", "Relevance (nats)"} <= set(words(chart))
    assert "2. Model_Year" in words(tfs.MRMRSelector().fit(cars.X, cars.y).chart("redundancy"))
    with pytest.raises(ValueError, match='"scores" or "redundancy"'):
        result.chart("bars")


def test_a_ranking_with_no_dependence_says_so():
    X = np.random.default_rng(0).normal(size=(300, 4))
    chart = tfs.fsrmrmr(X[:, :3], X[:, 3]).chart("redundancy")
    assert any("no dependence: 3" in text for text in words(chart))


def test_a_ranking_of_20000_features_stays_small():
    figures = np.random.default_rng(0).random((20_000, 2))
    ranking = pd.DataFrame(figures, columns=["relevance", "redundancy"]).reset_index(
        names="feature"
    )
    chart = redundancy_chart(ranking)
    assert len(chart.to_json(indent=None)) < 50_000
    assert any("200 of 20,000" in text for text in words(chart))


def test_the_heat_map_holds_every_pair_but_the_diagonal():
    matrix = tfs.mutual_information_matrix(tfs.datasets.load("cars").X)
    [data] = tables(matrix.chart())
    assert len(data) == 7 * 6
    np.testing.assert_allclose(data["nats"], matrix.to_numpy()[data["i"], data["j"]], atol=1e-4)
    assert words(matrix.chart()).count("Horsepower") == 2


def test_a_large_matrix_keeps_its_strongest_pairs():
    values = 5 * np.eye(2000)
    values[1500, 1999] = values[1999, 1500] = 1
    chart = matrix_chart(pd.DataFrame(values).add_prefix("x"))
    assert {"x1500", "x1999"} <= set(words(chart))
    assert len(chart.to_json(indent=None)) < 50_000


def test_the_partitions_dots_are_a_histogram_and_its_cells_are_the_results():
    x, y = pair(2000)
    result = tfs.adaptive_partition(pd.Series(x, name="dose"), y)
    cells, counts = sorted(tables(result.chart()), key=lambda table: "rows" in table)
    np.testing.assert_allclose(cells[result.columns], result)
    expected, *edges = np.histogram2d(x, y, bins=32)
    found, *_ = np.histogram2d(counts["x"], counts["y"], bins=edges, weights=counts["rows"])
    np.testing.assert_array_equal(found, expected)
    assert not np.isin(counts[["x", "y"]], [x, y]).any()
    assert "dose" in words(result.chart())


def test_a_partition_of_a_million_rows_stays_small():
    result = tfs.adaptive_partition(*pair(1_000_000))
    assert len(result) > 5000
    assert len(result.chart().to_json(indent=None)) < 300_000
    assert len(result._repr_html_()) < 600_000
    assert len(pickle.dumps(result)) < 1_000_000


@pytest.mark.parametrize(
    ("dress", "label"),
    [
        (lambda x: pd.cut(x, 3, labels=["low", "mid", "high"]), "mid"),
        (lambda x: (x > 0).map({True: "yes", False: "no"}), "yes"),
        (lambda x: pd.Timestamp("2020-07-01") + pd.to_timedelta(20 * x, "D"), "2020-0"),
        (lambda x: pd.to_timedelta(x, "D"), "x (days)"),
        (lambda x: (20 * x).round().map("level {}".format), "The first 30 of"),
        (lambda x: 1e300 * x, "e+300"),
        (lambda x: 0 * x + 7, "7.0"),
        (lambda x: np.nan * x, "Adaptive partition"),
    ],
)
@pytest.mark.parametrize("use_missing", [False, True])
def test_every_kind_of_column_is_drawn_with_or_without_its_missing_values(
    dress, label, use_missing
):
    x, y = pair(1000)
    x = dress(pd.Series(x)).mask(y > 1)
    chart = tfs.adaptive_partition(x, y, use_missing=use_missing).chart()
    text = " ".join(words(chart))
    assert label in text
    if "first 30" not in label:
        rows = sum(table["rows"].sum() for table in tables(chart) if "rows" in table)
        assert rows == (len(x) if use_missing else x.count())
        assert ("then missing values" in text) == use_missing


def test_a_rare_level_is_not_named_in_the_partitions_chart():
    chart = tfs.adaptive_partition(["common"] * 99 + ["Ann Lee"], np.arange(100)).chart()
    assert "common" in words(chart)
    assert "Ann Lee" not in chart.to_json()


def test_results_show_themselves_and_are_still_frames():
    X = pd.DataFrame(np.column_stack(pair(300)), columns=[HOSTILE, ("a", 1)])
    for result in (tfs.mutual_information_matrix(X), tfs.adaptive_partition(*X.to_numpy().T)):
        html = result._repr_html_()
        assert "<table" in html
        assert "<img" in html
        assert "<b>" not in html
        assert type(result.head(1)) is type(2 * result) is pd.DataFrame
        assert pickle.loads(pickle.dumps(result))._repr_html_().count("<img") == 1


def test_names_cannot_end_a_saved_pages_script():
    x, y = pair(500)
    X = pd.DataFrame({HOSTILE: x, "kind": np.where(x > 0, HOSTILE, "other")})
    for chart in (
        tfs.fsrmrmr(X, y).chart("redundancy"),
        tfs.mutual_information_matrix(X).chart(),
        tfs.adaptive_partition(X[HOSTILE], X["kind"]).chart(),
    ):
        assert "</" not in chart.to_json()
        assert any(HOSTILE in text for text in words(chart))
