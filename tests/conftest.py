import os

import pytest

import tfs_toolkit as tfs
from tests.helpers import planted


@pytest.fixture
def data():
    return planted()


@pytest.fixture(scope="session")
def cancer():
    return tfs.datasets.load("breast_cancer")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and in place of CDC a folder that does not exist yet."""
    monkeypatch.setenv("TFS_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("TFS_NHANES_SOURCE", str(tmp_path / "source"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def nhanes_cache(tmp_path_factory):
    """A folder for the real tables that all tests and workers share, so that each is built once."""
    folder = tmp_path_factory.getbasetemp()
    return (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "nhanes"
