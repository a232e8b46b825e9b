"""`tfs select`, `rank`, `predict` and `validate`."""

import csv
import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.charts.test_results import unpacked
from tests.helpers import NAME, planted, visits, ward
from tfs_toolkit.cli import main
from tfs_toolkit.cli.arguments import parser


@pytest.fixture
def frame():
    X, y = planted(rows=300, noise=1)
    X = X.round(2).assign(b=pd.qcut(X["b"], 3, labels=["None", "légère", "high"]).astype(str))
    return X.assign(a=X["a"].mask(X.index % 20 == 1), status=y)


@pytest.fixture
def run(tmp_path, capsys):
    def run(content, *options, command="select"):
        path = tmp_path / "mine.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main([command, str(path), "--target", "status", *options])
        return status, *capsys.readouterr()

    return run


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def test_a_dataset_brings_its_target_and_focus(capsys, tmp_path):
    chart = tmp_path / "new" / "path.png"
    assert main(["select", "satlog", "--max-features", "2", "--chart", str(chart)]) == 0
    assert "'damp grey soil' (415 rows)" in capsys.readouterr().out
    assert chart.read_bytes().startswith(b"\x89PNG")


def test_a_chart_that_cannot_be_written_does_not_cost_the_result(capsys, tmp_path):
    (tmp_path / "taken.png").mkdir()
    assert main(["rank", "cars", "--chart", str(tmp_path / "taken.png")]) == 1
    out, err = capsys.readouterr()
    assert "Displacement" in out
    assert "taken.png" in err


def test_rank_a_dataset(capsys, tmp_path):
    assert main(["rank", "cars", "--format", "json", "--chart", str(tmp_path / "cars.svg")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["selected"][:2], len(result["path"])) == (["Displacement", "Model_Year"], 7)
    assert "2. Model_Year" in (tmp_path / "cars.svg").read_text("utf-8")


def test_rank_a_file_with_weights_and_a_coded_target(tmp_path, capsys):
    X, y = planted(rows=2000, noise=1)
    X.assign(status=y.mask(X.index < 7, "999"), w=2.5).to_csv(tmp_path / "mine.csv", index=False)
    options = ["--target", "status", "--weights", "w", "--missing-value", "999", "--exclude", "c"]
    assert main(["rank", str(tmp_path / "mine.csv"), *options, "--format", "csv"]) == 0
    out, err = capsys.readouterr()
    assert [row["feature"] for row in csv.DictReader(io.StringIO(out))] == ["a", "b", "noise0"]
    assert "no target: 7" in err


@pytest.mark.parametrize("command", ["rank", "select"])
def test_counts_give_the_result_of_the_rows_and_weights_point_to_them(run, command):
    X, y = planted(rows=2000, noise=1)
    rows = (X > 0).assign(status=y)
    table, options = text(rows.value_counts().reset_index()), ["--format", "csv"]
    status, out, _ = run(table, "--counts", "count", *options, command=command)
    assert (status, out) == run(text(rows), *options, command=command)[:2]
    assert "give them with --counts" in run(table, "--weights", "count", command=command)[1]
    both = run(table, "--weights", "count", "--counts", "count", command=command)
    assert "cannot share a column" in both[2]
    halves = run(text(rows.assign(n=0.5)), "--counts", "n", command=command)[2]
    assert "The --counts column must be whole" in halves
    assert "weights with --weights" in halves


def test_rank_with_groups_scores_no_patient_level_noise(run):
    X, y = planted(rows=100, noise=30)
    table = text(X.filter(like="noise").assign(status=y, id=X.index).loc[X.index.repeat(10)])
    for options, scored in [(["--exclude", "id"], True), (["--groups", "id"], False)]:
        path = json.loads(run(table, *options, "--format", "json", command="rank")[1])["path"]
        assert any(step["score"] for step in path) == scored


def test_json_holds_the_whole_result(run, frame):
    frame = frame.assign(patient=frame.index // 2, status=(frame["status"] == "ill").astype(int))
    options = ["--focus", "0", "--exclude", "b", "--groups", "patient", "--require", "noise0"]
    status, out, _ = run(text(frame), "--format", "json", *options)
    result = json.loads(out)
    assert (status, result["focus"], result["device"] in ("cpu", "gpu")) == (0, 0, True)
    assert result["selected"][:2] == ["noise0", "a"]
    assert not {"b", "patient"} & set(result["selected"])
    assert [row["feature"] for row in result["path"]] == result["selected"]


def test_csv_output_keeps_labels_as_text(run, frame):
    _, out, err = run(text(frame.rename(columns={"a": '=SUM(1,"2")'})), "--format", "csv")
    assert next(csv.DictReader(io.StringIO(out)))["feature"] == '\'=SUM(1,"2")'
    assert "Focus: 'ill'" in err


def test_the_paper_preset_and_declared_codes(run, frame):
    expected = run(text(frame), "--paper", "--max-features", "2")
    assert expected != run(text(frame), "--max-features", "2")
    coded = text(frame.fillna(999))
    assert run(coded, "--paper", "--max-features", "2", "--missing-value", "999") == expected


def test_a_windows_encoding_is_named_and_can_be_set(run, frame):
    status, _, err = run(text(frame).encode("cp1252"))
    assert status == 1
    assert "--encoding" in err
    assert run(text(frame).encode("cp1252"), "--encoding", "cp1252") == run(text(frame))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.replace("status", "Statuz "), [], "The nearest is 'Statuz'"),
        (lambda t: t.split("\n", 1)[1], [], "Set --header-row to the row"),
        (lambda t: 'x,status\n"1,3",a\n', [], "Set --decimal to ','"),
        (lambda t: t, ["--require", "nois"], "--require names 'nois'"),
        (lambda t: t + "<0.5,2,high,4,ill\n", [], "declare them with --missing-value"),
        (lambda t: pd.DataFrame({"x": [[1], [2]], "status": [0, 1]}).to_parquet(), [], "lists"),
        (lambda t: t.replace("noise0", "a"), [], "names repeat in the header: 'a'"),
        (lambda t: t + "1,2,3,4,ill,6,7\n", [], "do not fit its header"),
        (lambda t: t + "<0.5,2,high,4,ill\n", [], "Column 'noise0' holds numbers"),
        (lambda t: "", [], "holds no table"),
        (lambda t: t.splitlines()[0], [], "no rows below it"),
        (lambda t: t, ["--exclude", "nois"], "--exclude names 'nois'"),
        (lambda t: t, ["--focus", "sick"], "does not occur in the target"),
    ],
)
def test_bad_input_is_one_clear_line(run, frame, change, options, message):
    status, out, err = run(change(text(frame)), *options)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_an_unknown_source_lists_the_datasets(capsys):
    assert main(["select", "no-such-file.csv"]) == 1
    assert "breast_cancer, satlog" in capsys.readouterr().err


def test_workbooks_and_ordinary_parquet_rank_as_the_csv_does(run, frame):
    expected = run(text(frame), command="rank")
    assert expected[0] == 0
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        frame[:50].to_excel(writer, sheet_name="pilot", index=False)
        frame.to_excel(writer, sheet_name="all", index=False, startrow=2)
    assert "Set --sheet to one of 'pilot', 'all'" in run(book.getvalue(), command="rank")[2]
    assert run(book.getvalue(), "--sheet", "all", "--header-row", "3", command="rank") == expected
    assert run(frame.to_parquet(), command="rank") == expected


def test_only_a_saved_dataset_brings_its_own_target(tmp_path, capsys, frame):
    saved = tfs.datasets.load("cars").save(tmp_path / "cars.parquet")
    assert main(["rank", "cars"]) == 0
    expected = capsys.readouterr()
    assert (main(["rank", str(saved)]), capsys.readouterr()) == (0, expected)
    frame.to_parquet(tmp_path / "plain.parquet")
    assert main(["rank", str(tmp_path / "plain.parquet")]) == 1
    assert "with --target: 'noise0', 'c'" in capsys.readouterr().err


def test_columns_are_named_in_any_case_unless_case_tells_them_apart(run, frame):
    frame = frame.rename(columns={"status": "Status", "noise0": "A"})
    options = ["--exclude", "C", "--require", "A", "--format", "json"]
    selected = json.loads(run(text(frame), *options, command="rank")[1])["selected"]
    assert (selected[0], sorted(selected)) == ("A", ["A", "a", "b"])


def test_a_folder_or_a_locked_file_is_one_line(tmp_path, capsys, monkeypatch):
    assert main(["rank", str(tmp_path), "--target", "y"]) == 1
    assert capsys.readouterr().err == f"tfs: {tmp_path} is a folder. Name a file in it.\n"

    def locked(path):
        raise PermissionError(13, "Permission denied", str(path))

    (path := tmp_path / "open in Excel.csv").touch()
    monkeypatch.setattr(type(path), "read_bytes", locked)
    assert main(["rank", str(path), "--target", "y"]) == 1
    assert capsys.readouterr().err == f"tfs: {path}: Permission denied.\n"


@pytest.mark.parametrize("line", ["", "sort", "rank", "rank cars --max-features 0", "rank cars -x"])
def test_a_mistyped_command_is_one_line(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), err.endswith("--help.\n")) == ("", 1, True)


@pytest.mark.parametrize(
    "command", ["", "select", "rank", "predict", "validate", "replicate", "fetch"]
)
def test_help_has_examples_that_parse(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    examples = capsys.readouterr().out.split("examples:\n")[1].splitlines()
    commands = {parser().parse_args(shlex.split(e.split(">")[0])[1:]).command for e in examples}
    assert commands == ({command} if command else {"select", "predict", "rank"})


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as EINVAL")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    script = "from tfs_toolkit.cli import main; raise SystemExit(main(['rank', 'cars']))"
    done = subprocess.run([sys.executable, "-c", script], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("command", "target", "words"),
    [
        ("select", "status", "current against never"),
        ("rank", "status", "Calibration slope"),
        ("rank", "age", "R squared"),
    ],
)
def test_a_report_is_one_page_that_names_nobody(tmp_path, capsys, command, target, words):
    X, y = ward(rows=900)
    X.join(y).to_excel(tmp_path / "ward.xlsx", index=False)
    arguments = [str(tmp_path / "ward.xlsx"), "--target", target, "--format", "json"]
    assert main([command, *arguments, "--report", str(tmp_path / "out.html")]) == 0
    out, err = capsys.readouterr()
    page = unpacked((tmp_path / "out.html").read_text("utf-8"))
    assert f"<td>{json.loads(out)['selected'][0]}</td>" in page
    assert words in page
    assert NAME not in page
    assert err.startswith("Report written to")


@pytest.mark.parametrize(("style", "label"), [("csv", "płeć".encode()), ("table", rb"p\u0142e")])
def test_output_that_windows_redirects_keeps_or_escapes_a_label(
    frame, tmp_path, monkeypatch, style, label
):
    frame.rename(columns={"a": "płeć"}).to_csv(path := tmp_path / "mine.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert main(["rank", str(path), "--target", "status", "--format", style]) == 0
    assert label in written.getvalue()


def test_each_question_about_a_file_names_a_flag_that_answers_it(run, frame):
    frame = frame.assign(region=["NA", "EU", "APAC"] * 100)
    header, body = text(frame, na_rep=".").split("\n", 1)
    content = f"{header}\nkg,kg,,kg,,\n{body}Total,1,,2,,\n".replace(",", ":")
    answers = [
        ("--separator", ["--separator", ":"]),
        ("--header-row to 1,2", ["--header-row", "1,2"]),
        ("--last-row to 302", ["--last-row", "302"]),
        ("with --as-typed", ["--as-typed", "region"]),
        ("cannot be read as one: '.'", ["--missing-marker", "."]),
    ]
    options = ["--format", "csv"]
    for question, answer in answers:
        assert question in run(content, *options, command="rank")[2]
        options += answer
    clean = run(text(frame), "--format", "csv", "--as-typed", "region", command="rank")
    assert run(content, *options, command="rank")[:2] == (0, clean[1])


def test_rank_takes_groups_and_a_report_lists_many_levels_only_when_asked(run, tmp_path):
    X, y, patient = visits()
    content, page = text(X.assign(id=patient, status=y)), tmp_path / "out.html"
    assert "identifiers or free text: 'name'" in run(content, "--groups", "id", command="rank")[1]
    for asked in ([], ["--all-levels"]):
        run(content, "--exclude", "id", "--max-features", "2", "--report", str(page), *asked)
        assert (NAME in page.read_text("utf-8")) == bool(asked)


def test_a_model_is_priced_saved_used_and_validated(run, frame, tmp_path, capsys):
    model, new, prices = (str(tmp_path / name) for name in ("m.json", "new.csv", "prices.csv"))
    Path(prices).write_text("test;price\nA;2,5\nb;1\nc;1\nnoise0;1\nunused;3\n")
    options = ["--costs", prices, "--cost", "c=50", "--budget", "4", "--save", model]
    options += ["--threshold", "sensitivity=0.9", "--calculator", str(tmp_path / "risk.html")]
    status, out, _ = run(text(frame), *options, "--card", str(tmp_path / "card.html"))
    loaded = tfs.load_model(model)
    assert status == 0 and sorted(loaded.selected_) == ["a", "b"]
    assert "sensitivity 0.9" in out.splitlines()[0] and " 3.5 " in out
    assert all("légère" in (tmp_path / f"{n}.html").read_text("utf-8") for n in ("risk", "card"))

    rows = frame[:150].assign(id=[f"{k:03}" for k in range(149)] + ["=cmd"], ward=[1, 2] * 75)
    rows.iloc[:, ::-1].rename(columns={"a": "A"}).to_csv(new, index=False, sep=";", decimal=",")
    assert main(["predict", model, new, "--keep", "id"]) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"id": str})
    assert found["id"].iloc[[7, -1]].tolist() == ["007", "'=cmd"]
    assert found["call"].tolist() == loaded.predict(rows).tolist()
    expected = np.column_stack([loaded.predict_proba(rows)[:, 0], loaded.predict_interval(rows)])
    np.testing.assert_allclose(found[["risk", "low", "high"]], expected, rtol=1e-5)

    assert main(["validate", model, new, "--by", "Ward", "--against", "c"]) == 0
    expected = tfs.validate(loaded, rows, rows["status"], by="ward", against="c").summary()
    assert capsys.readouterr().out.endswith(expected[expected.index("\n\n") :] + "\n")
    rows.drop(columns="a").to_csv(new, index=False)
    assert main(["predict", model, new]) == main(["predict", new, new]) == 1
    assert capsys.readouterr().err.splitlines() == [
        "tfs: The file lacks columns that the model uses: 'a'. Add them.",
        f"tfs: {new} is not a saved model. Write one with tfs select --save.",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cost", "a"], "COLUMN=PRICE"),
        (["--cost", "a=dear"], "--costs must be finite numbers"),
        (["--cost", "aa=2"], "nearest is 'a'"),
        (["--costs", "cars"], "--costs has no entry for"),
        (["--target", "c", "--threshold", "0.2"], "taken for a measurement"),
        (["--task", "regression"], "must hold numbers. For classes, pass --task classification"),
    ],
)
def test_a_bad_price_or_task_is_one_line(run, frame, options, message):
    status, _, err = run(text(frame), *options)
    assert status == 1 and message in err


def test_select_takes_a_measurement(tmp_path, capsys):
    assert main(["select", "cars", "--save", str(tmp_path / "m.json")]) == 0
    assert capsys.readouterr().out.startswith("R squared 0.8")
    assert main(["predict", str(tmp_path / "m.json"), "cars"]) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert tfs.datasets.load("cars").y.between(found["low"], found["high"]).mean() > 0.9
