from xml.etree import ElementTree

import pytest

import tfs_toolkit as tfs
from tests.helpers import select

AWKWARD = '</script><script>alert("a.b[0]")</script> \\ é'


def drawn(chart, tmp_path):
    tfs.charts.save(chart, tmp_path / "chart.svg")
    return ElementTree.parse(tmp_path / "chart.svg").getroot()


def test_labels_are_shown_as_typed_and_never_run(data, tmp_path):
    X, y = data
    chart = select(X.rename(columns={"a": AWKWARD}), y.replace("ill", AWKWARD)).chart()
    words = list(drawn(chart, tmp_path).itertext())
    assert {f"1. {AWKWARD}", "2. b", f"Features for {AWKWARD}"} <= set(words)
    assert "<script>alert" not in chart.to_html()


def test_the_band_is_one_shape_that_spans_the_steps(data, tmp_path):
    svg = drawn(select(*data).chart(), tmp_path)
    [band] = svg.findall(".//*[@aria-roledescription='area mark']")
    assert band.get("d").count("L") == 5


@pytest.mark.parametrize(
    ("parameters", "words"), [({"cv": None}, "ELBO (nats)"), ({"budget": 0}, "Nothing was picked.")]
)
def test_paths_without_figures_still_draw(data, tmp_path, parameters, words):
    assert words in drawn(select(*data, **parameters).chart(), tmp_path).itertext()
