"""The paper's datasets, each with its target, focus class and credit."""

from dataclasses import dataclass
from importlib import resources

import pandas as pd
from sklearn.datasets import load_breast_cancer

__all__ = ["NAMES", "Dataset", "load"]


@dataclass(frozen=True, repr=False)
class Dataset:
    """A table ready for selection.

    Attributes
    ----------
    X : DataFrame of shape (rows, features)
    y : Series of class labels
    focus : the class that the paper studies
    costs : Series, the price of each column of X (1 where the source gives none)
    labels : Series, a readable description of each column of X
    credit : who made the data, and its licence
    """

    X: pd.DataFrame
    y: pd.Series
    focus: str
    costs: pd.Series
    labels: pd.Series
    credit: str

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return (
            f"{rows:,} rows, {features} features, {self.y.nunique()} classes. "
            f"Focus: {self.focus} ({(self.y == self.focus).sum():,} rows).\n{self.credit}"
        )


def _breast_cancer() -> Dataset:
    source = load_breast_cancer(as_frame=True)
    X = source.data
    return Dataset(
        X=X,
        y=pd.Series(source.target_names[source.target], name="diagnosis"),
        focus="malignant",
        costs=pd.Series(1.0, index=X.columns),
        labels=pd.Series([f"Cell nuclei: {name}" for name in X], index=X.columns),
        credit="Breast Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and "
        "O. L. Mangasarian. UCI Machine Learning Repository, CC BY 4.0, as shipped with "
        "scikit-learn.",
    )


def _satlog() -> Dataset:
    with (resources.files(__name__) / "satlog.csv.gz").open("rb") as file:
        X = pd.read_csv(file, compression="gzip")
    y = X.pop("soil")
    labels = X.columns.str.replace("_band", " pixel, spectral band ").str.replace("_", " ")
    return Dataset(
        X=X,
        y=y,
        focus="damp grey soil",
        costs=pd.Series(1.0, index=X.columns),
        labels=pd.Series(labels.str.capitalize(), index=X.columns),
        credit="Statlog (Landsat Satellite), donated by Ashwin Srinivasan. UCI Machine Learning "
        "Repository, CC BY 4.0. These are the 4,435 training rows, from the R package mlbench, "
        "with the columns renamed.",
    )


_LOADERS = {"breast_cancer": _breast_cancer, "satlog": _satlog}
NAMES = tuple(_LOADERS)


def load(name: str) -> Dataset:
    """Load a dataset by name, with no download.

    >>> data = load("satlog")
    >>> data.X.shape, data.focus
    ((4435, 36), 'damp grey soil')
    """
    if name not in _LOADERS:
        raise ValueError(f"There is no dataset called {name!r}. Choose from: {', '.join(NAMES)}.")
    return _LOADERS[name]()
