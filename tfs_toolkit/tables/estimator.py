"""What every estimator here shares: it remembers a table's columns, and finds them again."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.tables.checksum import procedure
from tfs_toolkit.tables.labels import labels_of
from tfs_toolkit.tables.messages import show
from tfs_toolkit.tables.table import as_frame, is_frame, named_columns


class TableEstimator(BaseEstimator):
    """A `fit` begins with `_forget` and ends with `_remember`, so a failed one leaves no model."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_labels")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows its result."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": self.summary(), "text/html": self._display().html()}

    def _forget(self) -> None:
        for name in ("_labels", "feature_names_in_"):
            if hasattr(self, name):
                delattr(self, name)
        self._validate_params()

    def _remember(self, X: Any, labels: list[Hashable], about: dict[str, str]) -> None:
        self._about, self._known_labels = about, labels_of(X)
        self._procedure = procedure(self.get_params(deep=False))
        self.n_features_in_, self._labels, self._named = len(labels), labels, is_frame(X)
        if all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)

    def _frame(self, X: Any) -> pd.DataFrame:
        """New rows under the training labels: by name if both have names, else by position."""
        check_is_fitted(self)
        frame = as_frame(X, any_size=True)
        if not len(frame):
            raise ValueError("X has no rows.")
        if self._named and is_frame(X):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Without labels, columns go by position."
            )
        return frame.set_axis(pd.Index(self._labels, dtype=object, tupleize_cols=False), axis=1)


class TableSelector(SelectorMixin, TableEstimator):
    """A selector that has picked the columns at `_picked`."""

    _picked: list[int]

    def _settings_in_words(self) -> dict[str, str]:
        """Row-level settings, such as a list of splits, are named and not spelled out."""
        values = self.get_params(deep=False)
        shown = {name: show(value) for name, value in values.items() if value is not None}
        if not isinstance(values.get("cv"), str | int | None):
            shown["cv"] = type(values["cv"]).__name__
        return shown

    def _rank_columns(self, n_columns: int, unusable: list[int]) -> None:
        steps = len(self._picked)
        self.ranking_ = np.full(n_columns, steps + 1)
        self.ranking_[unusable] = steps + 2
        self.ranking_[self._picked] = np.arange(1, steps + 1)

    def transform(self, X: Any) -> Any:
        """The selected columns as they are, not encoded, and in their order at `fit`."""
        frame = self._frame(X)
        chosen = named_columns(frame, [self._labels[j] for j in sorted(self._picked)])
        if not self._picked:  # in scikit-learn's words, which users' filters look for
            warnings.warn("No features were selected, so there are no columns.", stacklevel=3)
        if _get_output_config("transform", self)["dense"] != "default":
            return chosen.copy()
        if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in chosen.dtypes):
            return chosen.to_numpy(copy=True)
        # The next step knows NaN, and not the NA of pandas' nullable types.
        if all(dtype.kind in "biuf" for dtype in chosen.dtypes):
            return chosen.to_numpy(float, copy=True, na_value=np.nan)
        return np.where(chosen.isna(), np.nan, chosen.to_numpy(object))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` returns."""
        check_is_fitted(self)
        if input_features is None and self._named:
            return np.array([str(self._labels[j]) for j in sorted(self._picked)], dtype=object)
        return super().get_feature_names_out(input_features)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._picked)


def seeded(estimator: Any, seed: int) -> Any:
    """A fresh copy, with this seed wherever it has none."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
