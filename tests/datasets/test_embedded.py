import pytest

import tfs_toolkit as tfs


@pytest.mark.parametrize(
    ("name", "shape", "focus_rows", "classes"),
    [
        ("breast_cancer", (569, 30), 212, 2),
        ("satlog", (4435, 36), 415, 6),
        ("ionosphere", (351, 34), 126, 2),
    ],
)
def test_the_papers_tables(name, shape, focus_rows, classes):
    data = tfs.datasets.load(name)
    assert data.X.shape == shape
    assert ((data.y == data.focus).sum(), data.y.nunique()) == (focus_rows, classes)
    assert list(data.costs.index) == list(data.labels.index) == list(data.X)
    assert "CC BY 4.0" in repr(data)


def test_the_cars_of_1981_have_their_year():
    data = tfs.datasets.load("cars")
    assert (data.X.shape, data.y.count(), data.focus) == ((406, 7), 398, None)
    assert data.X["Model_Year"].value_counts()[[1981, 1982]].to_list() == [30, 31]


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="breast_cancer, satlog"):
        tfs.datasets.load("iris")
