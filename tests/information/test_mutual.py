"""The estimator: against the truth, against a plain version, and its invariances."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

import tfs_toolkit as tfs
from benchmarks.quality import gaussian_error
from tfs_toolkit.information.binning import Weights, bin_table
from tfs_toolkit.information.grid import Estimator
from tfs_toolkit.information.partition import against
from tfs_toolkit.tables.table import learn_table


def gaussians(rho, n, seed):
    x, e = np.random.default_rng(seed).normal(size=(2, n))
    return x, rho * x + np.sqrt(1 - rho**2) * e


@pytest.mark.parametrize("rho", np.arange(10) / 10)
def test_gaussians_are_within_a_hundredth_of_a_nat(rho):
    assert abs(gaussian_error(rho)) < 0.01


@pytest.mark.parametrize(("n", "levels"), [(4, 2), (30, 5), (300, 100), (5000, 700)])
def test_a_category_with_itself_is_its_entropy(n, levels):
    x = pd.Series(np.random.default_rng(1).integers(levels, size=n)).map("level {}".format)
    assert tfs.mutual_information(x, x) == pytest.approx(stats.entropy(x.value_counts()))


def test_two_dependent_categories_use_their_weighted_contingency_table():
    rng = np.random.default_rng(0)
    x, counts = rng.integers(6, size=900), rng.integers(1, 4, 900)
    y = (x + rng.integers(3, size=900)) % 7
    ours = tfs.mutual_information(x, y, categorical=["x", "y"], weights=counts)
    assert ours == pytest.approx(mutual_info_score(x.repeat(counts), y.repeat(counts)), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", ["U", "circle", "checkerboard"])
def test_shapes_that_correlation_misses_are_found(shape, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-1, 1, (2, 4000))
    if shape == "U":
        y = x**2 + 0.1 * y
    elif shape == "circle":
        x, y = np.cos(np.pi * x) + 0.05 * y, np.sin(np.pi * x)
    else:
        y = np.where((np.floor(2 * x) + np.floor(2 * y)) % 2, y, -y)
    assert abs(np.corrcoef(x, y)[0, 1]) < 0.3
    assert tfs.mutual_information(x, y) > 0.5


@pytest.mark.parametrize("periods", [4, 8, 12, 20])
@pytest.mark.parametrize("wave", [np.sin, np.cos])
def test_a_season_is_found_along_either_side(wave, periods):
    rng = np.random.default_rng(periods)
    for time in (rng.uniform(0, periods, 3000), np.arange(3000) * periods / 3000):
        level = wave(2 * np.pi * time)
        y = level + rng.normal(size=3000)
        truth = np.log(1.5) / 2  # at most, and very nearly: y has variance 1.5, of which 1 is noise
        assert tfs.mutual_information(time, y) == pytest.approx(truth, abs=0.05)
        assert tfs.mutual_information(y, time) == tfs.mutual_information(time, y)
        assert tfs.adaptive_partition(time, y)["share"].sum() == pytest.approx(1)
        assert tfs.mutual_information(time, level > 0) > 0.5  # of log 2


@pytest.mark.parametrize("periods", [8, 20])
def test_a_season_is_not_lost_when_the_first_cuts_find_a_part_of_it(periods):
    rng = np.random.default_rng(0)
    for time in rng.uniform(0, periods, (100, 3000)):
        season = np.sin(2 * np.pi * time) + 0.1 * rng.normal(size=3000)
        assert tfs.mutual_information(time, season) > 0.5


@pytest.mark.parametrize("squares", [8, 12, 16])
def test_a_fine_chequerboard_holds_most_of_its_one_bit(squares):
    x, y = np.random.default_rng(0).uniform(0, squares, (2, 20_000))
    black = (x // 1 + y // 1) % 2 == 0
    assert 2 / 3 < tfs.mutual_information(x[black], y[black]) / np.log(2) < 1


@pytest.mark.parametrize("n", [100, 3000])
def test_the_finer_tests_leave_independent_numbers_at_zero(n):
    matrix = tfs.mutual_information_matrix(np.random.default_rng(0).normal(size=(n, 60)))
    pairs = matrix.to_numpy()[np.triu_indices(60, 1)]
    assert (pairs > 0).mean() < 0.02
    assert pairs.mean() < 0.2 / n


KINDS = {
    "number": lambda rng, n: rng.normal(size=n),
    "count": lambda rng, n: rng.poisson(0.1, n),
    "rare": lambda rng, n: rng.random(n) < 0.02,
    "few": lambda rng, n: pd.Categorical(rng.integers(4, size=n)),
    "many": lambda rng, n: pd.Categorical(rng.zipf(1.4, n) % 300),
}


@pytest.mark.parametrize("n", [60, 1000])
@pytest.mark.parametrize("second", KINDS)
@pytest.mark.parametrize("first", KINDS)
def test_the_test_is_valid_even_for_sparse_tables(first, second, n):
    rng = np.random.default_rng(0)
    columns = [
        *(KINDS[first](rng, n) for _ in range(30)),
        *(KINDS[second](rng, n) for _ in range(20)),
    ]
    data = bin_table(learn_table(pd.DataFrame(dict(enumerate(columns)))), False)
    estimator = Estimator(data, Weights.of(np.ones(n)), True)
    information, z = np.hstack([against(estimator, np.arange(30), j) for j in range(30, 50)])
    assert (information > 0).mean() < 0.05
    assert z.max() < stats.norm.isf(1e-4)


def plain_bins(values):
    if len(np.unique(values)) <= 256:
        return np.unique(values, return_inverse=True)[1]
    middles = stats.rankdata(values) - 0.5
    return np.unique(np.floor(middles * 256 / len(values)), return_inverse=True)[1]


@pytest.mark.parametrize("n", [3, 256, 257, 999, 30_001])
@pytest.mark.parametrize("digits", [0, 2, 12])
def test_binning_equals_cutting_the_ranks(n, digits):
    rng = np.random.default_rng(0)
    values = (rng.standard_cauchy(n) * (rng.random(n) < 0.7)).round(digits)
    binned = bin_table(learn_table(pd.DataFrame([*values, np.nan])), False)
    np.testing.assert_array_equal(binned.codes[0], [*plain_bins(values), binned.bins[0]])


def plain_information(x, y, lookahead):
    """Darbellay and Vajda's recursion on the rows themselves, for a pair known to be dependent."""

    def cut(side, low, high, depth):
        if depth == 0 or high - low < 2:
            return [(low, high)]
        below = np.array([((side >= low) & (side < edge)).sum() for edge in range(low, high + 1)])
        middle = low + 1 + np.abs(below[1:-1] - below[-1] / 2).argmin()
        return cut(side, low, middle, depth - 1) + cut(side, middle, high, depth - 1)

    def shares(xs, ys):
        in_x, in_y = (x >= xs[0]) & (x < xs[1]), (y >= ys[0]) & (y < ys[1])
        return (in_x & in_y).mean(), in_x.mean() * in_y.mean()

    def visit(xs, ys):
        joint, product = shares(xs, ys)
        if not joint:
            return 0
        halves = [(a, b) for a in cut(x, *xs, 1) for b in cut(y, *ys, 1)]
        for depth in (1, 2) if lookahead else (1,):
            parts = np.array([shares(a, b) for a in cut(x, *xs, depth) for b in cut(y, *ys, depth)])
            observed, expected = len(x) * parts[:, 0], len(x) * parts[:, 1] * joint / product
            if len(parts) > 1 and stats.chisquare(observed, expected).pvalue < 0.05:
                return sum(visit(*half) for half in halves)
        return joint * np.log(joint / product)

    return visit((0, x.max() + 1), (0, y.max() + 1))


@pytest.mark.parametrize("lookahead", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_equals_the_plain_recursion(seed, lookahead):
    x, y = gaussians(0.85, 700, seed)
    x, y = (x.round(1), y.clip(0)) if seed % 2 else (x, y)
    plain = plain_information(plain_bins(x), plain_bins(y), lookahead)
    assert tfs.mutual_information(x, y, lookahead=lookahead) == pytest.approx(plain)


@pytest.mark.parametrize("seed", range(60))
def test_invariances(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([5, 80, 1500]))

    def dress(values):
        kind = rng.integers(4)
        column = pd.Series([values, values.round(), values.clip(0), np.floor(2 * values) % 5][kind])
        column = column.mask(rng.random(n) < rng.choice([0, 0.3]) * (1 + (values > 0)))
        return column.map("level {}".format, na_action="ignore") if kind == 3 else column

    def disguise(column):
        if column.dtype.kind == "f":
            return np.exp(column) * 1e30 if seed % 2 else column**3 + 7
        return column.map({level: f"name {rng.random()}" for level in column.dropna().unique()})

    x, y = map(dress, gaussians(rng.random(), n, seed))
    w = pd.Series(rng.lognormal(size=n) if seed % 3 else np.ones(n))
    options = {"use_missing": rng.random() < 0.5, "lookahead": rng.random() < 0.5}

    def information(x, y, w):
        return tfs.mutual_information(x, y, weights=w, **options)

    expected = pytest.approx(information(x, y, w), abs=1e-9)
    assert information(x, y, w) >= 0
    assert information(y, x, w) == expected
    assert information(disguise(x), disguise(y), w) == expected
    assert information(x, y, w * 1234.5) == expected
    order = rng.permutation(n)
    assert information(x[order], y[order], w[order]) == expected
    more = (pd.concat([a, b], ignore_index=True) for a, b in [(x, x[::-1]), (y, y), (w, 0 * w)])
    assert information(*more) == expected

    cells = tfs.adaptive_partition(x, y, weights=w, **options)
    assert cells["nats"].sum() == expected
    assert cells.empty or cells["share"].sum() == pytest.approx(1)


def test_missing_values_are_deleted_pairwise_or_given_a_bin():
    x, y = gaussians(0.8, 250, 0)
    holes = np.where(np.arange(250) % 3, x, np.nan)
    seen = ~np.isnan(holes)
    assert tfs.mutual_information(holes, y) == pytest.approx(
        tfs.mutual_information(x[seen], y[seen])
    )

    noise = np.where(y > 0, np.random.default_rng(1).normal(size=250), np.nan)
    assert tfs.mutual_information(noise, y > 0) == 0
    found = tfs.mutual_information(noise, y > 0, use_missing=True)
    assert found == pytest.approx(stats.entropy(np.bincount(y > 0)))


def test_a_few_heavy_rows_are_not_taken_for_many():
    found = []
    for seed in range(200):
        weights = np.where(np.arange(1000) < 20, 500, 1)
        found.append(tfs.mutual_information(*gaussians(0, 1000, seed), weights=weights))
    assert np.mean(np.array(found) > 0) < 0.05


def test_the_partition_can_be_drawn_over_the_points():
    x, y = gaussians(0.8, 2000, 0)
    cells = tfs.adaptive_partition(x, y)
    area = ((cells.x_high - cells.x_low) * (cells.y_high - cells.y_low)).sum()
    assert len(cells) > 16
    assert area == pytest.approx(np.ptp(x) * np.ptp(y))
    for cell in cells.itertuples():
        inside = (cell.x_low <= x) & (x <= cell.x_high) & (cell.y_low <= y) & (y <= cell.y_high)
        assert inside.mean() == pytest.approx(cell.share)


def test_the_matrix_holds_every_pair():
    X = tfs.datasets.load("cars").X
    matrix = tfs.mutual_information_matrix(X)
    for a in X:
        assert matrix[a].to_dict() == pytest.approx(
            {b: tfs.mutual_information(X[a], X[b]) for b in X}
        )


def test_vectors_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="3 rows, but y has 2"):
        tfs.mutual_information([1, 2, 3], [1, 2])
    with pytest.raises(ValueError, match="different pandas indexes"):
        tfs.mutual_information(pd.Series([1, 2]), pd.Series([1, 2], [1, 0]))
