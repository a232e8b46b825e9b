"""The stored replication is what today's code gives, and the docs quote it."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn

import tfs_toolkit as tfs
from benchmarks import targets
from tests.charts.test_path import drawn
from tfs_toolkit.experiments.claims import DATASETS
from tfs_toolkit.experiments.comparison import METRICS
from tfs_toolkit.experiments.experiment import KEYS
from tfs_toolkit.experiments.judges import JUDGES
from tfs_toolkit.experiments.readings import CHOICES, READINGS, run_readings
from tfs_toolkit.experiments.replicate import (
    READING_FEATURES,
    Settings,
    data_hash,
    experiment_on,
    methods_for,
)
from tfs_toolkit.experiments.replication import PAPER

PAGE = Path(__file__).parents[2] / "book/reference/replication.md"
with_nhanes = pytest.mark.skipif(
    not os.environ.get("TFS_NHANES_SOURCE"), reason="TFS_NHANES_SOURCE names no copy of NHANES."
)


@pytest.fixture(scope="module")
def stored():
    return tfs.course.replication()


def test_it_is_the_whole_replication_and_says_what_made_it(stored):
    assert stored.names == list(PAPER)
    assert stored.record["command"] == "tfs replicate --readings"
    assert Settings(**stored.record["settings"]) == Settings()
    assert {"tensorflow", "scikit-learn", "fastcan"} <= set(stored.record["versions"])
    longest = stored.runs.groupby(["dataset", "judge", "method", "split"])["features"].max()
    assert (longest.drop("half_cost", level="method") == 30).all()
    for (name, *_), splits in longest.groupby(["dataset", "judge", "method"]).size().items():
        assert splits == (5 if name.startswith("nhanes") else 10)
    sizes = stored.table(1).dropna()
    assert sizes["rows"].tolist() == sizes["paper_rows"].tolist()


@pytest.mark.parametrize(
    ("name", "methods"),
    [
        (
            "breast_cancer",
            ["default", "paper", "mi", "mrmr_miq", "lasso", "extra_trees", "fastcan"],
        ),
        ("satlog", ["default", "paper", "mrmr_mid"]),
        pytest.param("nhanes_diabetes_screening", ["default", "half_cost"], marks=with_nhanes),
        pytest.param("nhanes_heart", ["default"], marks=with_nhanes),
    ],
)
def test_a_slice_is_recomputed(stored, name, methods, nhanes_cache, monkeypatch):
    monkeypatch.setenv("TFS_DATA", str(nhanes_cache))
    data = tfs.datasets.load(name)
    assert data_hash(data) == stored.record["datasets"][name]["hash"]
    chosen = {method: methods_for(data, Settings())[method] for method in methods}
    # All 30 steps, since a panel's worth depends on the room left, and steps are measured together.
    fresh = experiment_on(data, Settings()).run(3, chosen, list(JUDGES), 30).query("features <= 5")
    old = fresh[KEYS].merge(stored[name].runs)
    assert len(old) == 14 * len(methods)
    assert list(map(list, old["added"])) == fresh["added"].tolist()
    same_trees = sklearn.__version__ == stored.record["versions"]["scikit-learn"]  # their bins vary
    old, fresh = (runs[(runs["judge"] != "trees") | same_trees] for runs in (old, fresh))
    np.testing.assert_allclose(old[list(METRICS)], fresh[list(METRICS)], atol=0.005)


def test_the_preset_is_the_most_charitable_reading(stored):
    best, preset = stored.readings().iloc[0], tfs.TargetFocusedSelector.paper().get_params()
    assert {name: preset[name] for name in CHOICES} == best[list(CHOICES)].to_dict()
    for name in DATASETS:
        alone = stored.reading(best.name, name).runs.query("method == 'paper'")
        in_full = alone[KEYS].merge(stored[name].runs)
        assert len(in_full) == READING_FEATURES * (3 if name.startswith("nhanes") else 10)
        assert list(map(list, alone["added"])) == list(map(list, in_full["added"]))
        curves = (runs.groupby("features")["f1"].mean() for runs in (alone, in_full))
        np.testing.assert_allclose(*curves, atol=0.005)


def test_a_slice_of_the_readings_is_recomputed(stored, cancer):
    assert stored.record["readings"] == json.loads(json.dumps(READINGS))
    methods = methods_for(cancer, Settings())
    fresh = run_readings(experiment_on(cancer, Settings()), 3, methods, READING_FEATURES)
    old = stored.reading_runs.query("dataset == 'breast_cancer' and split == 3")
    assert list(map(list, old["added"])) == fresh["added"].tolist()
    np.testing.assert_allclose(old[list(METRICS)], fresh[list(METRICS)], atol=0.005)


@pytest.mark.parametrize(
    ("number", "name", "words"),
    [(49, "satlog", "numbered 1 to 48"), (1, "nhanes_diabetes_screening", "has no readings")],
)
def test_a_reading_that_was_not_run_is_refused(stored, number, name, words):
    with pytest.raises(ValueError, match=words):
        stored.reading(number, name)


@pytest.mark.parametrize("number", range(1, 7))
def test_each_figure_is_drawn_for_both_models(stored, number, tmp_path):
    words = set(drawn(stored.figure(number), tmp_path).itertext())
    assert {"Judged by the paper's model", "Judged by the default model"} <= words
    panels = {"(a) paper", "(b) mrmr_miq", "(c) lasso", "(d) extra_trees"}
    assert (panels if number in (3, 6) else {"paper", "default", "lasso"}) <= words
    assert any(word.startswith(f"Figure {number}. ") for word in words)


def test_the_page_quotes_the_stored_results(stored):
    rows = [line for line in PAGE.read_text("utf-8").splitlines() if line.startswith("|")]

    def quoted(*cells):
        return any(all(cell in row for cell in cells) for row in rows)

    for claim, ours in zip(
        stored.claims().itertuples(), stored.claims("bayes").itertuples(), strict=True
    ):
        verdicts = claim.preset, claim.default, ours.preset, ours.default
        assert quoted(claim.claim, " | ".join(verdicts), claim.preset_evidence), claim.claim
    for claim in stored.multiverse().itertuples():
        assert quoted(claim.claim, f"| {claim.holds_under} | {claim.evidence}"), claim.claim
    for (judge, method), counts in stored.scoreboard().iterrows():
        assert quoted(f"`{judge}` | {method} | " + " | ".join(map(str, counts)))
    for title, table in targets.tables(stored).items():
        for name, cells in table.iterrows():
            assert quoted(name, *cells), (title, name)
    for name, f1 in pd.concat(map(stored.table, (2, 3))).xs(10, level="features").iterrows():
        assert name[1] == "trees" or quoted(" | ".join(map("{:.3f}".format, f1))), name
