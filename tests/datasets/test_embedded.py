import pytest

import tfs_toolkit as tfs


@pytest.mark.parametrize(
    ("name", "shape", "focus_rows", "classes"),
    [("breast_cancer", (569, 30), 212, 2), ("satlog", (4435, 36), 415, 6)],
)
def test_the_papers_tables(name, shape, focus_rows, classes):
    data = tfs.datasets.load(name)
    assert data.X.shape == shape
    assert ((data.y == data.focus).sum(), data.y.nunique()) == (focus_rows, classes)
    assert list(data.costs.index) == list(data.labels.index) == list(data.X)
    assert "CC BY 4.0" in repr(data)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="breast_cancer, satlog"):
        tfs.datasets.load("iris")
