"""The package as a whole: fresh processes, the wheel, and the examples in the docs."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def python(*arguments, cwd=ROOT, **environment):
    fresh = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=fresh | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_importing_is_silent_and_loads_nothing_heavy():
    script = """
import sys, tfs_toolkit as tfs
assert not {"tensorflow", "sklearn", "pandas", "altair"} & set(sys.modules)
from tfs_toolkit.cli import main
cars = tfs.datasets.load("cars")
tfs.fsrmrmr(cars.X, cars.y), tfs.mutual_information(cars.y, cars.y)
assert "sklearn" not in sys.modules
tfs.MRMRSelector().fit(cars.X, cars.y).chart()
tfs.course.replication().claims()
assert "tensorflow" not in sys.modules
"""
    done = python("-c", script)
    assert done.stdout == done.stderr == ""


def test_every_public_name_loads():
    script = """
import tfs_toolkit as tfs
assert {"charts", "evaluate"} < set(dir(tfs)) and not hasattr(tfs, "evalute")
assert all(getattr(tfs, name).__name__.endswith(name) for name in tfs.__all__)
"""
    python("-c", script)


def test_a_seed_repeats_in_another_process_quietly_and_leaves_global_state_alone():
    script = """
import pickle, random, warnings, numpy as np, tfs_toolkit as tfs
def state():
    return pickle.dumps((random.getstate(), np.random.get_state())), list(warnings.filters)
before = state()
data = tfs.datasets.load("breast_cancer")
X = data.X.assign(word=np.resize(list("abcde"), 569))
for options in ({}, {"optimizer": "adam", "adam_steps": 30, "cv": None}):
    selector = tfs.TargetFocusedSelector(max_features=3, random_state=1, progress=False, **options)
    print(selector.fit(X, data.y).summary())
selector.model_, selector.chart(), selector.predict_interval(X)
tfs.TargetFocusedSelector(progress=False).fit(X, data.y)
assert state() == before
"""
    first, second = (python("-c", script, PYTHONHASHSEED=seed) for seed in "12")
    assert first.stdout == second.stdout
    assert "worst" in first.stdout
    assert first.stderr == ""


def test_a_built_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", str(tmp_path))
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    script = """
import os, tfs_toolkit.cli as cli
assert os.path.samefile(os.path.dirname(cli.tfs.__file__), "tfs_toolkit")
for name in ("breast_cancer", "satlog"):
    assert cli.main(["select", name, "--chart", name + ".png"]) == 0
cli.tfs.write_report("report.html", cli.tfs.course.replication()["satlog"])
assert cli.tfs.datasets.load("cars") and cli.tfs.datasets.load("ionosphere")
assert len(cli.tfs.course.replication().names) == 5
assert len(cli.tfs.course.flights()) == 4000 and len(cli.tfs.course.osmolality_leak()) == 16
"""
    done = python("-c", script, cwd=tmp_path)
    assert "'malignant'" in done.stdout
    assert "'damp grey soil'" in done.stdout
    assert len(list(tmp_path.glob("*.png"))) == 2


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "book/reference/selector.md",
        "book/reference/mrmr.md",
        "book/reference/datasets.md",
        "book/reference/compare.md",
        "book/reference/evaluate.md",
        "book/reference/models.md",
        "book/reference/regression.md",
        "book/reference/charts.md",
        "book/reference/replication.md",
    ],
)
def test_the_examples_in_the_docs_run(page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks), names)
    assert {"selector", "result", "stored"} & set(names)
    assert "selector" not in names or names["selector"].selected_
