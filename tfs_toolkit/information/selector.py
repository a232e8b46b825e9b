"""MRMR as a scikit-learn selector."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from tfs_toolkit.display import Display
from tfs_toolkit.information.core import Options, rank_table
from tfs_toolkit.tables.estimator import TableSelector


class MRMRSelector(TableSelector):
    """Keep the first features of an MRMR ranking. Only as much is ranked as is kept.

    Parameters
    ----------
    max_features : int or "auto"
        "auto" cuts where more features stop adding information about y. It keeps none that shows
        no dependence.
    task : {"auto", "regression", "classification"}
        "auto" takes labels, and whole numbers with at most 20 values, for classes.
    required : list of columns, optional
        Kept first, in this order. Each scores its relevance.
    categorical : list of columns, optional
        Columns whose numbers stand for categories.
    criterion, use_missing, prior, lookahead, noise_gate, missing_values, random_state
        As for `fsrmrmr` and `fscmrmr`.

    Attributes
    ----------
    selected_ : list
        Column labels in pick order (positions, for an array).
    path_ : DataFrame
        A row per step: feature, relevance, redundancy, miq (or mid), score.
    scores_, relevance_, ranking_ : ndarray of shape (features,)
        Each pick's score, and zero for the others. Every column's information about y. Each pick's
        step; the others tie after the last step, and unusable columns come last.
    notes_ : list of str

    Examples
    --------
    >>> import tfs_toolkit as tfs
    >>> cars = tfs.datasets.load("cars")
    >>> tfs.MRMRSelector().fit(cars.X, cars.y).selected_
    ['Displacement', 'Model_Year', 'Weight', 'Cylinders', 'Horsepower']
    """

    _parameter_constraints: ClassVar[dict] = {
        "max_features": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
        "task": [StrOptions({"auto", "regression", "classification"})],
        "use_missing": ["boolean"],
        "lookahead": ["boolean"],
        "noise_gate": ["boolean"],
        "random_state": ["random_state", np.random.Generator],
    }

    def __init__(
        self,
        max_features: int | str = "auto",
        *,
        task: str = "auto",
        required: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        use_missing: bool = False,
        criterion: str = "miq",
        prior: Any = "empirical",
        lookahead: bool = True,
        noise_gate: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.max_features = max_features
        self.task = task
        self.required = required
        self.categorical = categorical
        self.missing_values = missing_values
        self.use_missing = use_missing
        self.criterion = criterion
        self.prior = prior
        self.lookahead = lookahead
        self.noise_gate = noise_gate
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, counts: Any = None
    ) -> Self:
        """Rank a table X, (rows, features), for a target y. The other arguments have a value a row.

        `sample_weight` is relative, so its scale does not matter. `counts` says how many times each
        row of a frequency table occurred. `groups` labels rows that belong together, such as a
        patient's visits: they count for fewer in every test, and a column that names them is set
        aside.
        """
        self._forget()
        options = Options(**self.get_params())
        self._result = result = rank_table(X, y, sample_weight, options, groups, counts)
        self._picked = result.idx.tolist()
        self.selected_ = [result.names[j] for j in self._picked]
        self.path_, self.notes_ = result.to_frame(), result.notes
        self.scores_, self.relevance_ = result.scores, result.relevance
        self._rank_columns(len(result.names), result.unusable)
        self._remember(X, result.names, result._about)
        return self

    def summary(self, table: bool = True) -> str:
        """Any notes, and the path, as text."""
        check_is_fitted(self)
        return self._result.summary(table)

    def chart(self, kind: str = "scores") -> Any:
        """An Altair chart of the picks' "scores", or of relevance against "redundancy"."""
        check_is_fitted(self)
        return self._result.chart(kind)

    def _display(self) -> Display:
        return self._result._display()
