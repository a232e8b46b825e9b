"""Every chart of a result: drawn, described, small, safe, and free of anybody's row."""

import json
import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

import tfs_toolkit as tfs
from tests.charts.test_path import AWKWARD, drawn
from tests.helpers import NAME, select, ward

LABELS = {
    "path": "Confidence (share of focus rows found)",
    "cost": "Cost so far",
    "step": "Evidence (nats)",
    "effects": "Odds ratio (log scale)",
    "curves": "Odds ratio (log scale)",
    "weights": "Weight (logits for each unit of the encoded column)",
    "elbo": "ELBO (nats)",
    "calibration": "Predicted probability",
    "picks": "Share of fits that picked it",
}


def unpacked(page):
    """A page, and everything that it holds in base64."""
    inner = [b64decode(text).decode() for text in re.findall(r"base64,([A-Za-z0-9+/=]+)", page)]
    return "\n".join([page, *map(unpacked, inner)])


@pytest.fixture(scope="module")
def results():
    X, y = ward()
    X, y = X.rename(columns={"sodium": AWKWARD}), y.replace("ill", AWKWARD)
    selector = select(X, y, costs=dict.fromkeys(X, 1) | {"troponin": 9})
    evaluation = tfs.evaluate(selector, X, y, cv=3, repeats=1)
    return selector, tfs.VariationalClassifier().fit(X, y), evaluation


@pytest.mark.parametrize("kind", LABELS)
def test_a_chart_has_labelled_axes_tooltips_and_a_description(results, kind, tmp_path):
    chart = results[np.searchsorted([5, 7], list(LABELS).index(kind), "right")].chart(kind)
    words = list(drawn(chart, tmp_path).itertext())
    assert LABELS[kind] in words
    assert kind in ("elbo", "calibration") or any(AWKWARD in word for word in words)
    assert "tooltip" in (spec := chart.to_json())
    assert len(chart.description) > 20
    assert "<script>" not in spec
    assert NAME not in spec


def test_a_column_may_share_its_name_with_a_part_of_javascript(data, tmp_path):
    X, y = data
    X = X.rename(columns={"a": "constructor"})
    selector = select(X, y)
    charts = [selector.chart(kind) for kind in ("path", "step", "effects", "curves")]
    for chart in [*charts, tfs.evaluate(selector, X, y, cv=2, repeats=1).chart()]:
        assert any("constructor" in word for word in drawn(chart, tmp_path).itertext())


def test_every_result_shows_itself_without_naming_anyone(results):
    selector, classifier, evaluation = results
    assert any(NAME in name for name in classifier.encoded_names_)
    pages = [*selector._repr_mimebundle_().values(), *classifier._repr_mimebundle_().values()]
    pages += [evaluation._repr_html_(), repr(evaluation)]
    assert sum("<img" in page for page in pages) == 3
    assert not any(NAME in unpacked(page) for page in pages)


def test_the_report_is_whole_inert_and_anonymous(results, tmp_path):
    selector, _, evaluation = results
    tfs.write_report(tmp_path / "new" / "report.html", selector, evaluation)
    page = (tmp_path / "new" / "report.html").read_text("utf-8")
    for words in ["100% of refits", "Likely leaks", "Calibration slope", "current against never"]:
        assert words in page
    assert f"{evaluation.figures.loc['auc', 'estimate']:.3f}" in page
    assert "9 for &#39;troponin&#39;" in page
    assert page.count("<img") == 9
    assert "<script" not in unpacked(page)
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert NAME not in unpacked(page)


def test_a_report_shows_a_leak_and_keeps_row_numbers_out(data, tmp_path):
    X, y = data
    selector = select(X.assign(treated=y == "ill"), y, cv=[(np.arange(377), np.arange(377, 500))])
    tfs.write_report(tmp_path / "report.html", selector)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert '<p class="leak">Likely leak: &#39;treated&#39;' in page
    assert "not cross-validated" in page
    assert "array(" not in page


def test_a_report_takes_neither_markup_nor_template_code_from_the_user(results, tmp_path):
    tfs.write_report(tmp_path / "report.html", results[0], about={"<i>": "<b>{{ 6 * 7 }}"})
    assert "&lt;i&gt;<td>&lt;b&gt;{{ 6 * 7 }}" in (tmp_path / "report.html").read_text("utf-8")


def test_charts_of_large_results_stay_small():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 200)), np.arange(600) % 30
    classifier = tfs.VariationalClassifier(likelihood="gaussian").fit(X, y)
    assert len(classifier.posterior_) > 5000
    selector = select(X, y % 2, max_features=45, shortlist="all", cv=None, curves=False)
    charts = [classifier.chart(), tfs.charts.trace_chart(rng.normal(size=10**6), "ELBO")]
    charts += [selector.chart(kind) for kind in list(LABELS)[:5]]
    assert max(len(json.dumps(chart.to_dict())) for chart in charts) < 60_000
    assert "first 40 of 45" in selector.chart().to_json()


@pytest.mark.parametrize("ending", tfs.charts.FORMATS)
def test_a_chart_saves_in_each_format(results, ending, tmp_path):
    tfs.charts.save(results[0].chart("effects"), path := tmp_path / f"chart{ending}")
    marks = {".png": b"\x89PNG", ".svg": b"<svg", ".pdf": b"%PDF", ".html": b"<!DOCTYPE html>"}
    assert path.read_bytes().startswith(marks[ending])
    assert b'src="http' not in path.read_bytes()[:2000]


def test_bad_requests_name_their_cause(results, tmp_path):
    with pytest.raises(ValueError, match="kind must be one of 'path'"):
        results[0].chart("pie")
    with pytest.raises(ValueError, match="no step 99"):
        results[0].chart("step", 99)
    with pytest.raises(ValueError, match="the evaluation's is 'well'"):
        tfs.write_report(tmp_path / "out.html", results[0], replace(results[2], focus="well"))
    with pytest.raises(ValueError, match="must end in"):
        tfs.charts.save(results[0].chart(), tmp_path / "chart.gif")
