"""Real datasets, each with its target, focus class and credit."""

from pathlib import Path

from tfs_toolkit.datasets import nhanes
from tfs_toolkit.datasets.cache import cache_folder
from tfs_toolkit.datasets.dataset import Dataset, read
from tfs_toolkit.datasets.embedded import EMBEDDED
from tfs_toolkit.datasets.nhanes import fetch_nhanes
from tfs_toolkit.tables.labels import Labels

__all__ = ["NAMES", "Dataset", "cache_folder", "fetch_nhanes", "load"]

NAMES = (*EMBEDDED, *nhanes.NAMES)


def load(name: str | Path) -> Dataset:
    """Load a dataset by name, or from a file that `Dataset.save` wrote.

    Only the NHANES tables need a download, and only the first time.

    Parameters
    ----------
    name : str or Path
        One of `NAMES`, or the path of a Parquet file.

    Examples
    --------
    >>> data = load("satlog")
    >>> data.X.shape, data.focus
    ((4435, 36), 'damp grey soil')
    """
    data = _find(name)
    data.X.attrs["labels"] = Labels(data.labels.items())  # so that reports show them
    return data


def _find(name: str | Path) -> Dataset:
    if isinstance(name, str):
        if name in EMBEDDED:
            return EMBEDDED[name]()
        if name in nhanes.NAMES:
            return nhanes.load(name)
    path = Path(name).expanduser()
    if path.is_file():
        return read(path)
    if path.suffix or len(path.parts) > 1 or not isinstance(name, str):
        raise FileNotFoundError(f"There is no file at {path.absolute()}. Check the path.")
    raise ValueError(f"There is no dataset called {name!r}. Choose from: {', '.join(NAMES)}.")
