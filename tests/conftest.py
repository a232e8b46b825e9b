import pytest

import tfs_toolkit as tfs
from tests.helpers import planted


@pytest.fixture
def data():
    return planted()


@pytest.fixture(scope="session")
def cancer():
    return tfs.datasets.load("breast_cancer")
