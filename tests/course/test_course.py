import os
from operator import attrgetter

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import tfs_toolkit as tfs
from tfs_toolkit import course
from tfs_toolkit.cli import main
from tfs_toolkit.course.screening import screening_study


def drawn(chart):
    assert "<svg" not in tfs.charts.image(chart)  # it renders, as an image
    return chart.data


def test_lines_and_bars_hold_every_cell_but_the_missing():
    table = pd.DataFrame({"a": [1.0, 2, np.nan], 7: [3, 4, 5]}, pd.Index([1, 2, 4], name="k"))
    for chart in (course.lines(table, "y", log="xy"), course.bars(table, "y")):
        assert drawn(chart).to_numpy().tolist() == [
            *([1, "a", 1], [2, "a", 2]),
            *([1, "7", 3], [2, "7", 4], [4, "7", 5]),
        ]
    assert drawn(course.bars(table["a"], "y"))["value"].tolist() == [1, 2]


def test_a_histogram_gives_each_column_its_own_shares():
    table = pd.DataFrame({"a": [0, 0, 0, 4], "b": [4, 3, np.nan, np.nan]})
    data = drawn(course.histogram(table, "x", bins=2))
    assert data["at"].tolist() == [1, 3, 1, 3] and data["value"].tolist() == [0.75, 0.25, 0, 1]


def test_after_start_a_bare_chart_shows_without_the_network(tmp_path):
    code = "import pandas as pd, tfs_toolkit as tfs\ntfs.course.start()"
    chart = "tfs.course.points(pd.DataFrame({'a.b': [1, 2], 'c': [3, 4]}), 'a.b', 'c')"
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [code, chart])))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert notebook.cells[0].outputs == []
    html = notebook.cells[1].outputs[0].data["text/html"]
    assert html.startswith("<img") and "http" not in html


def test_the_command_in_chapter_16_finds_what_the_clinic_was_made_from(tmp_path, capsys):
    course.write_clinic(file := tmp_path / "clinic.csv")
    options = ["--target", "outcome", "--focus", "relapse", "--groups", "patient"]
    options += ["--exclude", "rescue dose", "--missing-value", "999", "--format", "csv"]
    assert main(["select", str(file), *options]) == 0
    picks = {line.split(",")[1] for line in capsys.readouterr().out.splitlines()[1:]}
    assert picks == {"CRP", "age", "smoker", "albumin"}


@pytest.mark.skipif(not os.environ.get("TFS_NHANES_SOURCE"), reason="needs a copy of NHANES")
def test_the_stored_leak_is_what_the_code_gives(nhanes_cache, monkeypatch):
    monkeypatch.setenv("TFS_DATA", str(nhanes_cache))
    stored, fresh = course.osmolality_leak(), course.osmolality_leak(recompute=True)
    pd.testing.assert_frame_equal(stored, fresh, atol=0.005)


@pytest.mark.skipif(not os.environ.get("TFS_NHANES_SOURCE"), reason="needs a copy of NHANES")
def test_the_stored_screening_study_is_what_the_code_gives(nhanes_cache, monkeypatch):
    monkeypatch.setenv("TFS_DATA", str(nhanes_cache))
    stored, fresh = screening_study(), screening_study(recompute=True)
    tables = [lambda s: s.model.equation(), lambda s: s.evaluation.figures]
    tables += [attrgetter(f"validation.{name}") for name in ("figures", "subgroups", "differences")]
    for table in tables:
        pd.testing.assert_frame_equal(table(stored), table(fresh), atol=0.01)
    assert stored.substitutes["kept"].tolist() == pytest.approx(
        fresh.substitutes["kept"].tolist(), abs=0.01
    )
    assert stored.model.points().table.equals(fresh.model.points().table)
