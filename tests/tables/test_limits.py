"""Past a limit, every entry point refuses before it takes the memory."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.helpers import ward
from tfs_toolkit.cli import main
from tfs_toolkit.tables import limits
from tfs_toolkit.tables.curves import fit_curves
from tfs_toolkit.tables.encoding import fit_encoding
from tfs_toolkit.tables.footprint import check_model, encoded_width
from tfs_toolkit.tables.table import learn_table

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_every_entry_point_refuses_under_a_cap_on_memory(tmp_path):
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("past_limits.py")],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    *answers, (_, _, capped) = json.loads(done.stdout)
    assert capped.startswith("MemoryError")
    assert len(answers) > 70
    assert not [
        (name, answer)
        for name, said, answer in answers
        if not (answer.startswith("ValueError") and said in answer and "limit" in answer)
    ]


def test_the_limits_themselves_are_allowed():
    limits.check_shape("X", 10_000_000, 100)
    check_model(200_000, 1000, 11)
    with pytest.raises(ValueError, match="10,010 weights"):
        check_model(9, 1001, 11)
    with pytest.raises(ValueError, match=r"a row and a weight \(200,001 x 10,000\)"):
        check_model(200_001, 1000, 11)
    rows = np.arange(30_000)
    X = pd.DataFrame({"place": pd.Categorical(rows % 10_000)})
    assert tfs.fscmrmr(X, rows % 100).scores[0] > 0


def test_new_rows_have_no_limit(data, monkeypatch):
    selector = tfs.MRMRSelector(1).fit(*data)
    monkeypatch.setattr(limits, "MAX_ROWS", 499)
    assert len(selector.transform(data[0])) == 500
    with pytest.raises(ValueError, match="500 rows"):
        selector.fit(*data)


def test_the_counted_width_is_the_encoded_one():
    table = learn_table(ward(300)[0].assign(insured=["yes", "no"] * 150))
    rows, weights, usable = np.arange(300), np.ones(300), np.array(table.labels) != "age"
    curves = fit_curves(table, rows, weights, usable)
    for curved in (False, True):
        layout = usable, curves if curved else None
        _, columns = fit_encoding(table, rows, weights, *layout, for_search=True)
        assert encoded_width(table, usable, curved) == len(columns) - 2  # the ones and zeros


def test_the_page_states_every_limit():
    page = (ROOT / "book/reference/limits.md").read_text("utf-8")
    spelt = {"MAX_FILE_BYTES": f"{limits.MAX_FILE_BYTES / 1e9:g} GB"}
    spelt["MAX_MAGNITUDE"] = f"{limits.MAX_MAGNITUDE:g}".replace("+", "")
    for name, value in vars(limits).items():
        if name.startswith("MAX_"):
            assert f"| {spelt.get(name, f'{value:,}')} " in page


def test_the_command_says_when_memory_runs_out(monkeypatch, capsys):
    monkeypatch.setattr(tfs.MRMRSelector, "fit", lambda *_, **__: np.empty(2**58))
    assert main(["rank", "cars"]) == 1
    assert "out of memory" in capsys.readouterr().err
