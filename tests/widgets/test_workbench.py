"""The workbench, in Python and in JupyterLab."""

import io
import json
from datetime import datetime

import ipywidgets
import pandas as pd
import pytest
from ipywidgets.embed import dependency_state

import tfs_toolkit as tfs
from tests.charts.test_path import AWKWARD
from tests.charts.test_results import unpacked
from tests.helpers import NAME, planted, ward
from tfs_toolkit.experiments import baselines, methods


@pytest.fixture
def frame():
    X, y = planted(rows=300, noise=2)
    return X.round(2).assign(status=y)


def choose(box, *labels):
    values = [value for label, value in box.options if label.startswith(labels)]
    box.value = values if isinstance(box, ipywidgets.SelectMultiple) else values[0]


def bench(frame, method="Target", **typed):
    panel = tfs.explore(frame)
    choose(panel.target, "status")
    choose(panel.method, method)
    for name, value in {"validate": False, **typed}.items():
        getattr(panel, name).value = value
    return panel


def upload(panel, name, content):
    if ipywidgets.__version__.startswith("7"):
        value = {name: {"content": content}}
    else:
        about = {"type": "", "size": len(content), "last_modified": datetime.now()}
        value = [{"name": name, "content": memoryview(content), **about}]
    panel.file.upload.set_trait("value", value)


def saved_state(panel):
    return unpacked(json.dumps(dependency_state(panel), default=repr))


def rerun(panel, **names):
    exec(panel.code, names)
    return names


def test_the_settings_reach_the_selector_and_the_code_reproduces_the_screen(frame):
    frame = frame.assign(visit=frame.index // 2, site=frame.index % 3)
    frame.loc[:9, "b"] = 999
    panel = bench(frame, costs="a = 50\n\nb=2.5", budget="4", missing_values="999, pending")
    choose(panel.focus, "well")
    choose(panel.exclude, "noise0", "noise1")
    choose(panel.categorical, "site")
    choose(panel.groups, "visit")
    panel.validate.value = True
    panel.run_button.click()

    assert panel.result.selected_ == ["b", "c"]
    assert panel.result.path_["cost"].tolist() == [2.5, 3.5]
    assert (panel.result.focus_, panel.result.categorical) == ("well", ["site"])
    assert panel.result.feature_names_in_.tolist() == ["c", "b", "a", "site"]
    again = rerun(panel, frame=frame)
    pd.testing.assert_frame_equal(again["result"].path_, panel.result.path_)
    pd.testing.assert_frame_equal(again["evaluation"].figures, panel.evaluation.figures)
    for view in panel.view.options:
        panel.view.value = view
        assert "<img" in panel.shown.value
    assert "Why 2. c" in panel.view.options
    assert "step,feature,confidence" in unpacked(panel.downloads.value)
    assert "Calibration slope" in unpacked(panel.downloads.value)


@pytest.mark.parametrize("method", ["The same", "MRMR", "Compare"])
def test_the_other_methods_run_and_show_every_view(frame, method, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "extra_trees", lambda t: baselines.extra_trees(t, 10))
    panel = bench(frame, method, max_features="2", costs="a = 3")
    panel.run()
    assert "Done." in panel.status.value
    assert rerun(panel, frame=frame)["result"].summary() == panel.result.summary()
    for view in panel.view.options:
        panel.view.value = view
        assert ("<td>a</td>" if view == "What each picked" else "<img") in panel.shown.value


def test_a_measurement_can_be_ranked_for(frame):
    panel = bench(frame.assign(status=frame["a"] * 2 + frame["b"]), "MRMR", validate=True)
    panel.run()
    assert panel.result.selected_[:2] == ["a", "b"]
    assert panel.evaluation is None


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        ({"budget": "lots"}, "The budget must be a number"),
        ({"max_features": "2.5"}, "must be a whole number"),
        ({"costs": "a 3"}, "column = price"),
        ({"costs": "aa = 3"}, "no column &#x27;aa&#x27; to price"),
        ({"missing_values": "ill"}, "one class only"),
        ({"target": None}, "Choose the target"),
        ({"target": 0}, "looks continuous"),
        ({"groups": 5}, "cannot also be"),
        ({"exclude": (0, 1, 2, 3, 4)}, "No column is left"),
    ],
)
def test_an_error_is_a_sentence_and_leaves_the_settings(frame, typed, sentence):
    panel = bench(frame)
    panel.run()
    before = {name: getattr(panel, name).value for name in typed}
    for name, value in typed.items():
        getattr(panel, name).value = value
    panel.run()
    assert sentence in panel.status.value
    assert (panel.result, panel.shown.value, panel.downloads.value) == (None, "", "")
    assert {name: getattr(panel, name).value for name in typed} == typed
    for name, value in before.items():
        getattr(panel, name).value = value
    panel.run_button.click()
    assert panel.result.selected_[0] == "a"


def test_labels_are_text_in_the_code_the_page_and_the_spreadsheet(frame):
    attack = "=1+1'); raise SystemExit('"
    frame = frame.rename(columns={"a": attack, "b": AWKWARD, "noise0": pd.Timestamp("2020")})
    frame["status"] = pd.cut(frame["status"].eq("ill") * 1, 2)  # labels that have no literal
    panel = bench(frame)
    choose(panel.exclude, "2020")
    panel.focus.index = 1
    panel.run()
    assert panel.result.selected_[:2] == [attack, AWKWARD]
    table, report = panel.downloads.value.split("</a>")[:2]
    assert "<script" not in unpacked(panel.shown.value + panel.source.value + report) + table
    assert f"1,'{attack}," in unpacked(table)


def test_saved_state_names_nobody_whatever_is_chosen():
    X, y = ward(rows=600)
    X["dose"] = [f"{NAME} refused", *range(599)]
    panel = tfs.explore()
    upload(panel, "ward.csv", X.join(y).to_csv(index=False, header=False).encode())
    states = [saved_state(panel)]
    upload(panel, "ward.csv", X.join(y).to_csv(index=False).encode())
    for target in ("patient", "smoker", "status"):
        choose(panel.target, target)
        panel.run()
        assert 'role="alert"' in panel.status.value
        states.append(saved_state(panel))
    assert "Column &#x27;dose&#x27; holds numbers" in panel.status.value

    choose(panel.exclude, "dose")
    panel.max_features.value = "6"
    panel.run()
    assert "smoker" in panel.result.selected_
    for view in panel.view.options:
        panel.view.value = view
        states.append(saved_state(panel))
    assert "current against never" in states[-1]
    assert not any(NAME in state for state in states)


def test_a_refused_file_is_read_again_when_its_option_is_set(frame, tmp_path, monkeypatch):
    content = frame.rename(columns={"a": "Größe"}).to_csv(index=False).encode("cp1252")
    panel = tfs.explore()
    upload(panel, "first.csv", frame.to_csv(index=False).encode())
    upload(panel, "mine.csv", content)
    assert "encoding" in panel.status.value
    assert panel.run_button.disabled
    panel.file.options["encoding"].value = "cp1252"
    choose(panel.target, "status")
    panel.validate.value = False
    panel.run()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_bytes(content)
    assert rerun(panel)["result"].selected_ == panel.result.selected_ == ["Größe", "b", "c"]
    assert "encoding" in tfs.explore("mine.csv").status.value


def test_in_jupyterlab_a_file_is_uploaded_and_the_picks_are_read_and_downloaded(lab, tmp_path):
    X, y = ward(rows=1500)
    X.join(y).to_csv(tmp_path / "ward.csv", index=False, sep=";", decimal=",")
    page = lab(["import tfs_toolkit as tfs\ntfs.explore()"])
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(tmp_path / "ward.csv")
    page.get_by_text("ward.csv has 1,500 rows and 8 columns").wait_for()

    panel = page.locator(".jp-Cell-outputArea")
    panel.get_by_role("button", name="Run").click()
    assert "Choose the target" in panel.get_by_role("alert").inner_text()
    panel.get_by_label("Target", exact=True).select_option(label="status")
    panel.get_by_role("button", name="Run").click()
    panel.get_by_text("Done.").wait_for()
    on_screen = panel.locator("table td:nth-child(2)").all_inner_texts()
    assert {"age", "sodium", "troponin"} <= set(on_screen)
    assert "tfs.read_table('ward.csv')" in panel.locator("pre").last.inner_text()

    with page.expect_download() as download:
        panel.get_by_text("Download the table").click()
    table = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert table["feature"].tolist() == on_screen

    page.evaluate("""async () => {
        await jupyterapp.commands.execute("@jupyter-widgets/jupyterlab-manager:saveWidgetState");
        await new Promise(resolve => setTimeout(resolve, 500));
        await jupyterapp.shell.currentWidget.context.save();
        await jupyterapp.commands.execute("@jupyter-widgets/jupyterlab-manager:saveWidgetState");
    }""")
    saved = (lab.folder / page.evaluate("jupyterapp.shell.currentWidget.context.path")).read_text()
    [state] = json.loads(saved)["metadata"]["widgets"].values()
    assert "troponin" in saved
    assert NAME not in unpacked(saved)
    assert not any(widget.get("buffers") for widget in state["state"].values())  # such as an upload
