"""A report shows one model's own figures, says of which kind they are, and uses labels."""

import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.base import clone

import tfs_toolkit as tfs
from tests.helpers import planted, select

QUICK = {"cv": 2, "repeats": 1, "progress": False}


@pytest.fixture(scope="module")
def model():
    return select(*planted(), cv=None)


def report(path, *arguments, **options):
    """The page's text, with that of its charts."""
    tfs.write_report(path / "report.html", *arguments, **options)
    page = (path / "report.html").read_text()
    return re.sub(r'base64,([^"]+)', lambda found: b64decode(found[1]).decode(), page)


def test_figures_of_other_models_are_refused(model, tmp_path):
    (X, y), other = planted(), planted(seed=1)
    for results, message in [
        (tfs.evaluate(model, *other, **QUICK), "another table.*use validate"),
        (tfs.evaluate(model, X, np.roll(y, 1), **QUICK), "another table"),
        (tfs.evaluate(model, X.drop(columns="c"), y, **QUICK), "another table"),
        (tfs.evaluate(clone(model).set_params(budget=1), X, y, **QUICK), "differs in 'budget'"),
        (tfs.evaluate(model, X, y, groups=X.index // 2, **QUICK), "differs in 'Groups'"),
        (tfs.validate(select(*other, cv=None), X, y), "of another model"),
        (tfs.validate(tfs.validate(model, *other).recalibrated(), X, y), "of another model"),
        ("good", "what evaluate or validate gave"),
    ]:
        with pytest.raises(ValueError, match=message):
            tfs.write_report(tmp_path / "report.html", model, results)
    for fitted, evaluated in [
        (tfs.RegressionSelector(), tfs.TargetFocusedSelector()),
        (tfs.MRMRSelector(1), tfs.MRMRSelector(3)),
    ]:
        results = tfs.evaluate(evaluated, X, y == "ill", **QUICK)
        with pytest.raises(ValueError, match="another procedure"):
            tfs.write_report(tmp_path / "report.html", fitted.fit(X, y == "ill"), results)
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="use validate"):
        tfs.evaluate(tfs.load_model(model.save(tmp_path / "model.json")), X, y)


def test_each_kind_of_validation_is_named_and_shows_its_own_slope(model, tmp_path):
    X, y = planted()
    results = {
        "Internal validation": tfs.evaluate(model, X.iloc[::-1, ::-1], y[::-1], **QUICK),
        "Validation of the frozen model": tfs.validate(model, *planted(seed=1)),
        "Apparent performance": tfs.validate(model, X, y),
    }
    loaded = tfs.load_model(model.save(tmp_path / "model.json"))
    sections = report(tmp_path, loaded, *results.values()).split("<h2>")
    for heading, result in results.items():
        [section] = [section for section in sections if section.startswith(heading)]
        assert f"{result.figures.loc['calibration_slope', 'estimate']:.3f}" in section
        assert "Decision curve" in section
    assert {"Points", "The equation"} <= {section.split("<")[0] for section in sections}


def test_columns_go_by_their_labels_everywhere_but_in_the_key(tmp_path):
    X, y = planted()
    X = X.rename(columns={"a": "BPQ070", "b": "LBXGH"}).assign(LBXGH2=X["b"] + X["noise0"] / 9)
    X["BPQ070"] = X["BPQ070"].mask((y == "well") & (X.index % 5 > 0))  # which earns a note
    labels = {"BPQ070": "Told <b>so</b>", "LBXGH": "Sugar", "LBXGH2": "Sugar again"}
    pyreadstat.write_dta(X.assign(y=y), tmp_path / "a.dta", column_labels=labels)
    frame = tfs.read_table(tmp_path / "a.dta")
    X, y = frame.drop(columns="y"), frame["y"]
    model = select(X, y)
    page = report(
        tmp_path, model, tfs.evaluate(model, X, y, **QUICK), labels=pd.Series({"c": "Zinc"})
    )
    after_the_key = page[page.index("<h2>Likely leaks") :]
    assert not re.search("BPQ070|LBXGH|<b>so", after_the_key)
    assert all(
        text in after_the_key for text in ("being missing: &#39;Told", "Sugar again", "Zinc")
    )
    assert "Sugar" in report(tmp_path, tfs.load_model(model.save(tmp_path / "m.json")).points())
    ranking = report(tmp_path, tfs.MRMRSelector(2).fit(X, y))
    assert "LBXGH" not in ranking[ranking.index("<h2>Likely leaks") :]
    assert tfs.datasets.load("cars").X[:9].attrs["labels"]["Weight"] == "Weight (pounds)"
