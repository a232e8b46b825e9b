"""The workbench, in Python and in JupyterLab."""

import io
import json
import re
import subprocess
import sys
from base64 import b64decode
from html import unescape

import ipywidgets
import pandas as pd
import pytest
from ipywidgets.embed import dependency_state

import tfs_toolkit as tfs
from tests.charts.test_path import AWKWARD
from tests.charts.test_results import unpacked
from tests.helpers import NAME, planted, visits, ward
from tfs_toolkit.experiments import baselines, methods

TABLES = ("What each picked", "Substitutes", "Points", "The equation")  # views with no chart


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
    about = {"name": name, "size": len(content), "start": 0}
    panel.file.upload._handle_custom_msg(about, [memoryview(content)])


def said(panel):
    return unescape(re.sub("<.*?>", "", panel.status.value))


def report_of(panel):
    return unescape(unpacked(panel.downloads.value.split("</a>")[1]))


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
        assert ("<table" if view in TABLES else "<img") in panel.shown.value
    assert "Why 2. c" in panel.view.options
    assert "step,feature,confidence" in unpacked(panel.downloads.value)
    assert "Calibration slope" in unpacked(panel.downloads.value)


@pytest.mark.parametrize("method", ["The paper's", "MRMR", "Compare"])
def test_the_other_methods_run_and_show_every_view(frame, method, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "extra_trees", lambda t: baselines.extra_trees(t, 10))
    panel = bench(frame, method, max_features="2", costs="a = 3")
    panel.run()
    assert "Done." in panel.status.value
    assert rerun(panel, frame=frame)["result"].summary() == panel.result.summary()
    for view in panel.view.options:
        panel.view.value = view
        if (method, view) == ("The paper's", "Points"):
            assert "no odds ratios or risks" in panel.shown.value
        else:
            assert ("<td>a</td>" if view in TABLES else "<img") in panel.shown.value


def test_a_ranking_takes_counts_or_weights_and_a_comparison_refuses_them(frame):
    rows = (frame[["a", "b", "noise0"]] > 0).assign(status=frame["status"])
    panel = bench(rows.value_counts().reset_index(), "MRMR")
    choose(panel.counts, "count")
    panel.run()
    expected = tfs.MRMRSelector(3).fit(rows.drop(columns="status"), rows["status"])
    pd.testing.assert_frame_equal(panel.result.path_, expected.path_)

    choose(panel.weights, "count")
    panel.run()
    assert "a column of their own" in said(panel)
    choose(panel.counts, "(one case")
    panel.run()
    assert "sample_weight=frame['count']" in panel.code
    choose(panel.method, "Compare")
    panel.run()
    assert "takes no weights or counts" in said(panel)


def test_a_ranking_allows_for_the_patient_column():
    X, y = planted(rows=100, noise=30)
    panel = bench(
        X.filter(like="noise").assign(status=y, id=X.index).loc[X.index.repeat(10)], "MRMR"
    )
    choose(panel.groups, "id")
    panel.run()
    assert not panel.result.scores_.any()


@pytest.mark.parametrize("method", ["MRMR", "Target"])
def test_a_measurement_can_be_the_target(frame, method):
    panel = bench(frame.assign(status=frame["a"] * 2 + frame["b"]), method, validate=True)
    panel.run()
    assert panel.result.selected_[:2] == ["a", "b"]
    assert panel.evaluation.figures.loc["r2", "low"] > 0.99
    assert "measurement" in panel.focus.label and panel.threshold.disabled


def test_the_model_its_card_and_its_calculator_are_offered_and_a_second_file_tests_it(
    frame, tmp_path
):
    panel = bench(frame, threshold="Sensitivity 0.9")
    panel.run()
    files = dict(re.findall(r'download="(.+?)" href=".+?base64,(.+?)"', panel.downloads.value))
    assert list(files)[2:] == ["model.json", "card.html", "calculator.html"]
    (tmp_path / "model.json").write_bytes(b64decode(files["model.json"]))
    model = tfs.load_model(tmp_path / "model.json")
    assert (
        panel.result.threshold == {"sensitivity": 0.9}
        and model.threshold_ == panel.result.threshold_
    )

    X, y = planted(rows=200, noise=2, seed=1)
    later = X.round(2).assign(status=y, ward=["east", "west"] * 100)
    upload(panel.second, "later.csv", later.to_csv(index=False).encode())
    choose(panel.second.by, "ward")
    expected = tfs.validate(model, later, y, by="ward").subgroups
    pd.testing.assert_frame_equal(panel.validation.subgroups, expected)
    pd.testing.assert_frame_equal(rerun(panel, frame=frame)["validation"].subgroups, expected)
    assert "ward: east" in panel.shown.value and "frozen model, on other rows" in report_of(panel)

    upload(panel, "data.csv", frame.to_csv(index=False).encode())  # two files of one name
    panel.run()
    upload(panel.second, "data.csv", later.to_csv(index=False).encode())
    again = rerun(panel)
    assert (len(again["frame"]), len(again["second"])) == (300, 200)

    upload(panel.second, "wrong.csv", later.drop(columns="status").to_csv().encode())
    assert "no column 'status'" in said(panel) and panel.result is not None
    assert panel.validation is None and "frozen model" not in report_of(panel) + panel.shown.value


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        ({"budget": "lots"}, "The budget must be a number"),
        ({"max_features": "2.5"}, "must be a whole number"),
        ({"costs": "a 3"}, "column = price"),
        ({"costs": "aa = 3"}, "no column &#x27;aa&#x27; to price"),
        ({"max_features": "0"}, "Most features must be a whole number from 1"),
        ({"missing_values": "ill"}, "once &#x27;ill&#x27; in Missing codes is left out"),
        ({"target": -1}, "Choose the target"),
        ({"target": 0, "method": "paper"}, "must hold class labels. For a measurement, set Method"),
        ({"threshold": "90"}, "Write the threshold as a risk"),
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
    assert "set Encoding to cp1252" in panel.status.value
    assert panel.run_button.disabled
    panel.file.options["encoding"].value = "cp1252"
    choose(panel.target, "status")
    panel.validate.value = False
    panel.run()
    assert rerun(panel)["result"].selected_ == panel.result.selected_ == ["Größe", "b", "c"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_bytes(content)
    assert "Encoding" in tfs.explore("mine.csv").status.value


def test_the_focus_menu_counts_patients_and_lists_many_classes_only_when_asked():
    X, y, patient = visits()
    panel = tfs.explore(X.assign(id=patient, status=y.mask(patient < 2, f"{NAME}'s own")))
    choose(panel.target, "name")
    panel.run()
    assert "may be names or identifiers" in said(panel)
    assert NAME not in saved_state(panel)
    choose(panel.focus, "(list 80")
    assert len(panel.focus.options) == 81
    choose(panel.groups, "id")
    assert len(panel.focus.options) == 1
    choose(panel.target, "status")
    rarest, *classes = (label for label, _ in panel.focus.options)
    assert rarest == "(the rarest: unlisted, with 16 rows)"
    assert [label.split()[0] for label in classes] == ["ill", "well"]


def test_a_missing_code_leaves_the_menu_and_one_that_matches_nothing_is_named(frame):
    panel = bench(frame.assign(status=frame["status"].mask(frame.index < 9, "999")))
    assert panel.focus.options[1][0] == "999 (9 rows)"
    panel.missing_values.value = "999; -7"
    panel.run()
    assert (len(panel.focus.options), panel.result.focus_) == (3, "ill")
    assert said(panel) == "Done. No cell holds the missing code -7."


def test_settings_outlast_only_a_table_that_they_suit(frame):
    panel, csv = tfs.explore(), frame.to_csv(index=False)
    upload(panel, "first.csv", csv.encode())
    choose(panel.target, "status")
    choose(panel.focus, "well")
    choose(panel.exclude, "c")
    typed = {"costs": "a = 9", "budget": "4", "missing_values": "999", "max_features": "2"}
    for name, value in typed.items():
        getattr(panel, name).value = value

    def settings():
        boxes = [getattr(panel, name).value for name in typed]
        return [panel.target.label, panel.focus.label.split()[0], *panel.exclude.label, *boxes]

    before = settings()
    upload(panel, "same.csv", frame.iloc[::-1, ::-1].to_csv(index=False).encode())
    assert settings() == before
    upload(panel, "units.csv", csv.replace("\n", "\nkg,kg,kg,kg,kg,\n", 1).encode())
    assert "Set Header row to 1,2" in said(panel)
    panel.file.options["header_row"].value = "1,2"
    assert settings() == before
    upload(panel, "other.csv", csv.replace("well", "fit").replace(",a,", ",z,").encode())
    assert settings() == ["status", "(the", "c", "", "", "", ""]
    assert "reset: Most features, Missing codes, Costs, Budget, Focus class." in said(panel)


def test_greyed_out_boxes_are_not_read(frame):
    panel = bench(frame, "MRMR", costs="mri = 9", budget="lots", validate=True)
    panel.run()
    assert said(panel) == "Done."
    assert "An MIQ of inf is" in panel.shown.value
    assert "not of all 5 ranked features" in report_of(panel)


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (lambda f: f.assign(id=f["id"].mask(f.index == 3)), "The patient column is missing in 1"),
        (
            lambda f: f.assign(a=["pending", *f["a"][1:]]),
            "'pending'. Correct them, or declare them in Missing codes. If the column is made of "
            "categories, name it in Categories.",
        ),
        (lambda f: f.rename(columns={"a": "b"}), "names repeat in the header: 'b'"),
    ],
)
def test_a_message_is_in_the_panels_words(frame, change, sentence):
    panel = tfs.explore()
    upload(
        panel, "mine.csv", change(frame.assign(id=frame.index // 2)).to_csv(index=False).encode()
    )
    if panel.frame is not None:
        choose(panel.target, "status")
        choose(panel.groups, "id")
        panel.run()
    assert sentence in said(panel)


def test_a_selection_is_kept_when_it_cannot_be_validated(frame):
    rare = frame["status"].mask(frame["a"] >= frame["a"].nlargest(5).min(), "rare")
    panel = bench(frame := frame.assign(status=rare), validate=True)
    panel.run()
    assert said(panel).startswith("Done. It could not be cross-validated. The focus class 'rare'")
    assert (panel.result.selected_[0], panel.evaluation) == ("a", None)
    assert "<th>Not cross-validated<td>The focus class" in report_of(panel)
    assert rerun(panel, frame=frame)["result"].selected_ == panel.result.selected_


@pytest.mark.parametrize("method", ["Target", "MRMR", "Compare"])
def test_the_report_says_what_was_analysed(frame, method, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "extra_trees", lambda t: baselines.extra_trees(t, 10))
    spare = pd.DataFrame(0, frame.index, [f"a long name, number {j}" for j in range(40)])
    table = spare.join(frame).assign(status=(frame["status"] == "ill") * 1, id=frame.index // 2)
    panel = tfs.explore()
    upload(panel, "ward 7.csv", table.to_csv(index=False).encode())
    for box, label in [
        ("target", "status"),
        ("groups", "id"),
        ("exclude", "c"),
        ("method", method),
    ]:
        choose(getattr(panel, box), label)
    panel.costs.value, panel.max_features.value, panel.validate.value = "a = 50", "2", False
    panel.run()
    report = report_of(panel)
    for fact in ["File<td>ward 7.csv", "Target<td>status", "Groups<td>id (150", "Excluded<td>c<"]:
        assert f"<th>{fact}" in report
    assert method == "MRMR" or "for status = 1</h1>" in report
    assert method == "MRMR" or "50 for 'a'; 1 for each other column" in report


def test_a_file_past_the_limit_of_an_upload_is_named(frame):
    panel = tfs.explore()
    panel.file.upload.most_bytes = 100
    upload(panel, "large.csv", frame.to_csv().encode())
    assert re.fullmatch(r"large.csv has .* the limit is 100. Give its path.*", said(panel))


def send(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(path)


def test_in_jupyterlab_a_study_with_repeat_visits_goes_from_a_large_file_to_a_ranking(
    lab, tmp_path
):
    X, y, patient = visits()
    X.loc[0, "name"] = "Qu1llfeather"
    X.assign(id=patient, status=y).to_csv(tmp_path / "visits.csv", index=False)
    (tmp_path / "large.csv").write_text("x,y\n" + f"0.{'3' * 59},a\n" * 210_000)
    page = lab(["import tfs_toolkit as tfs\ntfs.explore()"])
    page.set_viewport_size({"width": 1000, "height": 1000})
    panel = page.locator(".jp-Cell-outputArea")
    send(page, tmp_path / "large.csv")
    panel.get_by_text("large.csv has 210,000 rows").wait_for()
    send(page, tmp_path / "visits.csv")
    panel.get_by_text("visits.csv has 640 rows").wait_for()
    assert panel.evaluate(
        "area => [...area.querySelectorAll('.widget-html-content')]"
        ".every(box => box.scrollWidth <= box.clientWidth + 1)"
    )

    def menu(label):
        return panel.get_by_label(label, exact=True)

    menu("Target").select_option(label="status")
    menu("Patient column").select_option(label="id")
    menu("Focus class").select_option(index=2)
    menu("Focus class").select_option(label="(the rarest)")
    menu("Method").select_option(label="MRMR ranking")
    panel.get_by_role("button", name="Run").click()
    panel.get_by_text("Done.").wait_for()
    assert menu("Focus class").input_value() == "(the rarest)"
    assert "Set aside as identifiers or free text: 'name'" in panel.inner_text()
    assert NAME not in panel.inner_html()

    code = panel.locator("pre").last.inner_text() + "\nassert result.selected_ == ['dose']"
    reply = page.evaluate(
        "async code => (await jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        ".requestExecute({code}).done).content",
        code,
    )
    assert reply["status"] == "ok", reply
    menu("Target").select_option(label="dose")
    assert "stale" in panel.get_by_role("alert").inner_text()


def test_in_jupyterlab_stop_is_safe_while_the_libraries_load(lab):
    page = lab(
        [
            "import tfs_toolkit as tfs\ndata = tfs.datasets.load('breast_cancer')\n"
            "panel = tfs.explore(table := data.X.join(data.y))\npanel.target.value = 30\npanel"
        ]
    )
    panel = page.locator(".jp-Cell-outputArea")
    panel.get_by_role("button", name="Run").click()
    panel.get_by_text("Working.").wait_for()
    page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
    panel.get_by_text("Interrupted.").wait_for()
    panel.get_by_label("Cross-validate the whole procedure").uncheck()
    panel.get_by_role("button", name="Run").click()
    panel.get_by_text("Done.").wait_for()
    assert "frame = table\n" in panel.locator("pre").last.inner_text()


def test_in_jupyterlab_a_file_is_uploaded_and_the_picks_are_read_and_downloaded(lab, tmp_path):
    X, y = ward(rows=1500)
    X.join(y).to_csv(tmp_path / "ward.csv", index=False, sep=";", decimal=",")
    page = lab(["import tfs_toolkit as tfs\ntfs.explore()"])
    send(page, tmp_path / "ward.csv")
    page.get_by_text("ward.csv has 1,500 rows and 8 columns").wait_for()

    panel = page.locator(".jp-Cell-outputArea")
    panel.get_by_role("button", name="Run").click()
    assert "Choose the target" in panel.get_by_role("alert").inner_text()
    panel.get_by_label("Target", exact=True).select_option(label="status")
    panel.get_by_role("button", name="Run").click()
    panel.get_by_text("Done.").wait_for()
    on_screen = panel.locator("table td:nth-child(2)").all_inner_texts()
    assert {"age", "sodium", "troponin"} <= set(on_screen)
    assert (
        "tfs.read_table(tfs.widgets.uploaded('ward.csv'))" in panel.locator("pre").last.inner_text()
    )

    with page.expect_download() as download:
        panel.get_by_text("Download the table").click()
    table = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert table["feature"].tolist() == on_screen
    with page.expect_download() as download:
        panel.get_by_text("Download the model").click()
    assert tfs.load_model(download.value.path()).selected_ == on_screen

    X, y = ward(rows=700, seed=1)
    X.join(y).to_csv(tmp_path / "later.csv", index=False)
    panel.get_by_text("Validate this model on a second file").click()
    panel.locator("input[type=file]").last.set_input_files(tmp_path / "later.csv")
    panel.get_by_text("Validation of the frozen model, on other rows").wait_for()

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


def test_the_panel_does_not_wait_for_tensorflow():
    script = "import sys, tfs_toolkit as tfs; tfs.explore; sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
