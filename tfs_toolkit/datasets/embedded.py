"""The small datasets that come with the package."""

from importlib import resources

import pandas as pd

from tfs_toolkit.datasets.dataset import Dataset
from tfs_toolkit.lazy import import_late


def _breast_cancer() -> Dataset:
    source = import_late("sklearn.datasets").load_breast_cancer(as_frame=True)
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


def _embedded(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """X and y, which is the file's last column."""
    with (resources.files("tfs_toolkit.datasets") / f"{name}.csv.gz").open("rb") as file:
        X = pd.read_csv(file, compression="gzip")
    return X, X.pop(X.columns[-1])


def _satlog() -> Dataset:
    X, y = _embedded("satlog")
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


def _cars() -> Dataset:
    X, y = _embedded("cars")
    labels = [
        "Seconds from 0 to 60 mph",
        "Number of cylinders",
        "Engine displacement (cubic inches)",
        "Engine power (horsepower)",
        "Model year",
        "Weight (pounds)",
        "Region of manufacture",
    ]
    return Dataset(
        X=X,
        y=y,
        focus=None,
        costs=pd.Series(1.0, index=X.columns),
        labels=pd.Series(labels, index=X.columns),
        credit="Cars, by Ernesto Ramos and David Donoho (1982), from StatLib. Taken from the "
        "package vega-datasets, with the 30 cars of 1981 restored to their year. The target is "
        "miles per gallon.",
    )


def _ionosphere() -> Dataset:
    X, y = _embedded("ionosphere")
    labels = [f"Pulse number {j // 2 + 1}, value {j % 2 + 1} of 2" for j in range(X.shape[1])]
    return Dataset(
        X=X,
        y=y,
        focus="bad",
        costs=pd.Series(1.0, index=X.columns),
        labels=pd.Series(labels, index=X.columns),
        credit="Ionosphere, by V. Sigillito, S. Wing, L. Hutton and K. Baker (1989). UCI Machine "
        "Learning Repository, CC BY 4.0, from the R package mlbench.",
    )


EMBEDDED = {
    "breast_cancer": _breast_cancer,
    "satlog": _satlog,
    "cars": _cars,
    "ionosphere": _ionosphere,
}
