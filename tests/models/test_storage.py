"""`save` and `load_model`."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfs_toolkit as tfs
from tests.helpers import NAME, planted, select, visits
from tests.models.kinds import ALL, fitted

HERE = Path(__file__).parent


@pytest.mark.parametrize("kind", ALL)
def test_a_loaded_model_is_the_saved_one_to_the_last_digit(kind, tmp_path):
    selector, X, y = fitted(kind)
    model = tfs.load_model(selector.save(tmp_path / "new" / "model.json"))
    for method in ("predict", "predict_proba", "predict_interval"):
        if hasattr(selector, method):
            found, expected = (getattr(one, method)(X[:200]) for one in (model, selector))
            np.testing.assert_array_equal(found, expected)
            assert found.dtype == expected.dtype
    if kind != "gaussian":
        pd.testing.assert_frame_equal(model.effects(), selector.effects())
    assert (model.selected_, model.notes_) == (selector.selected_, selector.notes_)
    assert model.score(X, y) == selector.score(X, y)
    assert "frozen" in repr(model) and "frozen" in model._repr_mimebundle_()["text/html"]
    again = model.save(tmp_path / "again.json").read_text()
    assert again == (tmp_path / "new" / "model.json").read_text()
    json.loads(again, parse_constant=pytest.fail)  # other languages refuse NaN and Infinity


def test_a_new_process_predicts_the_same(tmp_path):
    selector, X, _ = fitted("ward")
    X[:100].to_parquet(tmp_path / "new.parquet")
    selector.save(tmp_path / "model.json")
    code = (
        "import numpy, pandas, tfs_toolkit as tfs\n"
        "model, X = tfs.load_model('model.json'), pandas.read_parquet('new.parquet')\n"
        "numpy.save('found', numpy.hstack([model.predict_proba(X), model.predict_interval(X)]))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    expected = np.hstack([selector.predict_proba(X[:100]), selector.predict_interval(X[:100])])
    np.testing.assert_array_equal(np.load(tmp_path / "found.npy"), expected)


@pytest.mark.parametrize("kind", ["ward", "measurement", "network"])
def test_files_of_format_1_still_open(kind):
    model, (_, X, _) = tfs.load_model(HERE / f"format1-{kind}.json"), fitted(kind)
    expected = json.loads((HERE / "format1-predictions.json").read_text())[kind]
    predict = model.predict if kind == "measurement" else model.predict_proba
    found = np.column_stack([predict(X[:5]), model.predict_interval(X[:5])])
    np.testing.assert_allclose(found, expected["rows"], atol=1e-3)
    assert len(model.effects()) == expected["effects"]
    if kind == "ward":
        assert model.points().score(X[:5]).tolist() == expected["points"]


def test_the_file_is_small_and_names_no_patient(tmp_path):
    selector, X, _ = fitted("ward")
    text = selector.save(tmp_path / "model.json").read_text()
    assert len(text) < 30_000 and NAME not in text and "current" in text
    shouted = X[:2].assign(smoker=f"ASK {NAME.upper()}")  # a hidden level, in another case
    found = tfs.load_model(tmp_path / "model.json").predict_proba(shouted)
    np.testing.assert_array_equal(found, selector.predict_proba(X[:2]))
    assert NAME in selector.save(tmp_path / "named.json", all_levels=True).read_text()


def test_a_pick_made_of_names_predicts_without_them(tmp_path):
    X, y, _ = visits()
    selector = select(X, y, required=["name"], cv=None)
    model = tfs.load_model(selector.save(tmp_path / "model.json"))
    assert NAME not in (tmp_path / "model.json").read_text() + model.equation().to_csv()
    np.testing.assert_array_equal(model.predict_proba(X), selector.predict_proba(X))
    for form in (model.points, lambda: tfs.write_calculator(tmp_path / "c.html", selector)):
        with pytest.raises(ValueError, match="must name the levels of 'name'"):
            form()
    assert NAME in selector.points(all_levels=True).table.to_csv()


def test_odd_names_of_columns_and_classes_come_back(tmp_path):
    X, y = planted()
    X = X[["a", "b", "c"]].set_axis([("lab", 1), 7, pd.Timestamp("2020-02-01")], axis=1)
    selector = select(X, np.where(y == "ill", 0.5, 1.0), cv=None)
    model = tfs.load_model(selector.save(tmp_path / "model.json"))
    assert model.selected_ == list(X) and model.focus_ == 0.5
    np.testing.assert_array_equal(model.predict(X.to_numpy()), selector.predict(X))


def test_a_damaged_foreign_or_newer_file_is_refused_and_a_reformatted_one_is_not(tmp_path):
    text, path = fitted("few rows")[0].save(tmp_path / "m.json").read_text(), tmp_path / "m.json"
    for content, message in [
        (text[: len(text) // 2], "damaged"),
        (text.replace('"threshold": 0.', '"threshold": 0.1'), "damaged or has been edited"),
        (text.replace('"format": 1', '"format": 2'), "format 2.*Upgrade"),
        ("a,b\n1,2\n", "not a saved model"),
        ("[1]", "not a saved model"),
        ("", "not a saved model"),
    ]:
        path.write_text(content)
        with pytest.raises(ValueError, match=message):
            tfs.load_model(path)
    with pytest.raises(FileNotFoundError):
        tfs.load_model(tmp_path / "absent.json")
    pretty = json.dumps(json.loads(text), indent=2, sort_keys=True)
    path.write_text(pretty, encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(ValueError, match="frozen"):
        tfs.load_model(path).fit(*planted())
